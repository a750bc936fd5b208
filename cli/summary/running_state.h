/* The state that `running` keeps for one key, and adding a record to it. One thread at a time. */
#pragma once

#include "cli/summary/group_state.h"
#include "core/store/keyed.h"

struct running_code {
    struct group_code group;
    struct state_rules rules;
    struct code *assigner;

    size_t totals_size; /* of the count and the aggregates' slots */
    int64_t span;       /* of over=, in nanoseconds; or zero */
    size_t time;        /* then the argument that is the record's time */
};

/* Places the aggregates' slots, and fills in the rules' size and callbacks. */
void running_lay_out(struct running_code *running);

/* Adds the frame's record, whose arguments are samples[argument][frame->position], and gives each
 * aggregate's result. */
void running_add(struct frame *frame, void *state, struct sample *const *samples,
                 struct value *results, struct arena *heap);
