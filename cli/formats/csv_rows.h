/* The stage that makes CSV rows of lines: it joins those of a quoted cell, takes each input's
 * header, and drops empty rows. */
#pragma once

#include "cli/formats/row.h"
#include "core/ops/ops.h"

/* Lasts as long as the rows that point to it. */
struct csv_header {
    const struct csv_header *self; /* the extra bytes of those rows */
    size_t input;
    char separator;
    bool spaced; /* a space after it belongs to it */
    struct row_names row;
    struct csv_column {
        size_t index, slot;
    } * wanted; /* those that some stage asks for, ascending */
    size_t wanted_count;
};

struct csv_layout {
    char separator;     /* zero if each input's first line is to decide */
    bool has_no_header; /* that line is a row, and the columns are named by their numbers */
    bool gives_fields;  /* to the usual rows; only for input whose records are its lines */
};

/* `wanted` is borrowed. */
struct stage *csv_rows_stage(struct pipeline *pipeline, struct csv_layout layout,
                             const struct wanted_names *wanted);

static inline void csv_point_at_header(struct record *row, const struct csv_header *header) {
    record_set_extra(row, (struct slice){(const char *)&header->self, sizeof(void *)});
}

/* NULL if the row has been given its fields instead. */
static inline const struct csv_header *csv_header_of(const struct record *row) {
    _Static_assert(sizeof(struct fields_head) > sizeof(void *), "the size tells them apart");
    const struct csv_header *header = NULL;
    if (row->extra_size == sizeof(void *))
        memcpy(&header, row->extra, sizeof(void *));
    return header;
}
