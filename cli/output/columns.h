/* A record as the cells of a row, under the columns of the first record. */
#pragma once

#include "cli/lang/frame.h"
#include "core/base/hash_map.h"

/* They outlast the sinks, so that `window` does not repeat a header. */
struct columns {
    struct arena arena;
    struct slice *names;
    size_t count;
    struct hash_map places;  /* of size_t */
    atomic_bool are_written; /* as a header, after which they never change */
};

void columns_release(void *object);

/* The fields of the record in hand, or `line` if it has none. */
const struct field *fields_to_write(struct frame *frame, size_t *count);

/* Its values by column; NULL for an empty line, or if it cannot be written. */
const struct value *columns_take_cells(struct frame *frame, struct columns *columns);
