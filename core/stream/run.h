/* What the stages of one evaluation have in common. The caller fills it in and keeps it alive. */
#pragma once

#include <stdatomic.h>

#include "core/base/budget.h"
#include "core/base/clock.h"
#include "core/sched/pool.h"
#include "core/stream/splitter.h"

/* See preview.h. The calls come from its thread. */
struct previews {
    int64_t interval;
    bool (*is_wanted)(void *context, bool has_changed);
    void (*give_up)(void *context); /* the state has spilled, and has no snapshot */
    void *context;
};

struct run {
    struct pool *pool;
    struct carrier *carrier;  /* needed only by relays */
    struct splitter splitter; /* of the text that they send */

    const struct clock *clock;
    int64_t alone_until;   /* by that clock: no lane but the first starts earlier */
    struct budget *budget; /* to withdraw it abandons the run; see evaluate.h */
    size_t memory_share;   /* for each stage that spills; the evaluation works it out */
    size_t window_share;   /* likewise, for the batches on their way through each segment */

    /* Receives the notes that were reached, in order. Stretches on either side of a relay may call
     * it at the same time. */
    void (*report)(void *context, const struct batch *batch);
    void *context;

    /* If not NULL, how many records each stage took, by index. */
    atomic_uint_least64_t *received;

    const struct previews *previews; /* or NULL */

    /* These start zeroed, and are the evaluation's own. */
    atomic_bool concluded; /* the terminal has its verdict */
    struct relay *relays;
    bool is_preview;
};
