/* Rows: what the explorer keeps of the records that it shows. A query hands over every batch with
 * only the times and levels worked out, and its receiver picks the few records to make rows of. */
#pragma once

#include "cli/output/pretty.h"

#define NO_TIME INT64_MIN

struct mark {
    int64_t time; /* in milliseconds, or NO_TIME */
    enum level level;
};

/* One block of memory, to be given to free(). It never changes, and its slices are padded. */
struct row {
    uint64_t origin;
    struct mark mark;
    struct slice source; /* the input's name */
    struct slice text;
    struct slice shown;   /* harmless lines, with colours; nothing for the row of a table */
    struct slice brief;   /* likewise, for a list */
    struct field *fields; /* named by their paths, or in a table by their columns */
    size_t field_count;
    bool needs_parse; /* before a pipeline sees them */
};

/* The `handover` of each batch that output_rows gives to a receiver. It lasts for that call. */
struct rows_offer {
    const struct mark *marks;  /* by record */
    bool is_preview, is_first; /* of the batches of a preview, or of the result */
    struct printer *printer;
};

extern const struct output_format output_rows;

/* Within the receiver's `take`. */
struct row *row_of_offer(const struct batch *batch, size_t index);

struct row *row_copy(const struct row *row);

/* Whether records of this shape are the rows of a table, a chart or some other view, and no
 * entries. */
bool rows_sum_up(const struct shape *shape);

/* Appends a field's value as a pipeline would spell it. */
void row_write_literal(struct buffer *out, struct field field);
