/* An aligned table for people. Cells are made harmless and measured in terminal columns. Rows may
 * be written in several goes: the header comes once, and columns only ever widen. */
#pragma once

#include "cli/values/calendar.h"
#include "cli/values/value.h"

/* Starts zeroed. One thread at a time. */
struct grid {
    struct grid_column *columns;
    size_t width;
    struct buffer cells; /* of the rows not yet written, each behind its size */
    struct buffer scratch[2];
    bool has_header, has_times;
    char date[sizeof "2026-10-10"]; /* that the title gives, so that the cells need not; or empty */
    /* Set these before the first row. */
    bool rounds;               /* long fractions */
    size_t key_count;          /* of the first columns, which are never rounded */
    struct calendar *calendar; /* if not NULL, times are on its clock, and a title names its zone */
};

struct grid_style {
    bool color, utf8;
    size_t bars_within; /* if not zero, a column of counts gets bars that end within this width */
    size_t cut_to;      /* if not zero, the least useful is given up until a row fits this width */
    bool keeps_lines;   /* a row never takes a second one */
};

/* Every row has as many cells as the first. */
void grid_add_row(struct grid *grid, const struct slice *names, const struct value *cells,
                  size_t count);

void grid_write(struct grid *grid, const struct slice *names, struct grid_style style,
                struct buffer *out);

size_t grid_footprint(const struct grid *grid);
void grid_release(struct grid *grid);

/* A bar of that many eighths of a column. */
void grid_write_bar(struct buffer *out, size_t eighths, bool utf8);
