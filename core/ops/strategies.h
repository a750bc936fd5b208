/* What the operations share with each other and with the optimizer. Private to core/ops. */
#pragma once

#include "core/ops/ops.h"

struct predicate_stage {
    struct stage stage;
    predicate_fn *test;
};

struct slice_stage {
    struct stage stage;
    uint64_t count;
};

struct keyed_stage {
    struct stage stage;
    key_fn *keys; /* NULL for the plain `distinct` and `sorted` that the flags speak of */
    bool unique;  /* a sort that keeps only the first record of each key */
};

extern const struct stage_type map_type, peek_type, unordered_type, limit_type, skip_type;
extern const struct stage_type distinct_type, distinct_unordered_type, distinct_adjacent_type;
extern const struct stage_type sorted_type, sorted_bounded_type;
extern const struct stage_type count_type, count_sized_type;

/* Appends a stage of `size` bytes that starts with `struct predicate_stage`. */
void *predicate_stage_append(struct pipeline *pipeline, const struct stage_type *type, size_t size,
                             flags_t flags, struct predicate predicate);

/* Both run the callback of the sink's stage and settle the batch. The arrays are in its arena. */
bool *test_each(struct sink *sink, struct batch *batch);
struct slice *key_each(struct sink *sink, struct batch *batch);

/* A worker sink that hands over the result of test_each. */
extern const struct sink_type verdict_sink;

/* The index of the first record with that verdict, or the batch's count. Settles the batch. */
size_t test_until(struct sink *sink, struct batch *batch, bool verdict);
