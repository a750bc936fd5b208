/* The stage whose callbacks are two: one for the workers, and one for the ordered step. */
#include "core/ops/ops.h"

struct stepwise_stage {
    struct stage stage;
    struct steps steps;
};

static const struct steps *steps_of(const struct sink *sink) {
    return &((const struct stepwise_stage *)sink->stage)->steps;
}

static enum flow prepare(struct sink *sink, struct batch *batch) {
    steps_of(sink)->prepare(sink_local(sink), batch);
    return FLOW_CONTINUE;
}

static enum flow step(struct sink *sink, struct batch *batch) {
    steps_of(sink)->step(sink_local(sink), batch);
    return FLOW_CONTINUE;
}

static enum flow end(struct sink *sink, struct batch *batch) {
    batch->handover = NULL;
    if (steps_of(sink)->end)
        steps_of(sink)->end(sink_local(sink), batch);
    return FLOW_CONTINUE;
}

struct stage *stepwise_stage(struct pipeline *pipeline, struct steps steps) {
    static const struct sink_type worker = {.accept = prepare};
    static const struct sink_type ordered = {.accept = step, .end = end};
    static const struct stage_type type = {STAGE_SEQUENTIAL,
                                           "prepare in parallel, then take the records in order",
                                           .worker = &worker, .ordered = &ordered};
    struct stepwise_stage *stage = pipeline_append(pipeline, &type, sizeof *stage,
                                                   steps.drops ? CLEARS(SIZED) : 0, steps.closure);
    stage->steps = steps;
    return &stage->stage;
}
