/* The filter that keeps neighbours. As with grep, the end of one input is no neighbour of the next.
 */
#include <stdlib.h>

#include "core/base/memory.h"
#include "core/ops/strategies.h"
#include "core/store/item.h"
#include "core/stream/per_input.h"

struct context_stage {
    struct predicate_stage base;
    uint64_t before, after;
    bool within_input, interleaved;
};

struct neighbours {
    size_t input;
    uint64_t owed; /* records still due after the last one that passed */

    /* The records of earlier batches that may yet be wanted, as items from `first` on. */
    struct buffer waiting;
    size_t first;
    uint64_t count;
};

struct context_sink {
    struct sink sink;
    struct per_input
        inputs;  /* of neighbours; only the first is used, unless they are interleaved */
    size_t held; /* the bytes of all the waiting records */
};

static void drop_all_but(struct context_sink *context, struct neighbours *near, uint64_t count) {
    size_t first = near->first;
    for (struct item item; near->count > count; near->count--)
        near->first =
            (size_t)(item_get(near->waiting.bytes + near->first, &item) - near->waiting.bytes);
    context->held -= near->first - first;
    if (near->first >= near->waiting.size / 4) {
        buffer_drop_front(&near->waiting, near->first);
        near->first = 0;
    }
}

/* Of `records`, which all failed, keeps those that a later one could still want. */
static void add_waiting(struct context_sink *context, struct neighbours *near,
                        const struct record *records, size_t count) {
    uint64_t before = ((const struct context_stage *)context->sink.stage)->before;
    drop_all_but(context, near, before - size_min(count, before));
    for (size_t i = count - size_min(count, before); i < count; i++, near->count++) {
        struct item item = {record_text(&records[i]), 0, records[i]};
        char *begin = buffer_reserve(&near->waiting, item_size_bound(&item));
        size_t size = (size_t)(item_put(begin, &item) - begin);
        near->waiting.size += size;
        context->held += size;
    }
}

static void emit_waiting(struct context_sink *context, struct neighbours *near,
                         struct batch *batch) {
    struct slice items =
        arena_copy(&batch->arena, slice_after(buffer_slice(&near->waiting), near->first));
    struct item item;
    for (const char *at = items.bytes; at < slice_end(items); batch_append(batch, item.record))
        at = item_get(at, &item);
    drop_all_but(context, near, 0);
}

static struct neighbours *neighbours_of(struct context_sink *context, size_t input) {
    bool interleaved = ((const struct context_stage *)context->sink.stage)->interleaved;
    struct neighbours *near =
        PER_INPUT(&context->inputs, struct neighbours, interleaved ? input : 0);
    if (near->input != input) {
        drop_all_but(context, near, 0);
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
        if (*holds && near->count > 0)
            emit_waiting(context, near, batch);
        if (*holds || near->owed > 0) {
            near->owed = *holds ? stage->after : near->owed - 1;
            batch_append(batch, *record);
        } else {
            failed++;
        }
    }
    if (failed > 0)
        add_waiting(context, near, rewrite.records + rewrite.next - failed, failed);
    /* They are in memory twice when they leave, and each has a record then. */
    sink_claim(sink, 2 * context->held + (near ? near->count * sizeof(struct record) : 0), batch);
    return FLOW_CONTINUE;
}

static void context_release(struct sink *sink) {
    struct context_sink *context = (struct context_sink *)sink;
    for (size_t i = 0; i < context->inputs.count; i++)
        buffer_release(&PER_INPUT(&context->inputs, struct neighbours, i)->waiting);
    per_input_release(&context->inputs);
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
    stage->within_input = pipeline_keeps_input_order(pipeline);
    stage->interleaved = pipeline_is_interleaved(pipeline);
    return &stage->base.stage;
}
