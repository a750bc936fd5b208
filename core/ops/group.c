/* The first half of a grouping: folding records into tables. */
#include "core/ops/grouper.h"

#include <stdlib.h>

#include "core/base/hash.h"
#include "core/base/memory.h"

/* A worker turns to the shards at the first of these, or at the second if it is out of memory. */
enum { MANY_KEYS = 16 << 10, SEVERAL_KEYS = 256 };

enum { FEW_TALLIES = 8 << 10, PILED_BYTES_FOR_A_TALLY = 1 << 10 };

static void **look_up_keys(struct hash_map *table, struct key_list list, struct arena *arena) {
    void **values = ARENA_ARRAY(arena, void *, list.count);
    hash_map_look_up_each(table, list.keys, list.hashes, list.count, true, values);
    return values;
}

static void **look_up(struct hash_map *table, struct batch *batch, const struct slice *keys,
                      size_t count) {
    return look_up_keys(table, key_list_of(keys, count, &batch->arena), &batch->arena);
}

void **groups_states(struct groups *groups, struct batch *batch, const struct slice *keys,
                     size_t count) {
    return look_up(&groups->states, batch, keys, count);
}

void **groups_tallies(struct groups *groups, struct batch *batch, const struct slice *keys,
                      size_t count) {
    return look_up(&groups->tallies, batch, keys, count);
}

void *groups_state(struct groups *groups, struct slice key, uint64_t hash) {
    return hash_map_intern(&groups->states, key, hash);
}

uint64_t *groups_tally_of(struct groups *groups, struct slice key) {
    uint64_t hash = 0;
    hash_each(&key, 1, &hash);
    return hash_map_intern(&groups->tallies, key, hash);
}

bool groups_are_many(const struct groups *groups) {
    return groups->uses_shards;
}

struct arena *groups_heap(struct groups *groups) {
    return &groups->heap;
}

static void *group_open(const struct stage *base, struct run *run) {
    const struct group_stage *stage = (const struct group_stage *)base;
    size_t lanes = pool_parallelism(run->pool);
    struct grouper *grouper = memory_zeroed(1, sizeof *grouper);
    grouper->stage = stage;
    grouper->pool = run->pool;
    /* Half is for the tables. They may double their slots after they were found to fit, so they
     * count as full at a third. */
    grouper->lane_memory = run->memory_share / 3 / lanes;
    shards_init(&grouper->locks, lanes);
    grouper->lanes = memory_zeroed(grouper_table_count(grouper), sizeof *grouper->lanes);
    grouper->shards = grouper->lanes + lanes;
    for (size_t i = 0; i < grouper_table_count(grouper); i++) {
        grouper->lanes[i].grouper = grouper;
        pthread_mutex_init(&grouper->lanes[i].lock, NULL);
        hash_map_init(&grouper->lanes[i].states, stage->grouping.state_size);
        hash_map_init(&grouper->lanes[i].tallies, sizeof(uint64_t));
    }
    spill_init(&grouper->spill, run->budget);
    struct sorter_options options = {run->pool,       lanes,       run->memory_share / 2,
                                     &grouper->spill, ALL_RECORDS, false};
    options.is_walked = true;
    grouper->parts = sorter_create(options);
    options.is_walked = false;
    if (!(stage->mode & GROUP_TO_STATES))
        options.limit = size_min(stage->grouping.limit, base->demand);
    grouper->rows = sorter_create(options);
    return grouper;
}

void groups_release(struct groups *groups) {
    hash_map_release(&groups->states);
    hash_map_release(&groups->tallies);
    arena_release(&groups->heap);
}

static void group_close(void *shared) {
    struct grouper *grouper = shared;
    shards_release(&grouper->locks);
    for (size_t i = 0; i < grouper_table_count(grouper); i++) {
        groups_release(&grouper->lanes[i]);
        arena_release(&grouper->lanes[i].pile_heap);
        batch_release(&grouper->lanes[i].scratch);
        pthread_mutex_destroy(&grouper->lanes[i].lock);
    }
    if (grouper->parts)
        sorter_destroy(grouper->parts);
    sorter_destroy(grouper->rows);
    spill_release(&grouper->spill);

    free(grouper->lanes);
    free(grouper);
}

void grouper_add_part(struct sorter *sorter, size_t lane, enum part_kind kind, struct slice key,
                      struct buffer *packed) {
    struct item item = {key, 0, record_of(key, kind)};
    record_set_extra(&item.record, buffer_slice(packed));
    sorter_add(sorter, lane, &item);
    packed->size = 0;
}

/* Adds the groups to the grouper's parts, in one of its lanes, and leaves them as they are. */
static void pack_groups(const struct groups *groups, struct grouper *grouper, size_t lane) {
    const struct grouping *grouping = &grouper->stage->grouping;
    void *local = closure_open(&grouping->closure);
    struct buffer packed = {0};
    struct arena scratch = {0};
    size_t cursor = 0;
    for (void *state;
         grouper_goes_on(grouper) && (state = hash_map_next(&groups->states, &cursor));) {
        arena_reset(&scratch);
        grouping->pack(local, state, false, &packed, &scratch);
        grouper_add_part(grouper->parts, lane, PART_STATE, hash_map_key(&groups->states, state),
                         &packed);
    }
    cursor = 0;
    for (const uint64_t *count;
         grouper_goes_on(grouper) && (count = hash_map_next(&groups->tallies, &cursor));) {
        varint_append(&packed, *count);
        grouper_add_part(grouper->parts, lane, PART_TALLY, hash_map_key(&groups->tallies, count),
                         &packed);
    }
    buffer_release(&packed);
    arena_release(&scratch);
    closure_close(&grouping->closure, local);
}

void groups_move_to_parts(struct groups *groups, size_t lane) {
    pack_groups(groups, groups->grouper, lane);
    groups_release(groups);
    groups->packed = true;
}

/* For the tables. The piles take up to half of it away. */
static size_t lane_memory(const struct grouper *grouper) {
    size_t memory = budget_left_of(grouper->spill.budget, grouper->lane_memory);
    return memory - size_min(grouper->piled / pool_parallelism(grouper->pool), memory / 2);
}

/* The tallies keep growing at a fraction of the piles' pace. So where values do repeat, they catch
 * up, and the piles stop. */
bool groups_favour_piles(struct groups *groups) {
    struct grouper *grouper = groups->grouper;
    size_t lanes = pool_parallelism(grouper->pool);
    size_t own = groups->pile_heap.footprint;
    if (own != groups->piled)
        grouper->piled += own - groups->piled;
    groups->piled = own;
    size_t few = FEW_TALLIES / (groups < grouper->shards ? 1 : grouper->locks.count);
    return grouper->stage->mode == GROUP_WHOLE &&
           groups->tallies.count > few + own / PILED_BYTES_FOR_A_TALLY &&
           grouper->piled < lane_memory(grouper) * lanes / 2;
}

struct pile *groups_new_pile(struct groups *groups, struct slice key) {
    struct keyed_pile *added = ARENA_ARRAY(&groups->pile_heap, struct keyed_pile, 1);
    *added = (struct keyed_pile){
        {&groups->pile_heap}, arena_copy(&groups->pile_heap, key), groups->piles};
    groups->piles = added;
    return &added->pile;
}

void groups_lend_piles(const struct groups *groups, struct grouper *grouper, size_t lane) {
    struct buffer packed = {0};
    for (const struct keyed_pile *each = groups->piles; each && grouper_goes_on(grouper);
         each = each->older) {
        buffer_write(&packed, &each->pile, sizeof each->pile);
        grouper_add_part(grouper->parts, lane, PART_PILE, each->key, &packed);
    }
    buffer_release(&packed);
}

static size_t footprint_of(const struct groups *groups) {
    return hash_map_footprint(&groups->states) + hash_map_footprint(&groups->tallies) +
           groups->heap.footprint;
}

struct updating {
    struct groups *own;
    struct arena *arena;
    void (*update)(void *context, struct dealt_states dealt);
    void *context;
    struct groups full; /* taken from a shard, to be packed once that is unlocked */
};

static void update_states(const struct updating *updating, struct groups *groups,
                          struct key_list list) {
    updating->update(updating->context,
                     (struct dealt_states){groups, list.count, list.indexes,
                                           look_up_keys(&groups->states, list, updating->arena)});
}

static void take_tables(struct groups *to, struct groups *from) {
    *to = (struct groups){from->grouper, .states = from->states, .tallies = from->tallies,
                          .heap = from->heap};
    hash_map_init_like(&from->states, &to->states);
    hash_map_init_like(&from->tallies, &to->tallies);
    from->heap = (struct arena){0};
    from->packed = true;
}

/* A lane that uses the shards gives them three quarters of its memory. Once they spill, that also
 * has to do for a table which each lane has taken. */
static size_t shard_memory(const struct groups *shard) {
    const struct grouper *grouper = shard->grouper;
    size_t lanes = pool_parallelism(grouper->pool);
    return lane_memory(grouper) / 4 * 3 * lanes /
           (grouper->locks.count + (shard->packed ? lanes : 0));
}

static void update_shard(void *context, size_t shard, struct key_list list) {
    struct updating *updating = context;
    struct grouper *grouper = updating->own->grouper;
    struct groups *groups = &grouper->shards[shard];
    update_states(updating, groups, list);
    if (grouper->in_tables || footprint_of(groups) <= shard_memory(groups))
        return;
    if (!updating->full.grouper)
        take_tables(&updating->full, groups);
    else if (footprint_of(groups) > 2 * shard_memory(groups))
        groups_move_to_parts(groups, (size_t)(updating->own - grouper->lanes));
}

void groups_update(struct groups *groups, struct batch *batch, const struct slice *keys,
                   size_t count, void (*update)(void *context, struct dealt_states dealt),
                   void *context) {
    struct updating updating = {groups, &batch->arena, update, context};
    struct key_list all = key_list_of(keys, count, &batch->arena);
    if (groups->uses_shards) {
        shards_visit(&groups->grouper->locks, all, &batch->arena, update_shard, &updating);
        if (updating.full.grouper)
            groups_move_to_parts(&updating.full, (size_t)(groups - groups->grouper->lanes));
        return;
    }
    update_states(&updating, groups, all);
    bool is_full = footprint_of(groups) > lane_memory(groups->grouper);
    groups->uses_shards = groups->states.count >= (is_full ? SEVERAL_KEYS : MANY_KEYS);
}

static uint64_t group_version(void *shared) {
    return ((struct grouper *)shared)->version;
}

static bool group_snapshot(void *shared, void *copy) {
    struct grouper *grouper = shared;
    bool is_whole = !(grouper->stage->mode & GROUP_FROM_STATES);
    size_t lanes = pool_parallelism(grouper->pool);
    for (size_t i = 0; is_whole && i < grouper_table_count(grouper); i++) {
        struct groups *groups = &grouper->lanes[i];
        pthread_mutex_t *lock = i < lanes ? &groups->lock : &grouper->locks.locks[i - lanes].mutex;
        pthread_mutex_lock(lock);
        is_whole = !groups->packed;
        if (is_whole) {
            pack_groups(groups, copy, 0);
            groups_lend_piles(groups, copy, 0);
        }
        pthread_mutex_unlock(lock);
    }
    ((struct grouper *)copy)->lanes[0].packed = true;
    return is_whole;
}

static enum flow group_accept(struct sink *sink, struct batch *batch) {
    struct grouper *grouper = sink->shared;
    struct groups *groups = &grouper->lanes[sink->lane];
    bool has_records = batch->count > 0;
    pthread_mutex_lock(&groups->lock);
    if (grouper->stage->mode & GROUP_FROM_STATES) {
        for (size_t i = 0; i < batch->count; i++) {
            const struct record *part = &batch->records[i];
            sorter_add(grouper->parts, sink->lane,
                       &(struct item){record_text(part), sequence_of(batch, i), *part});
        }
    } else {
        grouper->stage->grouping.fold(sink_local(sink), batch, groups);
        batch_settle(batch);
    }
    batch_keep_range(batch, 0, 0);
    if (footprint_of(groups) > lane_memory(grouper) / (groups->uses_shards ? 4 : 1))
        groups_move_to_parts(groups, sink->lane);
    pthread_mutex_unlock(&groups->lock);
    grouper->version += has_records;

    spill_is_sound(&grouper->spill, sink->stage, batch);
    return FLOW_CONTINUE;
}

struct stage *group_stage(struct pipeline *pipeline, struct grouping grouping,
                          enum group_mode mode) {
    static const struct sink_type worker = {.accept = group_accept};
    static const struct stage_type type = {
        .kind = STAGE_BARRIER,
        .strategy = "a hash table for each worker; shared ones for many keys",
        .spills = true,
        .worker = &worker,
        .open = group_open,
        .finish = grouper_finish,
        .close = group_close,
        .version = group_version,
        .snapshot = group_snapshot};
    struct group_stage *stage = pipeline_append(pipeline, &type, sizeof *stage,
                                                CLEARS_CONTENT | SETS(ORDERED), grouping.closure);
    stage->grouping = grouping;
    stage->mode = mode;
    return &stage->stage;
}
