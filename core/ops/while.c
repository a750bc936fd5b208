/* takewhile and dropwhile. */
#include "core/ops/strategies.h"

static enum flow cut_at_failure(struct sink *sink, struct batch *batch) {
    size_t failing = test_until(sink, batch, false);
    batch->handover = failing < batch->count ? batch : NULL;
    if (batch->handover)
        batch_truncate(batch, failing, failing + 1);
    return FLOW_CONTINUE;
}

static enum flow stop_if_cut(struct sink *sink, struct batch *batch) {
    (void)sink;
    return batch->handover ? FLOW_STOP : FLOW_CONTINUE;
}

struct stage *takewhile_stage(struct pipeline *pipeline, struct predicate predicate) {
    static const struct sink_type worker = {.accept = cut_at_failure};
    static const struct sink_type ordered = {.accept = stop_if_cut};
    static const struct stage_type type = {.kind = STAGE_LAZY,
                                           .strategy =
                                               "test in parallel, cancel at the first failure",
                                           .worker = &worker,
                                           .ordered = &ordered};
    return predicate_stage_append(pipeline, &type, sizeof(struct predicate_stage),
                                  SETS(SHORT_CIRCUIT) | CLEARS(SIZED), predicate);
}

struct dropwhile_sink {
    struct sink sink;
    bool passing;
};

static enum flow dropwhile_accept(struct sink *sink, struct batch *batch) {
    struct dropwhile_sink *dropwhile = (struct dropwhile_sink *)sink;
    if (!dropwhile->passing) {
        size_t failing = test_until(sink, batch, false);
        dropwhile->passing = failing < batch->count;
        batch_keep_range(batch, failing, batch->count);
    }
    return FLOW_CONTINUE;
}

struct stage *dropwhile_stage(struct pipeline *pipeline, struct predicate predicate) {
    static const struct sink_type ordered = {.size = sizeof(struct dropwhile_sink),
                                             .accept = dropwhile_accept};
    static const struct stage_type type = {.kind = STAGE_SEQUENTIAL,
                                           .strategy = "test in order until the first failure",
                                           .ordered = &ordered};
    return predicate_stage_append(pipeline, &type, sizeof(struct predicate_stage), CLEARS(SIZED),
                                  predicate);
}
