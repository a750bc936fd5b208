/* What the two halves of timechart share: timechart.c makes the cells, and timechart_rows.c the
 * rows. */
#pragma once

#include "cli/summary/outputs.h"
#include "cli/summary/periods.h"
#include "cli/values/civil.h"

#include <endian.h>

#define NO_PERIOD INT64_MIN

struct series {
    struct slice key; /* its spelling, and then as frame_write_key has it */
    uint64_t count;
    struct slice name, order;
};

/* Filled in by one stage, and read by those after the next barrier. */
struct overview {
    struct arena arena;
    int64_t first, last, length;
    size_t rank;
    struct series *series; /* the commonest so far */
    size_t count;
    bool has_others;
};

struct chart_code {
    struct group_code group;
    const struct expr *time, *key;
    int64_t length; /* zero if it is to be chosen */
    size_t most_series;
    struct row_names names; /* of each series' columns */
    const struct code
        *computed; /* gives those from a row of the aggregates, unless they are just these */
    struct bounds bounds;
    bool follows;
    struct overview *overview;
};

struct chart_local {
    /* Of a worker. */
    bool has_time;
    int64_t first, last, start, end;
    size_t rank;
    const struct value *series; /* of each record of the batch in hand, or NULL for none */

    /* Of the overview and the pivot. */
    struct buffer key;
    uint64_t count;
    struct value *cells;
    struct frame *computing;
};

static inline const struct chart_code *chart_of(const struct frame *frame) {
    return (const struct chart_code *)frame->code;
}

static inline int64_t chart_take_time(struct unpacker *key) {
    uint64_t ordered = 0;
    struct slice bytes = unpack_bytes(key, sizeof ordered);
    memcpy(&ordered, bytes.bytes, bytes.size);
    int64_t time = (int64_t)(be64toh(ordered) ^ UINT64_C(1) << 63);
    return time >= YEAR_0 * 1000 && time < YEAR_10000 * 1000 ? time : NO_PERIOD;
}

/* The ordered step that takes the cells, by period and then column, and its end. */
void chart_pivot(void *opened, struct batch *batch);
void chart_end_pivot(void *opened, struct batch *batch);
