#include "cli/output/grid.h"

#include <math.h>
#include <stdlib.h>

#include "cli/output/colors.h"
#include "cli/output/labels.h"
#include "cli/values/cursor.h"
#include "cli/values/utf8.h"
#include "core/base/memory.h"
#include "core/base/varint.h"

/* One long cell must not push every row off the screen. */
enum { GAP = 2, WIDEST_PADDING = 200, SHORTEST_BAR = 8, LONGEST_BAR = 50 };

struct grid_column {
    size_t width;
    bool is_cut;
    bool has_text; /* so it is aligned to the left */
    double highest;
};

static struct slice harmless(struct grid *grid, struct slice text) {
    grid->scratch[1].size = 0;
    utf8_write_harmless(&grid->scratch[1], text);
    return buffer_slice(&grid->scratch[1]);
}

static void widen(struct grid_column *column, struct slice cell) {
    column->width = size_max(column->width, size_min(utf8_width(cell), WIDEST_PADDING));
}

/* To three decimals, or three digits that count. */
static void round_fraction(struct buffer *text, struct value value) {
    enum { DECIMALS = 3 };
    const char *point = value_is_number(value) ? memchr(text->bytes, '.', text->size) : NULL;
    struct number number;
    if (!point || text->bytes + text->size - point <= DECIMALS + 1 ||
        !value_read_number(value, &number) || fabs(number.real) > 1e15)
        return;
    text->size = 0;
    buffer_printf(text, fabs(number.real) < 1 ? "%.3g" : "%.3f", number.real);
}

static void write_local_time(struct grid *grid, struct instant time) {
    time.seconds += calendar_period(grid->calendar, time.seconds).offset;
    grid->scratch[0].size = 0;
    instant_write(&grid->scratch[0], time);
    grid->scratch[0].size -= strlen("Z");
}

void grid_add_row(struct grid *grid, const struct value *cells, size_t count) {
    if (!grid->columns)
        grid->columns = memory_zeroed(grid->width = count, sizeof *grid->columns);
    for (size_t i = 0; i < count; i++) {
        grid->scratch[0].size = 0;
        for (size_t item = 0; grid->rounds && cells[i].kind == VALUE_LIST && item < cells[i].size;
             item++) {
            buffer_append(&grid->scratch[0], item > 0 ? SLICE(", ") : SLICE(""));
            value_write(&grid->scratch[0], cells[i].items[item]);
        }
        if (!grid->rounds || cells[i].kind != VALUE_LIST)
            value_write(&grid->scratch[0], cells[i]);

        if (grid->calendar && cells[i].kind == VALUE_TIME) {
            write_local_time(grid, value_instant(cells[i]));
            grid->has_times = true;
        }
        if (grid->rounds && i >= grid->key_count)
            round_fraction(&grid->scratch[0], cells[i]);
        struct slice cell = harmless(grid, buffer_slice(&grid->scratch[0]));
        varint_append_sized(&grid->cells, cell);
        widen(&grid->columns[i], cell);
        struct number number;
        if (!value_read_number(cells[i], &number))
            grid->columns[i].has_text |= cell.size > 0 && !value_is_absent(cells[i]);
        else if (number.real > grid->columns[i].highest)
            grid->columns[i].highest = number.real;
    }
}

static void write_cell(const struct grid *grid, size_t index, struct slice cell, bool ends_line,
                       struct buffer *out) {
    const struct grid_column *column = &grid->columns[index];
    bool is_cut = column->is_cut && utf8_width(cell) > column->width;
    cell = is_cut ? utf8_within(cell, column->width - 1) : cell;
    size_t padding = column->width - size_min(utf8_width(cell) + is_cut, column->width);
    buffer_repeat(out, SLICE(" "), (index > 0 ? GAP : 0U) + (column->has_text ? 0 : padding));
    buffer_append(out, cell);
    buffer_append(out, is_cut ? SLICE("…") : SLICE(""));
    buffer_repeat(out, SLICE(" "), column->has_text && !ends_line ? padding : 0);
}

static void write_bar(double share, size_t longest, bool color, struct buffer *out) {
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    size_t length = size_max((size_t)(share * (double)(8 * longest)), 1);
    buffer_printf(out, "%*s%s", GAP, "", color ? COLOR_BAR : "");
    buffer_repeat(out, SLICE("█"), length / 8);
    buffer_printf(out, "%s%s", eighths[length % 8], color ? COLOR_OFF : "");
}

static void write_header(struct grid *grid, const struct slice *names, bool color,
                         struct buffer *out) {
    buffer_append(out, color ? SLICE(COLOR_HEADER) : SLICE(""));
    for (size_t i = 0; i < grid->width; i++)
        write_cell(grid, i, harmless(grid, names[i]), i + 1 == grid->width, out);
    buffer_append(out, color ? SLICE(COLOR_OFF "\n") : SLICE("\n"));
    grid->has_header = true;
}

static size_t row_width(const struct grid *grid) {
    size_t used = 0;
    for (size_t i = 0; i < grid->width; i++)
        used += grid->columns[i].width + GAP;
    return used;
}

/* Takes from the widest column of text, as a number that was cut would be another number. */
static void cut_columns(struct grid *grid, size_t room) {
    enum { NARROWEST = 6 };
    for (size_t i = 0; i < grid->width; i++)
        grid->columns[i].is_cut = grid->columns[i].has_text;
    for (size_t used = row_width(grid); used > room; used--) {
        struct grid_column *widest = NULL;
        for (struct grid_column *column = grid->columns; column < grid->columns + grid->width;
             column++)
            if (column->has_text && column->width >= (widest ? widest->width : NARROWEST + 1))
                widest = column;
        if (!widest)
            return;
        widest->width--;
    }
}

/* A time that is cut has lost what matters most, so its clock gets a line of its own. */
static bool needs_two_lines(const struct grid_column *column, struct slice cell) {
    return column->is_cut && cell.size > column->width && column->width >= strlen("2026-10-10") &&
           starts_in_form(cell, "9999-99-99T99:99:99") && !slice_has(cell, ' ');
}

static void write_clocks(const struct grid *grid, const char *row, struct buffer *out) {
    buffer_push(out, '\n');
    for (size_t i = 0; i < grid->width; i++) {
        struct slice cell = varint_get_sized(&row);
        write_cell(grid, i,
                   needs_two_lines(&grid->columns[i], cell)
                       ? slice_after(cell, strlen("2026-10-10T"))
                       : empty_slice,
                   false, out);
    }
    while (out->bytes[out->size - 1] == ' ')
        out->size--;
}

void grid_write(struct grid *grid, const struct slice *names, struct grid_style style,
                struct buffer *out) {
    if (!grid->columns)
        return;
    size_t counts = grid->width;
    for (size_t i = 0; i < grid->width; i++) {
        if (!grid->has_header)
            widen(&grid->columns[i], harmless(grid, names[i]));
        counts = slice_equal(names[i], SLICE("count")) && !grid->columns[i].has_text &&
                         style.bars_within > 0
                     ? i
                     : counts;
    }
    size_t for_bars = counts < grid->width ? SHORTEST_BAR + 1 + GAP : 0;
    if (style.cut_to > 0)
        cut_columns(grid, style.cut_to + GAP - size_min(for_bars, style.cut_to));
    if (!grid->has_header && grid->has_times)
        write_zone_title(grid->calendar, style.color, out);
    if (!grid->has_header)
        write_header(grid, names, style.color, out);
    size_t used = row_width(grid);
    bool has_bars = counts < grid->width && used + SHORTEST_BAR < style.bars_within;
    struct slice cells = buffer_slice(&grid->cells);
    for (const char *at = cells.bytes; at < slice_end(cells); buffer_push(out, '\n')) {
        struct number count = {0};
        const char *row = at;
        bool has_clocks = false;
        for (size_t i = 0; i < grid->width; i++) {
            struct slice cell = varint_get_sized(&at);
            bool is_split = needs_two_lines(&grid->columns[i], cell);
            has_clocks |= is_split;
            write_cell(grid, i, is_split ? slice_first(cell, strlen("2026-10-10")) : cell,
                       i + 1 == grid->width && !has_bars, out);
            if (i == counts)
                number_read(cell, &count);
        }
        if (has_bars && count.real > 0 && count.real < 0x1p63)
            write_bar(count.real / grid->columns[counts].highest,
                      size_min(style.bars_within - used - 1, LONGEST_BAR), style.color, out);
        if (has_clocks)
            write_clocks(grid, row, out);
    }
    grid->cells.size = 0;
}

size_t grid_footprint(const struct grid *grid) {
    return grid->cells.size;
}

void grid_release(struct grid *grid) {
    free(grid->columns);
    buffer_release(&grid->cells);
    buffer_release(&grid->scratch[0]);
    buffer_release(&grid->scratch[1]);
}
