/* Fitting a grid to a narrow terminal; for grid.c. */
#pragma once

#include "cli/output/grid.h"
#include "core/base/hash_map.h"

enum { GRID_GAP = 2, WIDEST_PADDING = 200 };

struct grid_column {
    size_t width;
    bool has_text; /* so it is aligned to the left */
    double highest;

    bool is_cut;
    size_t head; /* how many columns of a cut cell come before the mark; the rest are of its end */
    struct hash_map looks; /* how the cells of a key look when cut, and whether two look alike */
};

/* With the gap after the last column. */
size_t grid_row_width(const struct grid *grid);

/* Narrows the columns for the rows that are waiting. First goes a date that all times share, then
 * the ends of other texts, and last parts of the keys, which stay different. */
void grid_fit(struct grid *grid, const struct slice *names, size_t room, bool utf8);

/* The cell as it is shown. It lasts until the next call. */
struct slice grid_shown(struct grid *grid, size_t column, struct slice cell, bool utf8);

bool grid_cell_is_time(struct slice cell);
