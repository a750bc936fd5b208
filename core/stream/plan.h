/* The plan: a pipeline's combined flags, and its cut into segments.
 *
 * A segment is some stateless stages and the stateful one that ends them. The segments up to a
 * barrier or the terminal run at the same time, and make a leg. */
#pragma once

#include "core/stream/stage.h"

struct segment_plan {
    const struct stage *first, *last;
    bool ordered;       /* batches reach the last stage in their source's order */
    bool short_circuit; /* the last stage may stop early */
};

struct plan {
    struct pipeline *pipeline;
    struct segment_plan *segments;
    size_t count;
    size_t spilling_stages;
};

/* Sets `incoming` and `combined` for this stage, from the stage before it. */
void plan_flags_of(const struct pipeline *pipeline, struct stage *stage);

/* The pipeline must end in a terminal, and must not change afterwards. */
struct plan plan_make(struct pipeline *pipeline);
