/* The rows of a look-up table, by their keys. Any threads may add at once, and once it has been
 * closed any may find. */
#pragma once

#include "core/base/arena.h"

struct lookup_rows *lookup_rows_create(size_t threads);
void lookup_rows_destroy(struct lookup_rows *rows);

struct lookup_row {
    struct slice cells; /* for each its column, its spelling and its text */
    uint64_t origin;
};

/* Copies the rows and their padded keys. Of rows with one key, that with the lowest origin stays.
 * Returns the bytes that are now held. */
size_t lookup_rows_add(struct lookup_rows *rows, const struct slice *keys,
                       const struct lookup_row *added, size_t count, struct arena *scratch);

/* Returns the bytes that are held. */
size_t lookup_rows_close(struct lookup_rows *rows);

/* For each padded key its cells, behind their size as a varint; the array is in `arena`. */
const char **lookup_rows_find(struct lookup_rows *rows, const struct slice *keys, size_t count,
                              struct arena *arena);
