/* The stages that take each key's records in order, with a state for that key. The workers make and
 * hash the keys, and the ordered step keeps the states in a keyed store. Past its memory, all the
 * records go through a backlog, where each is prepared again, alone, when its state is at hand. */
#include "core/base/hash.h"
#include "core/ops/strategies.h"
#include "core/store/backlog.h"

struct per_key_stage {
    struct keyed_stage base;
    struct per_key how; /* with no `update`, the first `most` of each key pass */
    uint64_t most;
};

struct prepared_batch {
    const struct slice *keys;
    uint64_t *hashes;
    void *work;
};

struct per_key_sink {
    struct sink sink;
    struct keyed_store store;
    struct backlog *backlog;
    void *finisher;     /* the local of `finish`, for the records of the backlog */
    struct batch alone; /* holds one of those */
};

static struct per_key_stage *stage_of(const struct sink *sink) {
    return (struct per_key_stage *)sink->stage;
}

static enum flow prepare(struct sink *sink, struct batch *batch) {
    const struct per_key *how = &stage_of(sink)->how;
    struct prepared_batch *prepared = batch->handover =
        ARENA_NEW(&batch->arena, struct prepared_batch);
    prepared->keys = key_each(sink, batch);
    prepared->hashes = ARENA_ARRAY(&batch->arena, uint64_t, batch->count);
    hash_each(prepared->keys, batch->count, prepared->hashes);
    if (how->prepare)
        prepared->work = how->prepare(sink_local(sink), batch);
    return FLOW_CONTINUE;
}

static enum flow begin(struct sink *sink, uint64_t size) {
    (void)size;
    keyed_store_init(&((struct per_key_sink *)sink)->store, stage_of(sink)->how.rules,
                     sink_local(sink));
    return FLOW_CONTINUE;
}

static bool step_alone(void *context, void *state, struct record *record, struct arena *heap) {
    struct per_key_sink *own = context;
    const struct per_key *how = &stage_of(&own->sink)->how;
    struct batch *alone = &own->alone;
    batch_reset(alone);
    batch_append(alone, *record);
    void *work = how->prepare(own->sink.local, alone);
    alone->note_count = alone->settled = 0; /* the workers have raised them */
    how->update(own->sink.local, alone, &state, work, heap);
    if (!own->finisher)
        own->finisher = closure_open(&how->finish.closure);
    alone->handover = work;
    how->finish.apply(own->finisher, alone);
    batch_settle(alone);
    for (size_t i = 0; i < alone->note_count; i++)
        backlog_note(own->backlog, &alone->notes[i]);
    *record = alone->records[0];
    return alone->count > 0;
}

static void choose_place(struct per_key_sink *own, int64_t now) {
    struct per_key_stage *stage = stage_of(&own->sink);
    const struct run *run = own->sink.run;
    if (own->backlog && backlog_is_spent(own->backlog, now)) {
        backlog_destroy(own->backlog);
        own->backlog = NULL;
    }
    /* Half is for the backlog. A map may double its slots after it was found to have room. */
    if (keyed_store_footprint(&own->store) > budget_left_of(run->budget, run->memory_share / 3))
        own->backlog = stage->how.update ? backlog_create(&own->store, &own->sink, step_alone, own)
                                         : backlog_create(&own->store, &own->sink,
                                                          backlog_keep_first, &stage->most);
}

static enum flow update(struct sink *sink, struct batch *batch) {
    struct per_key_sink *own = (struct per_key_sink *)sink;
    struct per_key_stage *stage = stage_of(sink);
    const struct prepared_batch *prepared = batch->handover;
    int64_t now = clock_now(sink->run->clock);
    choose_place(own, now);
    batch->handover = own->backlog ? NULL : prepared->work;
    if (own->backlog)
        return backlog_accept(own->backlog, batch, prepared->keys, prepared->hashes, NULL);
    void **states = ARENA_ARRAY(&batch->arena, void *, batch->count);
    keyed_store_states(&own->store, prepared->keys, prepared->hashes, batch->count, now, states);
    if (stage->how.update) {
        stage->how.update(sink->local, batch, states, prepared->work, &own->store.heap);
        return FLOW_CONTINUE;
    }
    bool *keep = ARENA_ARRAY(&batch->arena, bool, batch->count);
    for (size_t i = 0; i < batch->count; i++)
        keep[i] = backlog_keep_first(&stage->most, states[i], NULL, NULL);
    batch_keep(batch, keep);
    return FLOW_CONTINUE;
}

static enum flow settle(struct sink *sink, struct batch *batch) {
    struct backlog *backlog = ((struct per_key_sink *)sink)->backlog;
    return backlog ? backlog_settle(backlog, batch) : FLOW_CONTINUE;
}

static enum flow drain(struct sink *sink, struct batch *batch) {
    return backlog_drain(((struct per_key_sink *)sink)->backlog, batch);
}

static void release(struct sink *sink) {
    struct per_key_sink *own = (struct per_key_sink *)sink;
    backlog_destroy(own->backlog);
    keyed_store_release(&own->store);
    batch_release(&own->alone);
    if (own->finisher)
        closure_close(&stage_of(sink)->how.finish.closure, own->finisher);
}

static struct per_key_stage *append(struct pipeline *pipeline, struct per_key how, flags_t flags) {
    static const struct sink_type worker = {.accept = prepare};
    static const struct sink_type ordered = {.size = sizeof(struct per_key_sink),
                                             .begin = begin,
                                             .accept = update,
                                             .end = settle,
                                             .drain = drain,
                                             .release = release};
    static const struct stage_type type = {.kind = STAGE_SEQUENTIAL,
                                           .strategy =
                                               "hash in parallel, update each key's state in order",
                                           .spills = true,
                                           .worker = &worker,
                                           .ordered = &ordered};
    struct per_key_stage *stage =
        pipeline_append(pipeline, &type, sizeof *stage, flags, how.keys.closure);
    stage->base.keys = how.keys.keys;
    stage->how = how;
    return stage;
}

struct stage *per_key_stage(struct pipeline *pipeline, struct per_key how) {
    append(pipeline, how, 0);
    return map_stage(pipeline, how.finish);
}

struct stage *limit_by_stage(struct pipeline *pipeline, struct key_maker keys, uint64_t most,
                             int64_t span) {
    struct per_key how = {.keys = keys, .rules = {.size = sizeof(uint64_t), .span = span}};
    struct per_key_stage *stage = append(pipeline, how, CLEARS(SIZED));
    stage->most = most;
    return &stage->base.stage;
}
