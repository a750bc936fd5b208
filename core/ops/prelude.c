/* The stage that puts a hoard's records before those of the stream. */
#include "core/ops/ops.h"
#include "core/store/hoard.h"
#include "core/store/sorter.h"
#include "core/stream/sink.h"

struct prelude_stage {
    struct stage stage;
    struct hoard *hoard;
};

struct prelude_sink {
    struct sink sink;
    bool has_begun;
    size_t next;
    struct buffer waiting; /* the stream's first records */
};

static enum flow drain(struct sink *sink, struct batch *batch) {
    struct prelude_sink *own = (struct prelude_sink *)sink;
    struct hoard *hoard = ((const struct prelude_stage *)sink->stage)->hoard;
    if (own->next == hoard->count) {
        hoard_unpack(arena_copy(&batch->arena, buffer_slice(&own->waiting)), NULL, batch);
        return FLOW_CONTINUE;
    }
    hoard_unpack(hoard_read(hoard, own->next++, &batch->block), NULL, batch);
    for (size_t i = 0; i < batch->count; i++)
        batch->records[i].origin = PRELUDE_ORIGIN;
    return spill_is_sound(&hoard->spill, sink->stage, batch) ? FLOW_MORE : FLOW_CONTINUE;
}

static enum flow begin_with_hoard(struct sink *sink, struct batch *batch) {
    struct prelude_sink *own = (struct prelude_sink *)sink;
    if (own->has_begun || batch_failed(batch))
        return FLOW_CONTINUE;
    own->has_begun = true;
    hoard_pack(&own->waiting, batch, NULL);
    batch_keep_range(batch, 0, 0);
    return FLOW_MORE;
}

static void release(struct sink *sink) {
    buffer_release(&((struct prelude_sink *)sink)->waiting);
}

struct stage *prelude_stage(struct pipeline *pipeline, struct hoard *hoard) {
    static const struct sink_type ordered = {.size = sizeof(struct prelude_sink),
                                             .accept = begin_with_hoard,
                                             .end = begin_with_hoard,
                                             .drain = drain,
                                             .release = release};
    static const struct stage_type type = {STAGE_SEQUENTIAL, "put the baseline first",
                                           .ordered = &ordered};
    struct prelude_stage *stage =
        pipeline_append(pipeline, &type, sizeof *stage, CLEARS_CONTENT, (struct closure){0});
    stage->hoard = hoard;
    return &stage->stage;
}
