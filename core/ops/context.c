/* The filter that keeps neighbours. As with grep, the end of one input is no neighbour of the next.
 */
#include <stdlib.h>

#include "core/base/memory.h"
#include "core/ops/strategies.h"
#include "core/store/item.h"
#include "core/store/queue.h"
#include "core/stream/per_input.h"

struct context_stage {
    struct predicate_stage base;
    struct neighbourhood near;
    bool within_input, interleaved;
};

struct neighbours {
    size_t input;
    uint64_t owed; /* records still due after the last one that passed */

    struct record_queue waiting; /* those of earlier batches that may yet be wanted */
    uint64_t unshown;            /* how many have come since the last that was kept */
};

struct context_sink {
    struct sink sink;
    struct per_input
        inputs;  /* of neighbours; only the first is used, unless they are interleaved */
    size_t held; /* by all the queues */
    bool has_shown;
    size_t shown_input; /* of the last record that was kept */
};

static void take_waiting(struct context_sink *context, struct neighbours *near, uint64_t left,
                         struct batch *batch) {
    context->held -= record_queue_footprint(&near->waiting);
    record_queue_take(&near->waiting, left, batch);
    context->held += record_queue_footprint(&near->waiting);
}

/* Of `records`, which all failed, keeps those that a later one could still want. */
static void add_waiting(struct context_sink *context, struct neighbours *near,
                        const struct record *records, size_t count) {
    uint64_t before = ((const struct context_stage *)context->sink.stage)->near.before;
    size_t kept = size_min(count, before);
    near->unshown += count;
    take_waiting(context, near, before - kept, NULL);
    context->held -= record_queue_footprint(&near->waiting);
    record_queue_add(&near->waiting, records + count - kept, kept);
    context->held += record_queue_footprint(&near->waiting);
}

/* Appends what goes before a record that is kept. */
static void lead_in(struct context_sink *context, struct neighbours *near, struct batch *batch) {
    const struct record *separator =
        ((const struct context_stage *)context->sink.stage)->near.separator;
    if (separator && context->has_shown &&
        (near->unshown > near->waiting.count || near->input != context->shown_input))
        batch_append(batch, *separator);
    if (near->waiting.count > 0)
        take_waiting(context, near, 0, batch);
    near->unshown = 0;
    context->has_shown = true;
    context->shown_input = near->input;
}

static struct neighbours *neighbours_of(struct context_sink *context, size_t input) {
    bool interleaved = ((const struct context_stage *)context->sink.stage)->interleaved;
    struct neighbours *near =
        PER_INPUT(&context->inputs, struct neighbours, interleaved ? input : 0);
    if (near->input != input) {
        take_waiting(context, near, 0, NULL);
        near->input = input;
        near->owed = 0;
    }
    return near;
}

static enum flow context_accept(struct sink *sink, struct batch *batch) {
    const struct context_stage *stage = (const struct context_stage *)sink->stage;
    struct context_sink *context = (struct context_sink *)sink;
    const bool *holds = batch->handover;
    struct rewrite rewrite = rewrite_begin(batch);
    struct neighbours *near = NULL;
    size_t failed = 0; /* how many just before this one were not kept */
    for (const struct record *record; (record = rewrite_next(&rewrite)); holds++) {
        size_t input = stage->within_input ? origin_input(record->origin) : 0;
        if (!near || *holds || input != near->input) {
            if (failed > 0)
                add_waiting(context, near, record - failed, failed);
            failed = 0;
            near = near && input == near->input ? near : neighbours_of(context, input);
        }
        if (*holds || near->owed > 0) {
            lead_in(context, near, batch);
            near->owed = *holds ? stage->near.after : near->owed - 1;
            batch_append(batch, *record);
        } else {
            failed++;
        }
    }
    if (failed > 0)
        add_waiting(context, near, rewrite.records + rewrite.next - failed, failed);
    sink_claim(sink, context->held, batch);
    return FLOW_CONTINUE;
}

static void context_release(struct sink *sink) {
    struct context_sink *context = (struct context_sink *)sink;
    for (size_t i = 0; i < context->inputs.count; i++)
        record_queue_release(&PER_INPUT(&context->inputs, struct neighbours, i)->waiting);
    per_input_release(&context->inputs);
}

struct stage *context_stage(struct pipeline *pipeline, struct predicate predicate,
                            struct neighbourhood near) {
    static const struct sink_type ordered = {
        .size = sizeof(struct context_sink), .accept = context_accept, .release = context_release};
    static const struct stage_type type = {.kind = STAGE_SEQUENTIAL,
                                           .strategy = "test in parallel, add neighbours in order",
                                           .worker = &verdict_sink,
                                           .ordered = &ordered};
    struct context_stage *stage = predicate_stage_append(
        pipeline, &type, sizeof *stage, near.separator ? CLEARS_CONTENT : CLEARS(SIZED), predicate);
    stage->near = near;
    stage->within_input = pipeline_keeps_input_order(pipeline);
    stage->interleaved = pipeline_is_interleaved(pipeline);
    return &stage->base.stage;
}
