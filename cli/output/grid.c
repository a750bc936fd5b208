#include "cli/output/grid.h"

#include <math.h>
#include <stdlib.h>

#include "cli/output/colors.h"
#include "cli/output/grid_fit.h"
#include "cli/output/labels.h"
#include "cli/values/cursor.h"
#include "cli/values/utf8.h"
#include "core/base/memory.h"
#include "core/base/varint.h"

enum { SHORTEST_BAR = 8, LONGEST_BAR = 50 };

static struct slice harmless(struct grid *grid, struct slice text) {
    grid->scratch[1].size = 0;
    utf8_write_harmless(&grid->scratch[1], text);
    return buffer_slice(&grid->scratch[1]);
}

/* One long cell must not push every row off the screen. */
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

/* With each item's count, if those are a list too. */
static void write_list(struct buffer *out, struct value list, struct value counts) {
    for (size_t i = 0; i < list.size; i++) {
        buffer_append(out, i > 0 ? SLICE(", ") : SLICE(""));
        value_write(out, list.items[i]);
        if (counts.kind != VALUE_LIST || counts.size != list.size)
            continue;
        buffer_append(out, SLICE(" ("));
        value_write(out, counts.items[i]);
        buffer_push(out, ')');
    }
}

void grid_add_row(struct grid *grid, const struct slice *names, const struct value *cells,
                  size_t count) {
    bool ends_in_counts = grid->rounds && count > 1 &&
                          slice_equal(names[count - 2], SLICE("top")) &&
                          slice_equal(names[count - 1], SLICE("top_counts"));
    count -= ends_in_counts;
    if (!grid->columns)
        grid->columns = memory_zeroed(grid->width = count, sizeof *grid->columns);
    for (size_t i = 0; i < count; i++) {
        grid->scratch[0].size = 0;
        if (grid->rounds && cells[i].kind == VALUE_LIST)
            write_list(&grid->scratch[0], cells[i],
                       ends_in_counts && i + 1 == count ? cells[count] : MISSING);
        else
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

static void write_cell(struct grid *grid, size_t index, struct slice cell, bool ends_line,
                       struct grid_style style, struct buffer *out) {
    const struct grid_column *column = &grid->columns[index];
    cell = grid_shown(grid, index, cell, style.utf8);
    size_t padding = column->width - size_min(utf8_width(cell), column->width);
    buffer_repeat(out, SLICE(" "), (index > 0 ? GRID_GAP : 0U) + (column->has_text ? 0 : padding));
    buffer_append(out, cell);
    buffer_repeat(out, SLICE(" "), column->has_text && !ends_line ? padding : 0);
}

void grid_write_bar(struct buffer *out, size_t eighths, bool utf8) {
    static const char *const parts[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    buffer_repeat(out, utf8 ? SLICE("█") : SLICE("#"), eighths / 8);
    buffer_append(out, slice_of(utf8 || eighths % 8 == 0 ? parts[eighths % 8] : ":"));
}

static void write_bar(double share, size_t longest, struct grid_style style, struct buffer *out) {
    buffer_printf(out, "%*s%s", GRID_GAP, "", style.color ? COLOR_BAR : "");
    grid_write_bar(out, size_max((size_t)(share * (double)(8 * longest)), 1), style.utf8);
    buffer_append(out, style.color ? SLICE(COLOR_OFF) : SLICE(""));
}

static void write_header(struct grid *grid, const struct slice *names, struct grid_style style,
                         struct buffer *out) {
    if (grid->has_times)
        write_zone_title(grid->calendar, style.color, out);
    if (grid->date[0])
        buffer_printf(out, "%s(on %s)%s\n", style.color ? COLOR_DIM : "", grid->date,
                      style.color ? COLOR_OFF : "");
    buffer_append(out, style.color ? SLICE(COLOR_HEADER) : SLICE(""));
    for (size_t i = 0; i < grid->width; i++)
        write_cell(grid, i, harmless(grid, names[i]), i + 1 == grid->width, style, out);
    buffer_append(out, style.color ? SLICE(COLOR_OFF "\n") : SLICE("\n"));
    grid->has_header = true;
}

/* A time that is cut has lost what matters most, so its clock gets a line of its own. */
static bool needs_two_lines(const struct grid *grid, size_t index, struct slice cell,
                            struct grid_style style) {
    const struct grid_column *column = &grid->columns[index];
    return !style.keeps_lines && !grid->date[0] && column->is_cut && cell.size > column->width &&
           column->width >= strlen("2026-10-10") && grid_cell_is_time(cell);
}

static void write_clocks(struct grid *grid, const char *row, struct grid_style style,
                         struct buffer *out) {
    buffer_push(out, '\n');
    for (size_t i = 0; i < grid->width; i++) {
        struct slice cell = varint_get_sized(&row);
        write_cell(grid, i,
                   needs_two_lines(grid, i, cell, style) ? slice_after(cell, strlen("2026-10-10T"))
                                                         : empty_slice,
                   false, style, out);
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
        if (slice_equal(names[i], SLICE("count")) && !grid->columns[i].has_text &&
            style.bars_within > 0)
            counts = i;
    }
    if (style.cut_to > 0)
        grid_fit(grid, names, style.cut_to + GRID_GAP, style.utf8);
    if (!grid->has_header)
        write_header(grid, names, style, out);
    size_t used = grid_row_width(grid);
    bool has_bars = counts < grid->width && used + SHORTEST_BAR < style.bars_within;
    struct slice cells = buffer_slice(&grid->cells);
    for (const char *at = cells.bytes; at < slice_end(cells); buffer_push(out, '\n')) {
        struct number count = {0};
        const char *row = at;
        bool has_clocks = false;
        for (size_t i = 0; i < grid->width; i++) {
            struct slice cell = varint_get_sized(&at);
            bool is_split = needs_two_lines(grid, i, cell, style);
            has_clocks |= is_split;
            write_cell(grid, i, is_split ? slice_first(cell, strlen("2026-10-10")) : cell,
                       i + 1 == grid->width && !has_bars, style, out);
            if (i == counts)
                number_read(cell, &count);
        }
        if (has_bars && count.real > 0 && count.real < 0x1p63)
            write_bar(count.real / grid->columns[counts].highest,
                      size_min(style.bars_within - used - 1, LONGEST_BAR), style, out);
        if (has_clocks)
            write_clocks(grid, row, style, out);
    }
    grid->cells.size = 0;
}

size_t grid_footprint(const struct grid *grid) {
    return grid->cells.size;
}

void grid_release(struct grid *grid) {
    for (size_t i = 0; i < grid->width; i++)
        hash_map_release(&grid->columns[i].looks);
    free(grid->columns);
    buffer_release(&grid->cells);
    buffer_release(&grid->scratch[0]);
    buffer_release(&grid->scratch[1]);
}
