#include "cli/explore/model.h"

#include "cli/explore/completion.h"
#include "cli/explore/keys.h"
#include "cli/explore/pipelines.h"
#include "cli/values/utf8.h"

#include <stdlib.h>

enum { SIDEWAYS = 20, FARTHEST = 1 << 30 };

static void notify(struct model *model, const char *text) {
    model->notice.size = 0;
    utf8_write_harmless(&model->notice, slice_of(text));
}

/* Views. */

static struct view present_view(struct model *model) {
    const struct result *result = model->result;
    bool is_far = result->cursor > FAR_END / 2;
    return (struct view){arena_copy(&model->arena, buffer_slice(&result->text)),
                         is_far ? 0 : result->cursor, is_far ? 0 : result->top,
                         result->sticks || is_far, model->is_context};
}

/* A pipeline with a mistake leaves the view as it is. */
static bool show(struct model *model, struct view view) {
    struct result *result = result_open(&model->sources, view.text);
    if (!result->compiled->is_valid) {
        notify(model, result->compiled->query.program.script.mistake);
        result_close(result);
        return false;
    }
    result->cursor = view.cursor;
    result->top = view.top;
    result->sticks = view.sticks;
    if (model->result)
        result_close(model->result);
    model->result = result;
    model->is_context = view.is_context;
    model->skipped = 0;
    return true;
}

static bool show_text(struct model *model, struct slice text) {
    bool is_shown = show(model, (struct view){text});
    if (is_shown)
        model->result->sticks = model->sources.follows && !rows_sum_up(result_shape(model->result));
    return is_shown;
}

static void remember(struct model *model, struct view view) {
    if (!slice_equal(view.text, buffer_slice(&model->result->text)))
        ARENA_PUSH(&model->arena, model->earlier, model->earlier_count, view);
}

/* Releases the text. */
static void go_on_to(struct model *model, struct buffer *text) {
    struct view left = present_view(model);
    show_text(model, buffer_slice(text));
    remember(model, left);
    buffer_release(text);
}

static void undo(struct model *model) {
    if (model->earlier_count > 0)
        show(model, model->earlier[--model->earlier_count]);
    else
        notify(model, "there is nothing to undo");
}

static struct basis basis_of(struct model *model) {
    struct basis basis = {&model->result->compiled->query.program};
    pthread_mutex_lock(&model->sample->lock);
    for (size_t i = 0; i < model->sample->window.count; i++)
        basis.needs_parse |= model->sample->window.rows[i]->needs_parse;
    pthread_mutex_unlock(&model->sample->lock);
    return basis;
}

static void sum_up(struct model *model, void (*write)(struct buffer *, struct basis)) {
    struct buffer text = {0};
    write(&text, basis_of(model));
    go_on_to(model, &text);
}

static void open_row(struct model *model) {
    struct row *row = result_copy_row(model->result, model->result->cursor);
    struct row *next = result_copy_row(model->result, model->result->cursor + 1);
    struct buffer text = {0};
    if (row && pipeline_for_row(&text, basis_of(model), row, next)) {
        go_on_to(model, &text);
        free(row);
    } else if (row) {
        page_open_entry(&model->page, row, model->rows_shown);
    }
    free(next);
}

static void show_context(struct model *model) {
    struct row *row = result_copy_row(model->result, model->result->cursor);
    if (model->is_context) {
        undo(model);
    } else if (!row || row->origin == NO_ORIGIN || rows_sum_up(result_shape(model->result))) {
        notify(model, "this is no entry of the input; Enter shows a row's entries");
    } else if (model->result->text.size == 0 || model->result->lacks_lines) {
        notify(model, model->result->lacks_lines ? "its place is not known until the count is"
                                                 : "these are its neighbours");
    } else {
        go_on_to(model, &(struct buffer){0});
        model->is_context = true;
        model->result->sticks = false;
        result_seek(model->result, (struct goal){GOAL_ORIGIN, .origin = row->origin});
    }
    free(row);
}

static void toggle_following(struct model *model) {
    struct sources *sources = &model->sources;
    sources->follows = !sources->follows || !model->result->sticks;
    sources->have_changed = true;
    struct view view = present_view(model);
    view.sticks = sources->follows;
    if (sources->has_stream ||
        (sources->follows && model->result->compiled->query.catalog->settings.follows))
        (sources->follows ? result_go_to_end(model->result) : result_move(model->result, -1));
    else if (!show(model, view))
        sources->follows = false;
}

static void read_messages(struct model *model) {
    struct buffer text = {0};
    pthread_mutex_lock(&model->result->lock);
    for (struct slice rest = buffer_slice(&model->result->messages); rest.size > 0;
         buffer_push(&text, '\n'))
        utf8_write_harmless(&text, take_until(&rest, '\n'));
    pthread_mutex_unlock(&model->result->lock);
    page_open_text(&model->page,
                   text.size > 0 ? buffer_slice(&text) : SLICE("There has been no trouble."));
    buffer_release(&text);
}

/* Prompts. */

static void open_prompt(struct model *model, enum prompt prompt) {
    model->prompt = prompt;
    model->before_editing = present_view(model);
    editor_begin(&model->editors[prompt],
                 prompt == PROMPT_PIPELINE ? model->before_editing.text : empty_slice);
}

static void search(struct model *model, bool is_backward) {
    if (model->sought)
        result_seek(model->result, (struct goal){GOAL_MATCH, is_backward, model->sought});
    else
        notify(model, "nothing is sought; / starts a search");
}

/* Letter case counts only if there is a capital. */
static bool begin_search(struct model *model, struct slice pattern) {
    bool has_capital = false;
    for (size_t i = 0; i < pattern.size; i += 1U + (pattern.bytes[i] == '\\'))
        has_capital |= ascii_is_upper(pattern.bytes[i]);
    arena_release(&model->search_arena);
    struct regex_error error;
    model->sought = pattern.size > 0 ? regex_compile(pattern, has_capital ? SLICE("") : SLICE("i"),
                                                     &model->search_arena, &error)
                                     : NULL;
    if (model->sought)
        search(model, false);
    else if (pattern.size > 0)
        notify(model, error.message);
    return model->sought || pattern.size == 0;
}

/* A clock alone is on the date of the entry under the cursor. */
static bool go_to_time(struct model *model, const char *written) {
    struct row *row = result_copy_row(model->result, model->result->cursor);
    int64_t near = row && row->mark.time != NO_TIME ? row->mark.time / 1000 : time(NULL);
    free(row);
    struct bounds bounds = {.since.written = written};
    bool is_read =
        !bounds_resolve(&bounds, model->sources.settings.scope.calendar, near, &model->arena);
    if (is_read)
        result_seek(model->result,
                    (struct goal){GOAL_TIME, .time = bounds.since.instant.seconds * 1000 +
                                                     bounds.since.instant.nanos / 1000000});
    else
        notify(model,
               "expected a time, such as 13:49, 2026-10-10T13:49:05, or 10m for so long ago");
    return is_read;
}

static void complete(struct model *model, struct editor *editor, struct buffer *choices) {
    struct arena arena = {0};
    struct completion completion = {&arena};
    completion_find(&completion, slice_first(buffer_slice(&editor->text), editor->caret),
                    (struct result *[]){model->result, model->sample}, 2);
    struct slice common = completion_common(&completion);
    if (common.size >= completion.typed.size)
        editor_replace(editor, completion.typed.size, common);
    for (size_t i = 0; i < completion.count && completion.count > 1; i++)
        buffer_printf(choices, "%.*s  ", SLICE_ARGS(completion.choices[i]));
    arena_release(&arena);
}

static void edit_pipeline(struct model *model, int key) {
    struct editor *editor = &model->editors[PROMPT_PIPELINE];
    struct buffer choices = {0};
    if (key == PRESS_TAB)
        complete(model, editor, &choices);
    else
        editor_press(editor, key);
    struct slice text = ascii_trim(buffer_slice(&editor->text));
    bool is_shown = slice_equal(text, buffer_slice(&model->result->text)) || show_text(model, text);
    if (choices.size > 0)
        notify(model, buffer_string(&choices));
    buffer_release(&choices);
    if (key == PRESS_ENTER && is_shown) {
        remember(model, model->before_editing);
        model->prompt = NO_PROMPT;
    }
}

static void press_in_prompt(struct model *model, int key) {
    struct editor *editor = &model->editors[model->prompt];
    if (key == PRESS_ESCAPE) {
        if (!slice_equal(model->before_editing.text, buffer_slice(&model->result->text)))
            show(model, model->before_editing);
        model->prompt = NO_PROMPT;
        return;
    }
    if (model->prompt == PROMPT_PIPELINE)
        edit_pipeline(model, key);
    else if (key != PRESS_ENTER)
        editor_press(editor, key);
    else if (model->prompt == PROMPT_SEARCH ? begin_search(model, buffer_slice(&editor->text))
                                            : go_to_time(model, buffer_string(&editor->text)))
        model->prompt = NO_PROMPT;
    if (model->prompt == NO_PROMPT)
        editor_remember(editor);
}

/* Keys. */

/* How far a key moves the cursor, or zero. */
static int64_t steps_of(const struct model *model, int key) {
    int64_t screen = (int64_t)size_max(model->rows_shown, 1);
    const struct {
        int key, alias;
        int64_t steps;
    } moves[] = {{'j', PRESS_DOWN, 1},           {'k', PRESS_UP, -1},
                 {' ', PRESS_PAGE_DOWN, screen}, {'b', PRESS_PAGE_UP, -screen},
                 {'G', PRESS_END, FARTHEST},     {'g', PRESS_HOME, -FARTHEST}};
    for (size_t i = 0; i < COUNT_OF(moves); i++)
        if (key == moves[i].key || key == moves[i].alias)
            return moves[i].steps;
    return 0;
}

static void move(struct model *model, int64_t steps) {
    if (steps == FARTHEST)
        result_go_to_end(model->result);
    else if (steps == -FARTHEST)
        result_go_to_start(model->result);
    else
        result_move(model->result, steps);
}

static void press_on_result(struct model *model, int key) {
    switch (key) {
    case 'h':
    case PRESS_LEFT:
        model->skipped -= size_min(model->skipped, SIDEWAYS);
        break;
    case 'l':
    case PRESS_RIGHT:
        model->skipped += SIDEWAYS;
        break;
    case 'w':
        model->wraps = !model->wraps;
        break;
    case '|':
    case '/':
    case 't':
        open_prompt(model, key == '|' ? PROMPT_PIPELINE : key == '/' ? PROMPT_SEARCH : PROMPT_TIME);
        break;
    case 'n':
    case 'N':
        search(model, key == 'N');
        break;
    case 'e':
    case 'E':
        result_seek(model->result, (struct goal){GOAL_ERROR, key == 'E'});
        break;
    case PRESS_ENTER:
        open_row(model);
        break;
    case 'c':
        show_context(model);
        break;
    case 'p':
    case 'd':
    case 'y':
        sum_up(model, key == 'p'   ? pipeline_for_patterns
                      : key == 'd' ? pipeline_for_description
                                   : pipeline_for_why);
        break;
    case 'u':
        undo(model);
        break;
    case 'F':
        toggle_following(model);
        break;
    case 'm':
        read_messages(model);
        break;
    case '?':
        page_open_help(&model->page);
        break;
    default:
        model->state = key == 'q' ? HAS_QUIT : model->state;
    }
}

/* Any key that is not the page's own closes it, and then counts for the result. */
static void press_on_page(struct model *model, int key) {
    const struct field *field = page_field(&model->page);
    bool is_for_field = model->page.entry && (key == '=' || key == '!' || key == 's' || key == 'r');
    if (key == PRESS_TAB) {
        page_go_to_next_field(&model->page);
    } else if (is_for_field && !field) {
        notify(model, "this key is for a field; Tab goes to one");
    } else if (is_for_field) {
        struct buffer text = {0};
        pipeline_for_field(&text,
                           (struct basis){basis_of(model).program, model->page.entry->needs_parse},
                           key, *field);
        page_close(&model->page);
        go_on_to(model, &text);
    } else {
        bool is_back = key == PRESS_ESCAPE || key == PRESS_ENTER || key == 'u' ||
                       (!model->page.entry && (key == '?' || key == 'm'));
        page_close(&model->page);
        if (!is_back)
            press_on_result(model, key);
    }
}

void model_press(struct model *model, int key) {
    model->notice.size = 0;
    model->result->has_missed = false;
    result_stop_seeking(model->result);
    int64_t steps = steps_of(model, key);
    if (key == CONTROL('c'))
        model->state = WAS_INTERRUPTED;
    else if (model->prompt != NO_PROMPT)
        press_in_prompt(model, key);
    else if (steps != 0 && model->page.count > 0)
        page_move(&model->page, steps);
    else if (steps != 0)
        move(model, steps);
    else
        (model->page.count > 0 ? press_on_page : press_on_result)(model, key);
}

void model_update(struct model *model) {
    sources_tidy(&model->sources);
    if (!result_update(model->result)) {
        model->sources.have_changed = true;
        show(model, present_view(model));
        notify(model, "the input has changed, so it is read again");
        result_update(model->result);
    }
    result_update(model->sample);
}

void model_init(struct model *model, struct slice text, const struct query_settings *settings,
                struct catalog *catalog) {
    *model = (struct model){.prompt = NO_PROMPT};
    sources_init(&model->sources, settings, catalog);
    model->sample = result_open(&model->sources, SLICE("limit 500"));
    if (!show_text(model, text))
        show_text(model, empty_slice);
}

void model_release(struct model *model) {
    result_close(model->result);
    result_close(model->sample);
    sources_release(&model->sources);
    for (size_t i = 0; i < PROMPTS; i++)
        editor_release(&model->editors[i]);
    page_close(&model->page);
    buffer_release(&model->notice);
    arena_release(&model->search_arena);
    arena_release(&model->arena);
}
