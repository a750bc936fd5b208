/* The terminal behind any, all and none: it looks for one record. */
#include "core/ops/strategies.h"

struct match_stage {
    struct predicate_stage base;
    bool sought;
    void (*found)(void *context, const struct record *record);
    void *context;
};

static enum flow keep_first_match(struct sink *sink, struct batch *batch) {
    size_t match = test_until(sink, batch, ((const struct match_stage *)sink->stage)->sought);
    if (match < batch->count)
        batch_truncate(batch, match + 1, match + 1);
    batch_keep_range(batch, match, batch->count);
    return FLOW_CONTINUE;
}

static enum flow stop_at_match(struct sink *sink, struct batch *batch) {
    const struct match_stage *stage = (const struct match_stage *)sink->stage;
    if (batch->count == 0)
        return FLOW_CONTINUE;
    stage->found(stage->context, &batch->records[0]);
    sink->run->concluded = true;
    return FLOW_STOP;
}

struct stage *match_stage(struct pipeline *pipeline, struct predicate predicate, bool sought,
                          void (*found)(void *context, const struct record *record),
                          void *context) {
    static const struct sink_type worker = {.accept = keep_first_match};
    static const struct sink_type ordered = {.accept = stop_at_match};
    static const struct stage_type type = {.kind = STAGE_TERMINAL,
                                           .strategy = "test in parallel, cancel at the verdict",
                                           .worker = &worker,
                                           .ordered = &ordered};
    struct match_stage *stage =
        predicate_stage_append(pipeline, &type, sizeof *stage, SETS(SHORT_CIRCUIT), predicate);
    stage->sought = sought;
    stage->found = found;
    stage->context = context;
    return &stage->base.stage;
}
