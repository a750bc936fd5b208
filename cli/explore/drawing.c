#include "cli/explore/drawing.h"

#include "cli/output/chart.h"
#include "cli/output/colors.h"
#include "cli/output/grid.h"
#include "cli/values/utf8.h"

#include <stdio.h>

/* Items of one or more lines, with a cursor among them. */
struct list {
    const struct slice *items;
    uint64_t first, end; /* the numbers of those */
    uint64_t cursor, *top;
    struct fitting fitting;
    bool folds; /* only an item's first line shows */
};

static size_t height_of(const struct canvas *canvas, const struct list *list, uint64_t index) {
    struct slice item = list->items[index - list->first];
    size_t height = 0;
    do
        height += canvas_measure(canvas, take_until(&item, '\n'), list->fitting);
    while (item.size > 0 && !list->folds);
    return height;
}

/* The first item of a screen that ends with `last`. */
static uint64_t top_for(const struct canvas *canvas, const struct list *list, uint64_t last,
                        size_t room) {
    uint64_t top = last;
    for (size_t used = height_of(canvas, list, top);
         top > list->first && (used += height_of(canvas, list, top - 1)) <= room;)
        top--;
    return top;
}

/* After a jump, the cursor is in the middle. No room is left empty while there are items above. */
static void scroll(const struct canvas *canvas, const struct list *list, size_t room) {
    uint64_t top = *list->top;
    uint64_t least = top_for(canvas, list, list->cursor, room);
    if (list->cursor + 1 < top || least > top + 1)
        top = top_for(canvas, list, list->cursor, room / 2);
    top = size_min(size_max(top, least), list->cursor);
    *list->top = size_min(top, top_for(canvas, list, list->end - 1, room));
}

static void draw_item(struct canvas *canvas, const struct list *list, uint64_t index) {
    struct slice item = list->items[index - list->first];
    struct slice line = take_until(&item, '\n');
    struct fitting fitting = list->fitting;
    size_t folded = 0;
    for (; list->folds && item.size > 0; folded++)
        take_until(&item, '\n');
    char ending[sizeof " +18446744073709551615 lines"];
    fitting.ending =
        (struct slice){ending, folded > 0 ? (size_t)snprintf(ending, sizeof ending, " +%zu line%s",
                                                             folded, folded > 1 ? "s" : "")
                                          : 0};
    fitting.is_chosen = index == list->cursor;
    canvas_add(canvas, line, fitting);
    while (item.size > 0)
        canvas_add(canvas, take_until(&item, '\n'), list->fitting);
}

/* Returns how many items it drew. */
static size_t draw_list(struct canvas *canvas, const struct list *list) {
    scroll(canvas, list, canvas->height - canvas->line_count);
    uint64_t index = *list->top;
    while (index < list->end && canvas->line_count < canvas->height)
        draw_item(canvas, list, index++);
    return index - *list->top;
}

static void draw_lines(struct canvas *canvas, struct slice lines, struct fitting fitting) {
    while (lines.size > 0)
        canvas_add(canvas, take_until(&lines, '\n'), fitting);
}

/* Tables and charts. */

/* The columns are those of the first row. */
static struct value *cells_of(const struct row *row, const struct row *first, struct arena *arena) {
    struct value *cells = arena_zeroed(arena, first->field_count * sizeof *cells);
    for (size_t i = 0; i < first->field_count; i++)
        for (const struct field *field = row->fields; field < row->fields + row->field_count;
             field++)
            if (slice_equal(field->name, first->fields[i].name))
                cells[i] = value_of_spelled(field->spelling, field->text, arena);
    return cells;
}

/* Draws any chart and the table's header, and makes the items of its rows. */
static void draw_table_head(struct model *model, struct canvas *canvas, struct slice *items,
                            struct arena *arena) {
    enum { TABLE_UNDER_CHART = 5 };
    const struct window *window = &model->result->window;
    const struct shape *shape = result_shape(model->result);
    const struct row *first = window->rows[0];
    struct calendar calendar = model->sources.settings.scope.calendar;
    struct grid grid = {.rounds = true,
                        .key_count = shape->key_count,
                        .calendar = calendar_is_utc(&calendar) ? NULL : &calendar};
    struct chart chart = {0};
    struct slice *names = ARENA_ARRAY(arena, struct slice, first->field_count);
    for (size_t i = 0; i < first->field_count; i++)
        names[i] = first->fields[i].name;
    for (size_t i = 0; i < window->count; i++) {
        const struct value *cells = cells_of(window->rows[i], first, arena);
        grid_add_row(&grid, names, cells, first->field_count);
        if (shape->chart != CHART_NONE && first->field_count > 0)
            chart_add_row(&chart, cells, first->field_count);
    }

    struct buffer text = {0};
    if (canvas->height > 3 * (size_t)TABLE_UNDER_CHART && chart.periods < canvas->width)
        chart_write(&chart, names,
                    (struct chart_style){canvas->width, canvas->height - TABLE_UNDER_CHART, true,
                                         canvas->utf8, shape->chart == CHART_STACKED, true,
                                         &calendar},
                    &text);
    bool is_whole = model->skipped > 0 || model->wraps;
    grid_write(&grid, names,
               (struct grid_style){true, canvas->utf8,
                                   shape->has_no_bars || is_whole ? 0 : canvas->width,
                                   is_whole ? 0 : canvas->width, .keeps_lines = true},
               &text);
    struct slice lines = arena_copy(arena, buffer_slice(&text));
    for (size_t i = window->count; i-- > 0;) {
        const char *end = slice_end(lines) - 1;
        lines.size =
            (size_t)((const char *)memrchr(lines.bytes, '\n', lines.size - 1) + 1 - lines.bytes);
        items[i] = slice_between(slice_end(lines), end);
    }
    draw_lines(canvas, lines, (struct fitting){model->skipped});
    buffer_release(&text);
    chart_release(&chart);
    grid_release(&grid);
}

static void draw_result(struct model *model, struct canvas *canvas) {
    struct result *result = model->result;
    const struct window *window = &result->window;
    const struct shape *shape = result_shape(result);
    const struct row *row = result_row(result, result->cursor);
    histogram_draw(&result->histogram, canvas, row ? row->mark.time : NO_TIME,
                   model->sources.settings.scope.calendar);
    bool is_seeking_context = model->is_context && result->helper && result->errand == SEEKING &&
                              result->goal.kind == GOAL_ORIGIN;
    if (!row || is_seeking_context) {
        bool is_empty = result->is_whole && result->count == 0;
        canvas_add(canvas, is_empty ? SLICE(COLOR_DIM "(nothing)") : SLICE(COLOR_DIM "(reading)"),
                   (struct fitting){0});
        return;
    }
    struct arena arena = {0};
    struct slice *items = ARENA_ARRAY(&arena, struct slice, window->count);
    for (size_t i = 0; i < window->count; i++)
        items[i] = window->rows[i]->brief;
    if (shape->grouped && !shape->view)
        draw_table_head(model, canvas, items, &arena);
    size_t room = canvas->height - canvas->line_count;
    size_t drawn =
        draw_list(canvas, &(struct list){items,
                                         window->first,
                                         window->first + window->count,
                                         result->cursor,
                                         &result->top,
                                         {model->skipped, model->wraps, .sought = model->sought},
                                         !shape->view});
    model->rows_shown = canvas->line_count < canvas->height ? room : drawn;
    arena_release(&arena);
}

/* The last two lines. */

static void write_count(struct buffer *out, uint64_t count) {
    if (count >= 1000)
        write_count(out, count / 1000);
    buffer_printf(out, count >= 1000 ? ",%03u" : "%u", (unsigned)(count % 1000));
}

static void write_place(struct buffer *out, const struct model *model, bool utf8) {
    const struct result *result = model->result;
    const char *dot = utf8 ? " · " : " - ";
    if (model->sources.follows)
        buffer_printf(out, "%s%s",
                      result->sticks || rows_sum_up(result_shape(result)) ? "following" : "paused",
                      dot);
    if (result->cursor > FAR_END / 2)
        buffer_append(out, SLICE("end"));
    else
        write_count(out, size_min(result->cursor + 1, result->count));
    buffer_append(out, SLICE(" of "));
    write_count(out, result->count);
    buffer_append(out, result->is_whole ? SLICE("") : SLICE("+"));
    const struct row *row = result_row(result, result->cursor);
    if (!row || row->source.size == 0 || rows_sum_up(result_shape(result)))
        return;
    const char *slash = memrchr(row->source.bytes, '/', row->source.size);
    buffer_printf(out, "%s", dot);
    utf8_write_harmless(out, slice_equal(row->source, SLICE("-")) ? SLICE("stdin")
                             : slash ? slice_between(slash + 1, slice_end(row->source))
                                     : row->source);
    if (origin_line(row->origin) - 1 < UNCOUNTED_LINES - 1)
        buffer_printf(out, ":%llu", (unsigned long long)origin_line(row->origin));
}

/* A text that is too long keeps its end, or the part around the caret. */
static void draw_prompt(const struct model *model, struct canvas *canvas) {
    static const char *const signs[] = {"| ", "/", "go to ", "| "};
    const struct editor *editor =
        model->prompt == NO_PROMPT ? NULL : &model->editors[model->prompt];
    struct slice text = buffer_slice(editor ? &editor->text : &model->result->text);
    struct buffer place = {0};
    write_place(&place, model, canvas->utf8);
    size_t place_width = utf8_width(buffer_slice(&place)) + 2;
    place_width = place_width + canvas->width / 4 < canvas->width ? place_width : 0;
    size_t sign_width = strlen(signs[model->prompt]);
    size_t room = canvas->width - size_min(place_width + sign_width, canvas->width);

    struct buffer typed = {0};
    size_t caret = editor ? editor->caret : text.size;
    utf8_write_harmless(&typed, slice_first(text, caret));
    size_t column = utf8_width(buffer_slice(&typed));
    utf8_write_harmless(&typed, slice_after(text, caret));
    struct slice hidden = utf8_within(buffer_slice(&typed), column > room ? column - room + 3 : 0);
    const char *gap = hidden.size > 0 ? ".." : "";
    struct slice shown = utf8_within(slice_after(buffer_slice(&typed), hidden.size),
                                     room - size_min(strlen(gap), room));

    struct buffer line = {0};
    buffer_printf(&line, COLOR_BAR "%s" COLOR_OFF COLOR_HEADER "%s%.*s" COLOR_OFF,
                  signs[model->prompt], gap, SLICE_ARGS(shown));
    buffer_repeat(&line, SLICE(" "),
                  place_width > 0 ? room + 2 - size_min(utf8_width(shown) + strlen(gap), room) : 0);
    buffer_append(&line, place_width > 0 ? buffer_slice(&place) : empty_slice);
    canvas->has_caret = editor != NULL;
    canvas->caret_line = canvas->line_count;
    canvas->caret_column = sign_width + strlen(gap) + column - utf8_width(hidden);
    canvas_add(canvas, buffer_slice(&line), (struct fitting){0});
    buffer_release(&line);
    buffer_release(&typed);
    buffer_release(&place);
}

static const char *hint_of(const struct model *model) {
    const struct result *result = model->result;
    if (model->prompt != NO_PROMPT)
        return model->prompt == PROMPT_PIPELINE
                   ? "Enter keep   Esc go back   Tab complete   Up history"
                   : "Enter go   Esc go back   Up history";
    if (model->page.count > 0)
        return model->page.entry
                   ? "= keep   ! leave out   s count values   r related   Tab next field   Esc back"
                   : "Esc back   q quit";
    if (result->helper && result->errand == SEEKING)
        return "searching; any key stops it";
    if (rows_sum_up(result_shape(result)))
        return "Enter its entries   u undo   | edit   / search   ? help   q quit";
    return "| edit  / search  e next error  Enter open  p patterns  y why  ? help  q quit";
}

static void write_last_line(struct buffer *out, const struct model *model) {
    struct slice messages = buffer_slice(&model->result->messages);
    const char *warning = color_of_level(LEVEL_WARN);
    if (model->notice.size > 0) {
        buffer_printf(out, "%s%.*s", warning, SLICE_ARGS(buffer_slice(&model->notice)));
    } else if (model->result->has_missed) {
        buffer_printf(out, "%snot found %s", warning,
                      model->result->goal.is_backward ? "above" : "below");
    } else if (messages.size > 0 && model->page.count == 0) {
        buffer_printf(out, "%s%s", warning,
                      model->prompt == NO_PROMPT ? "trouble (m opens it): " : "");
        slice_take(&messages, SLICE("runnel: "));
        utf8_write_harmless(out, take_until(&messages, '\n'));
    } else {
        buffer_printf(out, COLOR_DIM "%s", hint_of(model));
    }
}

void model_draw(struct model *model, struct canvas *canvas) {
    enum { TALLEST_NOTICE = 3 };
    size_t height = canvas->height;
    pthread_mutex_lock(&model->result->lock);
    struct buffer last = {0};
    write_last_line(&last, model);
    struct fitting fitting = {.wraps = model->notice.size > 0};
    size_t below =
        1 + size_min(canvas_measure(canvas, buffer_slice(&last), fitting), TALLEST_NOTICE);
    canvas->height = height > below ? height - below : height > 1;
    struct page *page = &model->page;
    if (page->count > 0)
        draw_list(canvas, &(struct list){page->lines,
                                         0,
                                         page->count,
                                         page->cursor,
                                         &page->top,
                                         {.wraps = true, .sought = model->sought}});
    else
        draw_result(model, canvas);
    canvas_fill(canvas, canvas->height);
    canvas->height = height;
    draw_prompt(model, canvas);
    pthread_mutex_unlock(&model->result->lock);
    canvas_add(canvas, buffer_slice(&last), fitting);
    buffer_release(&last);
}
