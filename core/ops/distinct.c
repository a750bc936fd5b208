/* distinct, which streams.
 *
 * The workers share one table, in shards. Each entry holds the earliest sequence that has been seen
 * with its key, so a worker can drop at once every record that is not the earliest. What is left
 * may yet lose to an earlier batch that is still in the works. By the time a batch's turn comes
 * none is, and its chore has only to look at the entries again. */
#include <stdlib.h>

#include "core/base/hash_map.h"
#include "core/base/memory.h"
#include "core/ops/shards.h"
#include "core/ops/strategies.h"
#include "core/store/backlog.h"
#include "core/store/item.h"
#include "core/store/sorter.h"

struct shard {
    struct hash_map table; /* to the complement of the earliest sequence, so that zero is none */
    bool is_full;
    char apart[CACHE_LINE]; /* from the next one's cache line */
};

struct seen {
    struct shards locks;
    const struct budget *budget;
    size_t shard_memory;
    struct shard shards[MAX_SHARDS];
    struct backlog *backlog; /* once a key has found its shard full */
};

/* A record that the workers could not drop. */
struct candidate {
    atomic_uint_least64_t *entry; /* NULL if its shard was full */
    uint64_t claim;
};

struct candidates {
    struct candidate *each;
    struct slice *keys;
    uint64_t *hashes;
    bool overflow; /* one of them has no entry */
    struct admission admission;
};

static void *distinct_open(const struct stage *stage, struct run *run) {
    (void)stage;
    struct seen *seen = memory_zeroed(1, sizeof *seen);
    shards_init(&seen->locks, pool_parallelism(run->pool));
    /* Half is for the backlog. A table may double its slots after it was found to have room. */
    seen->shard_memory = run->memory_share / 3 / seen->locks.count;
    for (size_t i = 0; i < seen->locks.count; i++)
        hash_map_init(&seen->shards[i].table, sizeof(atomic_uint_least64_t));
    seen->budget = run->budget;

    return seen;
}

static void distinct_close(void *shared) {
    struct seen *seen = shared;
    for (size_t i = 0; i < seen->locks.count; i++)
        hash_map_release(&seen->shards[i].table);
    shards_release(&seen->locks);
    backlog_destroy(seen->backlog);
    free(seen);
}

/* What the workers find out about the records of a batch. */
struct claiming {
    struct seen *seen;
    struct batch *batch;
    bool ordered;
    bool *keep;
    void **entries;
};

static void claim_keys(void *context, size_t shard, struct key_list list) {
    const struct claiming claiming = *(struct claiming *)context;
    struct hash_map *table = &claiming.seen->shards[shard].table;
    void **found = ARENA_ARRAY(&claiming.batch->arena, void *, list.count);
    /* Once it has been full it stays so, or a key could be both here and on disk. */
    bool *is_full = &claiming.seen->shards[shard].is_full;
    *is_full |= hash_map_footprint(table) >=
                budget_left_of(claiming.seen->budget, claiming.seen->shard_memory);
    hash_map_look_up_each(table, list.keys, list.hashes, list.count, !*is_full, found);
    for (size_t at = 0; at < list.count; at++) {
        size_t i = list.indexes[at];
        atomic_uint_least64_t *entry = claiming.entries[i] = found[at];
        uint64_t earliest = entry ? atomic_load_explicit(entry, memory_order_relaxed) : 0;
        uint64_t claim = ~sequence_of(claiming.batch, i);
        claiming.keep[i] = claiming.ordered ? claim > earliest : earliest == 0;
        if (entry && claiming.keep[i])
            atomic_store_explicit(entry, claim, memory_order_relaxed);
    }
}

static enum flow drop_known_repeats(struct sink *sink, struct batch *batch) {
    struct slice *keys = key_each(sink, batch);
    struct key_list all = key_list_of(keys, batch->count, &batch->arena);
    struct claiming claiming = {sink->shared, batch, flags_have(sink->stage->incoming, ORDERED),
                                ARENA_ARRAY(&batch->arena, bool, batch->count),
                                ARENA_ARRAY(&batch->arena, void *, batch->count)};
    shards_visit(&claiming.seen->locks, all, &batch->arena, claim_keys, &claiming);

    struct candidates *left = batch->handover = ARENA_NEW(&batch->arena, struct candidates);
    struct candidate *each = ARENA_ARRAY(&batch->arena, struct candidate, batch->count);
    uint64_t *hashes = ARENA_ARRAY(&batch->arena, uint64_t, batch->count);
    *left = (struct candidates){each, keys, hashes};
    for (size_t i = 0, kept = 0; i < batch->count; kept += claiming.keep[i++]) {
        each[kept] = (struct candidate){claiming.entries[i], ~sequence_of(batch, i)};
        keys[kept] = keys[i];
        hashes[kept] = all.hashes[i];
        left->overflow |= !claiming.entries[i];
    }
    batch_keep(batch, claiming.keep);
    return FLOW_CONTINUE;
}

static bool is_earliest(const struct candidate *candidate) {
    return atomic_load_explicit(candidate->entry, memory_order_relaxed) == candidate->claim;
}

static enum flow distinct_drain(struct sink *sink, struct batch *batch) {
    return backlog_drain(((struct seen *)sink->shared)->backlog, batch);
}

static enum flow distinct_end(struct sink *sink, struct batch *batch) {
    struct backlog *backlog = ((struct seen *)sink->shared)->backlog;
    return backlog ? backlog_end(backlog, batch) : FLOW_CONTINUE;
}

static void add_to_backlog(struct sink *worker, struct batch *batch) {
    const struct candidates *left = batch->handover;
    size_t count = left->admission.count;
    enum backlog_verdict *verdicts = ARENA_ARRAY(&batch->arena, enum backlog_verdict, count);
    for (size_t i = 0; i < count; i++)
        verdicts[i] = !left->each[i].entry          ? BACKLOG_UNKNOWN
                      : is_earliest(&left->each[i]) ? BACKLOG_KEEP
                                                    : BACKLOG_DROP;
    backlog_add(left->admission, worker->lane, batch, left->keys, left->hashes, verdicts);
}

static void drop_late_repeats(struct sink *worker, struct batch *batch) {
    (void)worker;
    const struct candidates *left = batch->handover;
    bool *keep = ARENA_ARRAY(&batch->arena, bool, batch->count);
    for (size_t i = 0; i < batch->count; i++)
        keep[i] = is_earliest(&left->each[i]);
    batch_keep(batch, keep);
}

static enum flow choose_chore(struct sink *sink, struct batch *batch) {
    static const uint64_t one = 1;
    struct seen *seen = sink->shared;
    struct candidates *left = batch->handover;
    if (left->overflow && !seen->backlog)
        seen->backlog = backlog_create(sink, (struct state_rules){sizeof(uint64_t), NEVER},
                                       backlog_keep_first(&one));
    batch->chore = seen->backlog ? add_to_backlog : drop_late_repeats;
    return seen->backlog ? backlog_accept(seen->backlog, batch, &left->admission) : FLOW_CONTINUE;
}

struct adjacent_sink {
    struct sink sink;
    bool started;
    struct buffer previous;
};

static enum flow adjacent_accept(struct sink *sink, struct batch *batch) {
    struct adjacent_sink *adjacent = (struct adjacent_sink *)sink;
    if (batch->count == 0)
        return FLOW_CONTINUE;
    bool *keep = ARENA_ARRAY(&batch->arena, bool, batch->count);
    struct slice previous = buffer_slice(&adjacent->previous);
    for (size_t i = 0; i < batch->count; i++) {
        keep[i] = !slice_equal(record_text(&batch->records[i]), previous);
        previous = record_text(&batch->records[i]);
    }
    keep[0] |= !adjacent->started;
    adjacent->started = true;
    buffer_replace(&adjacent->previous, previous);
    batch_keep(batch, keep);
    return FLOW_CONTINUE;
}

static void adjacent_release(struct sink *sink) {
    buffer_release(&((struct adjacent_sink *)sink)->previous);
}

static const struct sink_type claiming_sink = {.accept = drop_known_repeats};
static const struct sink_type confirming_sink = {
    .accept = choose_chore, .end = distinct_end, .drain = distinct_drain};
static const struct sink_type adjacent_sink = {
    .size = sizeof(struct adjacent_sink), .accept = adjacent_accept, .release = adjacent_release};

#define HASHING_STRATEGY(description)                                                            \
    {                                                                                            \
        .kind = STAGE_LAZY, .strategy = (description), .spills = true, .worker = &claiming_sink, \
        .ordered = &confirming_sink, .open = distinct_open, .close = distinct_close              \
    }

const struct stage_type distinct_type =
    HASHING_STRATEGY("shared hash table, where the earliest record wins");
const struct stage_type distinct_unordered_type =
    HASHING_STRATEGY("shared hash table, where the first to arrive wins");
const struct stage_type distinct_adjacent_type = {.kind = STAGE_LAZY,
                                                  .strategy =
                                                      "compare neighbours, as the input is SORTED",
                                                  .ordered = &adjacent_sink};

struct stage *distinct_stage(struct pipeline *pipeline, struct key_maker key_maker) {
    flags_t flags = CLEARS(SIZED) | (key_maker.keys ? 0 : SETS(DISTINCT));
    struct keyed_stage *stage =
        pipeline_append(pipeline, &distinct_type, sizeof *stage, flags, key_maker.closure);
    stage->keys = key_maker.keys;
    return &stage->stage;
}
