#include "core/stream/plan.h"

#include <assert.h>

void plan_flags_of(const struct pipeline *pipeline, struct stage *stage) {
    flags_t flags = stage->upstream ? stage->upstream->combined : pipeline->source_flags;
    /* Only a stateful stage stops early, and it ends its segment. */
    stage->incoming = flags_combine(flags, CLEARS(SHORT_CIRCUIT));
    stage->combined = stage->removed ? stage->incoming : flags_combine(stage->incoming, stage->own);
    if (!stage->removed && stage->type->kind == STAGE_BARRIER)
        stage->combined = flags_combine(stage->combined, SETS(SIZED));
}

struct plan plan_make(struct pipeline *pipeline) {
    assert(pipeline->last && pipeline->last->type->kind == STAGE_TERMINAL);
    struct plan plan = {pipeline, NULL, 0, 0};
    const struct stage *first = NULL;
    for (struct stage *stage = pipeline->first; stage; stage = stage->downstream) {
        plan_flags_of(pipeline, stage);
        if (stage->removed)
            continue;
        plan.spilling_stages += stage->type->spills;
        first = first ? first : stage;
        if (stage->type->kind == STAGE_STATELESS)
            continue;
        struct segment_plan segment = {
            .first = first,
            .last = stage,
            .ordered =
                flags_have(stage->incoming, ORDERED) || stage->type->kind == STAGE_SEQUENTIAL,
            .short_circuit = flags_have(stage->combined, SHORT_CIRCUIT),
        };
        ARENA_PUSH(pipeline->arena, plan.segments, plan.count, segment);
        first = NULL;
    }
    return plan;
}
