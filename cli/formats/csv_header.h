/* The header of a CSV input, and how a row points to it. */
#pragma once

#include "cli/formats/row.h"
#include "core/stream/batch.h"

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
