/* limit by a key. The workers hash the keys, and the ordered step counts them. Once its table is
 * full, the records of the keys that it lacks go through a backlog, as those of `distinct` do. */
#include "core/base/hash.h"
#include "core/base/hash_map.h"
#include "core/ops/strategies.h"
#include "core/store/backlog.h"
#include "core/store/sorter.h"

struct limit_by_stage {
    struct keyed_stage base;
    uint64_t most;
};

struct hashed_keys {
    const struct slice *keys;
    uint64_t *hashes;
};

struct counting_sink {
    struct sink sink;
    struct hash_map counts;
    struct spill spill;
    struct backlog *backlog;
};

static enum flow hash_keys(struct sink *sink, struct batch *batch) {
    struct hashed_keys *hashed = batch->handover = ARENA_NEW(&batch->arena, struct hashed_keys);
    hashed->keys = key_each(sink, batch);
    hashed->hashes = ARENA_ARRAY(&batch->arena, uint64_t, batch->count);
    hash_each(hashed->keys, batch->count, hashed->hashes);
    return FLOW_CONTINUE;
}

static enum flow begin_counts(struct sink *sink, uint64_t size) {
    (void)size;
    hash_map_init(&((struct counting_sink *)sink)->counts, sizeof(uint64_t));
    spill_init(&((struct counting_sink *)sink)->spill, sink->run->spill_directory);
    return FLOW_CONTINUE;
}

static enum flow drain(struct sink *sink, struct batch *batch) {
    struct counting_sink *counting = (struct counting_sink *)sink;
    bool more = backlog_drain(counting->backlog, batch);
    spill_is_sound(&counting->spill, sink->stage, batch);
    return more ? FLOW_MORE : FLOW_CONTINUE;
}

static enum flow settle(struct sink *sink, struct batch *batch) {
    struct counting_sink *counting = (struct counting_sink *)sink;
    if (!counting->backlog)
        return FLOW_CONTINUE;
    backlog_settle(counting->backlog);
    return drain(sink, batch);
}

static enum flow count_keys(struct sink *sink, struct batch *batch) {
    struct counting_sink *counting = (struct counting_sink *)sink;
    uint64_t most = ((const struct limit_by_stage *)sink->stage)->most;
    const struct hashed_keys *hashed = batch->handover;
    if (!counting->backlog && hash_map_footprint(&counting->counts) > sink->run->memory_share / 3)
        counting->backlog =
            backlog_create(&counting->spill, sink->run->pool, sink->run->memory_share / 2, most);
    void **counts = ARENA_ARRAY(&batch->arena, void *, batch->count);
    bool *keep = arena_allocate(&batch->arena, batch->count);
    hash_map_look_up_each(&counting->counts, hashed->keys, hashed->hashes, batch->count,
                          !counting->backlog, counts);
    for (size_t i = 0; i < batch->count; i++)
        keep[i] = counts[i] && (*(uint64_t *)counts[i])++ < most;
    if (!counting->backlog) {
        batch_keep(batch, keep);
        return FLOW_CONTINUE;
    }
    bool failed = batch_failed(batch);
    struct backlog_entry *entries = ARENA_ARRAY(&batch->arena, struct backlog_entry, batch->count);
    for (size_t i = 0; i < batch->count; i++)
        entries[i] = (struct backlog_entry){!counts[i] ? BACKLOG_UNKNOWN
                                            : keep[i]  ? BACKLOG_NEW
                                                       : BACKLOG_REPEAT,
                                            hashed->keys[i], hashed->hashes[i]};
    backlog_take(counting->backlog, batch, entries);
    if (!spill_is_sound(&counting->spill, sink->stage, batch))
        return FLOW_STOP;
    return failed || batch->flush || backlog_is_due(counting->backlog) ? settle(sink, batch)
                                                                       : FLOW_CONTINUE;
}

static void release_counts(struct sink *sink) {
    struct counting_sink *counting = (struct counting_sink *)sink;
    hash_map_release(&counting->counts);
    if (counting->backlog)
        backlog_destroy(counting->backlog);
    spill_release(&counting->spill);
}

struct stage *limit_by_stage(struct pipeline *pipeline, struct key_maker key_maker, uint64_t most) {
    static const struct sink_type worker = {.accept = hash_keys};
    static const struct sink_type ordered = {
        sizeof(struct counting_sink), begin_counts, count_keys, .end = settle, .drain = drain,
        .release = release_counts};
    static const struct stage_type type = {
        STAGE_SEQUENTIAL, "hash in parallel, count each key in order", true, &worker, &ordered};
    struct limit_by_stage *stage =
        pipeline_append(pipeline, &type, sizeof *stage, CLEARS(SIZED), key_maker.closure);
    stage->base.keys = key_maker.keys;
    stage->most = most;
    return &stage->base.stage;
}
