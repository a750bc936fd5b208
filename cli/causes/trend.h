/* A trend: when some records came, in bins that widen as their span does. Its contents depend on
 * the records alone, and not on their order. A zeroed one is empty. One thread at a time. */
#pragma once

#include "core/base/arena.h"
#include "core/base/varint.h"

enum { TREND_BINS = 128 };

/* Times are in milliseconds. Bins are aligned, and their width is a power of two. */
struct trend {
    uint64_t count, timed;
    int64_t first, last;
    uint64_t *bins; /* a ring; NULL while `first` and `last` say all */
    uint64_t shift;
};

/* Counts records that came at one time. The bins are in `heap`. */
void trend_add(struct trend *trend, int64_t time, uint64_t count, struct arena *heap);

void trend_pack(const struct trend *trend, struct buffer *packed);

/* Adds a packed trend. With no heap it leaves the bins out. */
void trend_merge(struct trend *trend, struct unpacker *packed, struct arena *heap);

/* A trend's counts in the bins of a span that holds it. */
struct series {
    size_t size;
    int64_t begin, width; /* of the bins */
    double counts[TREND_BINS];
    double lengths[TREND_BINS]; /* how much of each is within the span */
};

void series_of(const struct trend *trend, int64_t first, int64_t last, struct series *series);
