/* Copies of records, which leave in the order that they came. A zeroed queue is empty. One thread
 * at a time. */
#pragma once

#include "core/stream/batch.h"

struct record_queue {
    uint64_t count;
    struct buffer items; /* from `first` on */
    size_t first;
};

void record_queue_add(struct record_queue *queue, const struct record *records, size_t count);

/* Takes out the oldest, until there are only `left`. They go to the batch, unless that is NULL. */
void record_queue_take(struct record_queue *queue, uint64_t left, struct batch *batch);

/* What it needs at most: its records are in memory twice when they leave. */
static inline size_t record_queue_footprint(const struct record_queue *queue) {
    return 2 * (queue->items.size - queue->first) + queue->count * sizeof(struct record);
}

void record_queue_release(struct record_queue *queue);
