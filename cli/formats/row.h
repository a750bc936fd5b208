/* Rows: records made of named values, whose text is the values joined by tabs. */
#pragma once

#include "cli/formats/fields.h"

/* Makes `record` the row. Its fields are the values in order, or none if none is wanted. `scratch`
 * is left as it was found. False, with the record untouched, if the row is past the limit. */
bool row_make(struct record *record, const struct slice *names, const struct value *values,
              size_t count, bool with_fields, struct field_writer *writer, struct buffer *scratch,
              struct arena *arena);

/* The names of a row's columns. Starts zeroed, and lives in the arena that it is given. */
struct row_names {
    struct slice *names;
    size_t count;
    struct hash_map *taken; /* to the highest number that has been put after each */
};

/* Adds `name`, or colN if that is empty, with a number after it if it is taken. */
void row_names_add(struct row_names *row, struct slice name, struct arena *arena);
