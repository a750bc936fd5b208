/* What the stages of one evaluation have in common. The caller fills it in and keeps it alive. */
#pragma once

#include <stdatomic.h>

#include "core/sched/pool.h"
#include "core/stream/batch.h"

struct run {
    struct pool *pool;

    size_t memory;       /* the budget for all state */
    size_t memory_share; /* for each stage that spills; the evaluation works it out */
    const char *spill_directory;

    /* Receives the notes that were reached, in order, one call at a time. */
    void (*report)(void *context, const struct batch *batch);
    void *context;

    /* If not NULL, how many records each stage took, by index. */
    atomic_uint_least64_t *received;
};
