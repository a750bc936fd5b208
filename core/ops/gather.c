/* gather: lines that continue a record are joined to it. The last record of a batch is held back,
 * since the next batch may continue it. */
#include "core/ops/strategies.h"

struct gather_sink {
    struct sink sink;
    bool holding;
    struct record first; /* the held record's first line */
    bool joined;         /* its bytes are in these buffers, and not `first`'s own */
    struct buffer text, extra;
};

static void copy_held_text(struct gather_sink *gather) {
    if (gather->joined || !gather->holding)
        return;
    gather->text.size = gather->extra.size = 0;
    buffer_append(&gather->text, record_text(&gather->first));
    buffer_append(&gather->extra, record_extra(&gather->first));
    gather->joined = true;
}

static enum flow emit_held(struct sink *sink, struct batch *batch) {
    struct gather_sink *gather = (struct gather_sink *)sink;
    if (gather->joined) {
        record_set_text(&gather->first, buffer_slice(&gather->text));
        record_set_extra(&gather->first, buffer_slice(&gather->extra));
        gather->first = record_copy(&batch->arena, &gather->first);
    }
    if (gather->holding)
        batch_append(batch, gather->first);
    gather->holding = gather->joined = false;
    return FLOW_CONTINUE;
}

static enum flow gather_accept(struct sink *sink, struct batch *batch) {
    struct gather_sink *gather = (struct gather_sink *)sink;
    const bool *starts = batch->handover;
    struct rewrite rewrite = rewrite_begin(batch);
    for (const struct record *line; (line = rewrite_next(&rewrite)); starts++) {
        if (*starts || !gather->holding ||
            origin_input(line->origin) != origin_input(gather->first.origin)) {
            emit_held(sink, batch);
            gather->first = *line;
            gather->holding = true;
            continue;
        }
        copy_held_text(gather);
        if (gather->text.size + line->text_size >= RECORD_LIMIT) {
            batch_fail(batch, batch->count, gather->first.origin,
                       "'%s' joined more than " RECORD_LIMIT_TEXT, sink->stage->label);
            continue;
        }
        buffer_push(&gather->text, '\n');
        buffer_append(&gather->text, record_text(line));
    }
    if (batch->marked && !batch_failed(batch))
        emit_held(sink, batch);
    copy_held_text(gather);
    return FLOW_CONTINUE;
}

static void gather_release(struct sink *sink) {
    buffer_release(&((struct gather_sink *)sink)->text);
    buffer_release(&((struct gather_sink *)sink)->extra);
}

struct stage *gather_stage(struct pipeline *pipeline, struct predicate starts) {
    static const struct sink_type ordered = {.size = sizeof(struct gather_sink),
                                             .accept = gather_accept,
                                             .end = emit_held,
                                             .release = gather_release};
    static const struct stage_type type = {.kind = STAGE_SEQUENTIAL,
                                           .strategy = "test in parallel, join in order",
                                           .worker = &verdict_sink,
                                           .ordered = &ordered};
    return predicate_stage_append(pipeline, &type, sizeof(struct predicate_stage), CLEARS_CONTENT,
                                  starts);
}
