#include "cli/output/grid_fit.h"

#include "cli/values/cursor.h"
#include "cli/values/utf8.h"
#include "core/base/hash.h"
#include "core/base/varint.h"

enum { NARROWEST = 6, READABLE = 12, DATE = sizeof "2026-10-10" - 1 };

struct look {
    uint64_t cell; /* the hash of the first that had it */
    uint64_t is_shared;
};

size_t grid_row_width(const struct grid *grid) {
    size_t used = 0;
    for (size_t i = 0; i < grid->width; i++)
        used += grid->columns[i].width + GRID_GAP;
    return used;
}

bool grid_cell_is_time(struct slice cell) {
    return starts_in_form(cell, "9999-99-99T99:99:99") && !slice_has(cell, ' ');
}

static struct slice without_date(const struct grid *grid, struct slice cell) {
    return grid->date[0] && grid_cell_is_time(cell) && slice_starts(cell, slice_of(grid->date))
               ? slice_after(cell, DATE + 1)
               : cell;
}

static void give_up_date(struct grid *grid, const struct slice *names) {
    struct slice cells = buffer_slice(&grid->cells);
    struct slice date = empty_slice;
    for (const char *at = cells.bytes; at < slice_end(cells);) {
        struct slice cell = varint_get_sized(&at);
        if (grid_cell_is_time(cell) && !slice_starts(cell, date))
            return;
        if (grid_cell_is_time(cell))
            date = slice_first(cell, DATE);
    }
    memcpy(grid->date, date.bytes, date.size);
    for (size_t i = 0; i < grid->width && date.size > 0; i++)
        grid->columns[i].width = size_min(utf8_width(names[i]), WIDEST_PADDING);
    size_t index = 0;
    for (const char *at = cells.bytes; at < slice_end(cells) && date.size > 0; index++) {
        struct grid_column *column = &grid->columns[index % grid->width];
        column->width =
            size_max(column->width, size_min(utf8_width(without_date(grid, varint_get_sized(&at))),
                                             WIDEST_PADDING));
    }
}

/* Takes from the widest column of text, as a number that was cut would be another number. */
static void narrow(struct grid *grid, size_t first, size_t least, size_t room) {
    for (size_t used = grid_row_width(grid); used > room; used--) {
        struct grid_column *widest = NULL;
        for (struct grid_column *column = grid->columns + first;
             column < grid->columns + grid->width; column++)
            if (column->has_text && column->width >= (widest ? widest->width : least + 1))
                widest = column;
        if (!widest)
            return;
        widest->width--;
    }
}

static struct slice cut(struct grid *grid, const struct grid_column *column, struct slice cell,
                        bool utf8) {
    size_t width = utf8_width(cell);
    if (!column->is_cut || width <= column->width)
        return cell;
    size_t tail = column->width - 1 - column->head;
    struct slice end = slice_after(cell, utf8_within(cell, width - tail).size);
    struct buffer *text = &grid->scratch[0];
    buffer_replace(text, utf8_within(cell, column->head));
    buffer_append(text, utf8 ? SLICE("…") : SLICE("~"));
    buffer_append(text, utf8_width(end) > tail ? utf8_after(end, 1) : end);
    return buffer_slice(text);
}

/* Returns how many cells look like some different one. */
static size_t note_looks(struct grid *grid, size_t index, bool utf8) {
    struct grid_column *column = &grid->columns[index];
    struct slice cells = buffer_slice(&grid->cells);
    size_t alike = 0;
    size_t place = 0;
    hash_map_release(&column->looks);
    hash_map_init(&column->looks, sizeof(struct look));
    for (const char *at = cells.bytes; at < slice_end(cells);) {
        struct slice cell = without_date(grid, varint_get_sized(&at));
        if (place++ % grid->width != index || utf8_width(cell) <= column->width)
            continue;
        struct slice shown = cut(grid, column, cell, utf8);
        struct look *look = hash_map_intern(&column->looks, shown, hash_bytes(shown));
        look->cell = look->cell ? look->cell : hash_bytes(cell);
        look->is_shared |= look->cell != hash_bytes(cell);
        alike += look->cell != hash_bytes(cell);
    }
    return alike;
}

/* A key loses its end, its middle or its start, whichever keeps the most rows apart. */
static void choose_cut(struct grid *grid, size_t index, bool utf8) {
    struct grid_column *column = &grid->columns[index];
    const size_t heads[] = {column->width - 1, column->width / 2, 0};
    size_t best = 0;
    size_t fewest = SIZE_MAX;
    for (size_t i = 0; i < COUNT_OF(heads) && fewest > 0; i++) {
        column->head = heads[i];
        size_t alike = note_looks(grid, index, utf8);
        if (alike < fewest)
            best = heads[i];
        fewest = size_min(alike, fewest);
    }
    column->head = best;
    note_looks(grid, index, utf8);
}

void grid_fit(struct grid *grid, const struct slice *names, size_t room, bool utf8) {
    if (!grid->has_header && grid_row_width(grid) > room)
        give_up_date(grid, names);
    narrow(grid, size_min(grid->key_count, grid->width), READABLE, room);
    narrow(grid, 0, NARROWEST, room);
    for (size_t i = 0; i < grid->width; i++) {
        struct grid_column *column = &grid->columns[i];
        column->is_cut = column->has_text;
        column->head = column->width - 1;
        if (column->is_cut && i < grid->key_count)
            choose_cut(grid, i, utf8);
    }
}

/* Keys that no cut keeps apart are left whole, and overrun the line. */
struct slice grid_shown(struct grid *grid, size_t column, struct slice cell, bool utf8) {
    const struct hash_map *looks = &grid->columns[column].looks;
    cell = without_date(grid, cell);
    struct slice shown = cut(grid, &grid->columns[column], cell, utf8);
    const struct look *look =
        looks->count > 0 ? hash_map_find(looks, shown, hash_bytes(shown)) : NULL;
    return look && look->is_shared ? cell : shown;
}
