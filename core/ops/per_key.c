/* The stages that take each key's records in order, with a state for that key. The workers make and
 * hash the keys. The states are in a keyed store for each shard, which the batches take in turn.
 * Past its memory, all the records go through a backlog, where each is prepared again, alone, when
 * its state is at hand. */
#include <stdlib.h>

#include "core/ops/strategies.h"
#include "core/ops/turns.h"
#include "core/store/backlog.h"

struct per_key_stage {
    struct keyed_stage base;
    struct per_key how; /* with no `update`, the first `most` of each key pass */
    uint64_t most;
};

struct states {
    struct turns turns;
    atomic_size_t footprint; /* of all the stores */
    struct backlog *backlog;
    struct {
        struct keyed_store store;
        char apart[CACHE_LINE]; /* from the next one's cache line */
    } shards[MAX_SHARDS];
};

/* A batch on its way through the stage. */
struct passage {
    struct key_list keys;
    const struct dealt_keys *dealt;
    void *work; /* from `prepare`, or else whether each record passes */

    /* From the ordered step. */
    int64_t now;
    struct booking booking;
    struct admission admission;
};

static const struct per_key_stage *stage_of(const struct sink *sink) {
    return (const struct per_key_stage *)sink->stage;
}

static void *open_states(const struct stage *stage, struct run *run) {
    /* Two keys that share a shard wait for each other, so even two threads gain from many. */
    enum { FEWEST_SHARDS = 16 };
    size_t threads = pool_parallelism(run->pool);
    struct states *states = memory_zeroed(1, sizeof *states);
    turns_init(&states->turns, threads > 1 ? size_max(shards_needed(threads), FEWEST_SHARDS) : 1);
    for (size_t i = 0; i < states->turns.count; i++)
        keyed_store_init(&states->shards[i].store, ((const struct per_key_stage *)stage)->how.rules,
                         NULL);
    return states;
}

static void close_states(void *shared) {
    struct states *states = shared;
    backlog_destroy(states->backlog);
    for (size_t i = 0; i < states->turns.count; i++)
        keyed_store_release(&states->shards[i].store);
    turns_release(&states->turns);
    free(states);
}

static enum flow prepare(struct sink *sink, struct batch *batch) {
    const struct per_key *how = &stage_of(sink)->how;
    const struct states *states = sink->shared;
    const struct slice *keys = key_each(sink, batch);
    struct passage *passage = batch->handover = ARENA_NEW(&batch->arena, struct passage);
    passage->work = how->prepare ? how->prepare(sink_local(sink), batch)
                                 : ARENA_ARRAY(&batch->arena, bool, batch->count);
    batch_settle(batch);
    passage->keys = key_list_of(keys, batch->count, &batch->arena);
    passage->dealt = shards_deal(states->turns.count, passage->keys, &batch->arena);
    return FLOW_CONTINUE;
}

/* In memory. */

static void pass_first(uint64_t most, struct keyed_states some, bool *passes) {
    for (size_t i = 0; i < some.count; i++) {
        uint64_t *passed = some.states[i];
        *passed += passes[some.indexes[i]] = *passed < most;
    }
}

static void update_shard(struct sink *worker, struct batch *batch, size_t shard) {
    const struct passage *passage = batch->handover;
    const struct per_key_stage *stage = stage_of(worker);
    struct states *all = worker->shared;
    struct keyed_store *store = &all->shards[shard].store;
    struct key_list list = dealt_to(passage->dealt, shard);
    size_t footprint = keyed_store_footprint(store);
    void **states = ARENA_ARRAY(&batch->arena, void *, list.count);
    store->local = sink_local(worker);
    keyed_store_states(store, list.keys, list.hashes, list.count, passage->now, states);
    struct keyed_states some = {list.count, list.indexes, states, &store->heap};
    if (stage->how.update)
        stage->how.update(store->local, batch, some, passage->work);
    else
        pass_first(stage->most, some, passage->work);
    batch_settle(batch);
    if (keyed_store_footprint(store) != footprint)
        all->footprint += keyed_store_footprint(store) - footprint;
}

static void update_shards(struct sink *worker, struct batch *batch) {
    struct passage *passage = batch->handover;
    for (size_t shard; turns_next(&passage->booking, &shard);)
        update_shard(worker, batch, shard);
    batch->handover = passage->work;
    if (!stage_of(worker)->how.update)
        batch_keep(batch, passage->work);
}

/* Past memory. */

struct stepper {
    const struct per_key *how;
    void *updater, *finisher; /* their locals */
};

static void *open_stepper(void *code) {
    const struct per_key *how = code;
    struct stepper *stepper = memory_allocate(sizeof *stepper);
    *stepper =
        (struct stepper){how, closure_open(&how->keys.closure), closure_open(&how->finish.closure)};
    return stepper;
}

static void close_stepper(void *local) {
    struct stepper *stepper = local;
    closure_close(&stepper->how->keys.closure, stepper->updater);
    closure_close(&stepper->how->finish.closure, stepper->finisher);
    free(stepper);
}

static void step_alone(void *local, void *state, struct batch *alone, struct arena *heap) {
    const struct stepper *stepper = local;
    void *work = stepper->how->prepare(stepper->updater, alone);
    alone->note_count = alone->settled = 0; /* the workers have raised them */
    stepper->how->update(stepper->updater, alone,
                         (struct keyed_states){1, &(uint32_t){0}, &state, heap}, work);
    batch_settle(alone);
    alone->handover = work;
    stepper->how->finish.apply(stepper->finisher, alone);
    batch_settle(alone);
}

static void add_to_backlog(struct sink *worker, struct batch *batch) {
    const struct passage *passage = batch->handover;
    backlog_add(passage->admission, worker->lane, batch, passage->keys.keys, passage->keys.hashes,
                NULL);
    batch->handover = NULL;
}

static void start_backlog(struct sink *sink) {
    const struct per_key_stage *stage = stage_of(sink);
    struct states *states = sink->shared;
    struct backlog_step step = {{(void *)&stage->how, open_stepper, close_stepper}, step_alone};
    turns_await_all(&states->turns);
    states->backlog = backlog_create(sink, stage->how.rules,
                                     stage->how.update ? step : backlog_keep_first(&stage->most));
    for (size_t i = 0; i < states->turns.count; i++) {
        states->shards[i].store.local = sink_local(sink);
        backlog_adopt(states->backlog, &states->shards[i].store);
    }
    states->footprint = 0;
}

/* The ordered step. */

static enum flow book(struct sink *sink, struct batch *batch) {
    struct states *states = sink->shared;
    struct passage *passage = batch->handover;
    passage->now = clock_now(sink->run->clock);
    if (states->backlog && backlog_is_spent(states->backlog, passage->now)) {
        backlog_destroy(states->backlog);
        states->backlog = NULL;
    }
    /* Half is for the backlog. A map may double its slots after it was found to have room. */
    if (states->footprint > budget_left_of(sink->run->budget, sink->run->memory_share / 3))
        start_backlog(sink);
    batch->chore = states->backlog ? add_to_backlog : update_shards;
    if (states->backlog)
        return backlog_accept(states->backlog, batch, &passage->admission);
    turns_book(&states->turns, passage->dealt->shards, &passage->booking);
    return FLOW_CONTINUE;
}

static enum flow end(struct sink *sink, struct batch *batch) {
    struct backlog *backlog = ((struct states *)sink->shared)->backlog;
    return backlog ? backlog_end(backlog, batch) : FLOW_CONTINUE;
}

static enum flow drain(struct sink *sink, struct batch *batch) {
    return backlog_drain(((struct states *)sink->shared)->backlog, batch);
}

static struct per_key_stage *append(struct pipeline *pipeline, struct per_key how, flags_t flags) {
    static const struct sink_type worker = {.accept = prepare};
    static const struct sink_type ordered = {.accept = book, .end = end, .drain = drain};
    static const struct stage_type type = {.kind = STAGE_SEQUENTIAL,
                                           .strategy =
                                               "hash in parallel, update each key's state in order",
                                           .spills = true,
                                           .worker = &worker,
                                           .ordered = &ordered,
                                           .open = open_states,
                                           .close = close_states};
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
