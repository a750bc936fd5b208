/* filter, with and without the neighbours of what passes. */
#include <stdlib.h>

#include "core/base/memory.h"
#include "core/ops/strategies.h"

static enum flow filter_accept(struct sink *sink, struct batch *batch) {
    batch_keep(batch, test_each(sink, batch));
    return FLOW_CONTINUE;
}

struct stage *filter_stage(struct pipeline *pipeline, struct predicate predicate) {
    static const struct sink_type worker = {.accept = filter_accept};
    static const struct stage_type type = {
        .kind = STAGE_STATELESS, .strategy = "test each record", .worker = &worker};
    return predicate_stage_append(pipeline, &type, sizeof(struct predicate_stage), CLEARS(SIZED),
                                  predicate);
}

struct context_stage {
    struct predicate_stage base;
    uint64_t before, after;
    bool within_input; /* as with grep, the end of one file is no neighbour of the next */
};

struct context_sink {
    struct sink sink;
    size_t input;
    uint64_t owed; /* records still due after the last one that passed */

    /* The records since the last one kept, of which those from `first` on may yet be wanted.
     * Between batches their bytes are in `arena`. */
    struct record *waiting;
    size_t first, count, capacity;
    size_t copied; /* those before this index are in the arena */
    struct arena arena;
    size_t compacted_size;
};

static void forget_waiting(struct context_sink *context) {
    context->first = context->count = context->copied = 0;
}

static void add_waiting(struct context_sink *context, const struct record *record, uint64_t most) {
    context->waiting =
        memory_reserve(context->waiting, &context->capacity, context->count + 1, sizeof *record);
    context->waiting[context->count++] = *record;
    context->first += context->count - context->first > most;
}

/* Copies the waiting records out of the batch. Once the arena has doubled, it copies them all into
 * a new one, which drops those that are no longer wanted. */
static void keep_waiting(struct context_sink *context) {
    struct arena old = {0};
    bool compacts = context->arena.footprint >= 2 * context->compacted_size ||
                    context->first >= context->count / 2;
    if (compacts) {
        old = context->arena;
        context->arena = (struct arena){0};
        for (size_t i = context->first; i < context->count; i++)
            context->waiting[i - context->first] = context->waiting[i];
        context->count -= context->first;
        context->first = context->copied = 0;
    }
    for (size_t i = size_max(context->copied, context->first); i < context->count; i++)
        context->waiting[i] = record_copy(&context->arena, &context->waiting[i]);
    context->copied = context->count;
    if (compacts)
        context->compacted_size = context->arena.footprint;
    arena_release(&old);
}

static enum flow context_accept(struct sink *sink, struct batch *batch) {
    const struct context_stage *stage = (const struct context_stage *)sink->stage;
    struct context_sink *context = (struct context_sink *)sink;
    const bool *holds = batch->handover;
    struct rewrite rewrite = rewrite_begin(batch);
    for (const struct record *record; (record = rewrite_next(&rewrite)); holds++) {
        if (stage->within_input && origin_input(record->origin) != context->input) {
            context->input = origin_input(record->origin);
            context->owed = 0;
            forget_waiting(context);
        }
        if (*holds) {
            for (size_t i = context->first; i < context->count; i++)
                batch_append(batch, record_copy(&batch->arena, &context->waiting[i]));
            forget_waiting(context);
            context->owed = stage->after;
        } else if (context->owed > 0) {
            context->owed--;
        } else {
            add_waiting(context, record, stage->before);
            continue;
        }
        batch_append(batch, *record);
    }
    keep_waiting(context);
    stage_within_budget(sink->stage, sink->run, batch, context->compacted_size / 2);
    return FLOW_CONTINUE;
}

static void context_release(struct sink *sink) {
    struct context_sink *context = (struct context_sink *)sink;
    free(context->waiting);
    arena_release(&context->arena);
}

struct stage *context_stage(struct pipeline *pipeline, struct predicate predicate, uint64_t before,
                            uint64_t after) {
    static const struct sink_type ordered = {
        .size = sizeof(struct context_sink), .accept = context_accept, .release = context_release};
    static const struct stage_type type = {.kind = STAGE_SEQUENTIAL,
                                           .strategy = "test in parallel, add neighbours in order",
                                           .worker = &verdict_sink,
                                           .ordered = &ordered};
    struct context_stage *stage =
        predicate_stage_append(pipeline, &type, sizeof *stage, CLEARS(SIZED), predicate);
    stage->before = before;
    stage->after = after;
    stage->within_input = true;
    for (const struct stage *earlier = pipeline->first; earlier; earlier = earlier->downstream)
        stage->within_input &= !flags_have(earlier->own, ORDERED);
    return &stage->base.stage;
}
