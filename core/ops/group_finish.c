/* The second half of a grouping: the parts of each group meet, and become a row. */
#include "core/ops/grouper.h"
#include "core/store/stored.h"

enum { WORTH_A_THREAD = 4 << 10, KEYS_AT_ONCE = 512 };

struct group {
    struct grouper *grouper;
    size_t lane;
    void *local;
    bool more; /* `part` is the next one not yet used */
    struct item part;
    struct buffer key;
    struct buffer tally_key;
};

static void next_part(struct group *group) {
    group->more = sorter_walk(group->grouper->parts, group->lane, &group->part);
}

static bool owns_part(const struct group *group) {
    return group->more && sorter_walk_owns(group->grouper->parts, group->lane, group->part.key);
}

static bool part_has_key(const struct group *group, const struct buffer *key) {
    return group->more && slice_equal(group->part.key, buffer_slice(key));
}

static bool has_next_tally(const struct group *group) {
    return group->more && slice_starts(group->part.key, buffer_slice(&group->key));
}

bool group_tally_precedes(const struct group *group, struct slice rest) {
    return has_next_tally(group) &&
           slice_compare(slice_after(group->part.key, group->key.size), rest) < 0;
}

size_t group_next_piles(struct group *group, struct slice *rest, struct pile **piles,
                        struct arena *arena) {
    if (group->part.record.origin != PART_PILE || !has_next_tally(group))
        return 0;
    size_t count = 0;
    buffer_replace(&group->tally_key, group->part.key);
    for (*piles = NULL; part_has_key(group, &group->tally_key); next_part(group)) {
        struct pile pile;
        memcpy(&pile, record_extra(&group->part.record).bytes, sizeof pile);
        ARENA_PUSH(arena, *piles, count, pile);
    }
    *rest = slice_after(buffer_slice(&group->tally_key), group->key.size);
    return count;
}

bool group_next_tally(struct group *group, struct slice *rest, uint64_t *count) {
    if (!has_next_tally(group))
        return false;
    buffer_replace(&group->tally_key, group->part.key);
    for (*count = 0; part_has_key(group, &group->tally_key); next_part(group))
        *count += unpack_varint(&(struct unpacker){.rest = record_extra(&group->part.record)});
    *rest = slice_after(buffer_slice(&group->tally_key), group->key.size);
    return true;
}

bool group_wants(const struct group *group, struct slice order) {
    return sorter_admits(group->grouper->rows, group->lane, order);
}

void group_emit(struct group *group, struct slice order, const struct record *row) {
    sorter_add(group->grouper->rows, group->lane, &(struct item){order, 0, *row});
}

static struct arena *start_group(struct group *group, struct slice key) {
    struct batch *scratch = &group->grouper->lanes[group->lane].scratch;
    batch_reset(scratch);
    buffer_replace(&group->key, key);
    return &scratch->arena;
}

/* Emits what the mode calls for. */
static void end_group(struct group *group, void *state) {
    struct grouper *grouper = group->grouper;
    const struct grouping *grouping = &grouper->stage->grouping;
    struct batch *scratch = &grouper->lanes[group->lane].scratch;
    bool exports = grouper->stage->mode & GROUP_TO_STATES;
    if (exports) {
        grouping->pack(group->local, state, true, &scratch->bytes, &scratch->arena);
        grouper_add_part(grouper->rows, group->lane, PART_STATE, buffer_slice(&group->key),
                         &scratch->bytes);
    } else {
        grouping->finish(group->local, buffer_slice(&group->key), state, group, scratch);
    }
    struct slice rest;
    for (uint64_t count; group_next_tally(group, &rest, &count);) {
        if (!exports)
            continue;
        varint_append(&scratch->bytes, count);
        grouper_add_part(grouper->rows, group->lane, PART_TALLY, buffer_slice(&group->tally_key),
                         &scratch->bytes);
    }
}

/* A group belongs to the reducer that owns its key, wherever its tallies end. */
static void reduce_parts(struct group *group) {
    const struct grouper *grouper = group->grouper;
    const struct grouping *grouping = &grouper->stage->grouping;
    struct batch *scratch = &grouper->lanes[group->lane].scratch;
    do
        next_part(group);
    while (group->lane > 0 && owns_part(group) && group->part.record.origin != PART_STATE);
    if (!group->more && grouping->keyless)
        end_group(group, arena_zeroed(start_group(group, empty_slice), grouping->state_size));
    while (owns_part(group) && !batch_failed(scratch)) {
        void *state = arena_zeroed(start_group(group, group->part.key), grouping->state_size);
        for (; part_has_key(group, &group->key); next_part(group))
            grouping->combine(group->local, state, record_extra(&group->part.record),
                              &scratch->arena);
        end_group(group, state);
    }
}

/* Some states of a lane's own table, on their way to the shards. */
struct handover {
    const struct grouping *grouping;
    void *local;
    struct batch *scratch;
    void *states[KEYS_AT_ONCE];
};

static void combine_states(void *context, struct dealt_states dealt) {
    const struct handover *handover = context;
    struct batch *scratch = handover->scratch;
    for (size_t i = 0; i < dealt.count; i++) {
        scratch->bytes.size = 0;
        handover->grouping->pack(handover->local, handover->states[dealt.indexes[i]], false,
                                 &scratch->bytes, &scratch->arena);
        handover->grouping->combine(handover->local, dealt.states[i], buffer_slice(&scratch->bytes),
                                    &dealt.groups->heap);
    }
}

static void move_to_shards(void *shared, size_t lane) {
    struct grouper *grouper = shared;
    struct groups *own = &grouper->lanes[lane];
    const struct grouping *grouping = &grouper->stage->grouping;
    struct handover handover = {grouping, closure_open(&grouping->closure), &own->scratch};
    struct slice keys[KEYS_AT_ONCE];
    own->uses_shards = true;
    for (size_t cursor = 0, left = own->states.count; left > 0 && grouper_goes_on(grouper);
         batch_reset(&own->scratch)) {
        size_t count = size_min(left, KEYS_AT_ONCE);
        for (size_t i = 0; i < count; i++, left--) {
            handover.states[i] = hash_map_next(&own->states, &cursor);
            keys[i] = hash_map_key(&own->states, handover.states[i]);
        }
        groups_update(own, &own->scratch, keys, count, combine_states, &handover);
    }
    closure_close(&grouping->closure, handover.local);
    groups_release(own);
}

static void reduce_shards(struct group *group) {
    const struct grouper *grouper = group->grouper;
    const struct batch *scratch = &grouper->lanes[group->lane].scratch;
    for (size_t shard = group->lane; shard < grouper->locks.count; shard += grouper->reducers) {
        const struct hash_map *table = &grouper->shards[shard].states;
        size_t cursor = 0;
        for (void *state; !batch_failed(scratch) && grouper_goes_on(grouper) &&
                          (state = hash_map_next(table, &cursor));) {
            start_group(group, hash_map_key(table, state));
            end_group(group, state);
        }
    }
}

static void reduce(void *shared, size_t lane) {
    struct grouper *grouper = shared;
    const struct closure *closure = &grouper->stage->grouping.closure;
    struct group group = {grouper, lane, closure_open(closure)};
    if (grouper->in_tables)
        reduce_shards(&group);
    else
        reduce_parts(&group);
    buffer_release(&group.key);
    buffer_release(&group.tally_key);
    closure_close(closure, group.local);
}

static void move_share_to_parts(void *shared, size_t lane) {
    struct grouper *grouper = shared;
    for (size_t i = lane; i < grouper_table_count(grouper); i += pool_parallelism(grouper->pool)) {
        groups_move_to_parts(&grouper->lanes[i], lane);
        groups_lend_piles(&grouper->lanes[i], grouper, lane);
    }
}

static void release_share(void *shared, size_t lane) {
    struct grouper *grouper = shared;
    for (size_t i = lane; i < grouper_table_count(grouper); i += pool_parallelism(grouper->pool)) {
        groups_release(&grouper->lanes[i]);
        arena_release(&grouper->lanes[i].pile_heap);
    }
}

static void for_each_lane(struct grouper *grouper, size_t entries, void (*run)(void *, size_t)) {
    size_t lanes = pool_parallelism(grouper->pool);
    if (entries >= WORTH_A_THREAD)
        pool_for_each(grouper->pool, lanes, run, grouper);
    else
        for (size_t lane = 0; lane < lanes; lane++)
            run(grouper, lane);
}

struct spliterator *grouper_finish(void *shared) {
    struct grouper *grouper = shared;
    size_t lanes = pool_parallelism(grouper->pool);
    bool one_reducer = grouper->stage->mode & GROUP_FROM_STATES || grouper->stage->grouping.keyless;
    size_t entries = 0;
    grouper->in_tables = !one_reducer;
    for (const struct groups *lane = grouper->lanes;
         lane < grouper->lanes + grouper_table_count(grouper); lane++) {
        entries += lane->states.count + lane->tallies.count;
        grouper->in_tables &= !lane->packed && lane->tallies.count == 0;
    }
    for_each_lane(grouper, entries, grouper->in_tables ? move_to_shards : move_share_to_parts);
    if (!grouper->in_tables) {
        sorter_finish(grouper->parts);
        entries = sorter_count(grouper->parts);
    }
    grouper->reducers = one_reducer || entries < WORTH_A_THREAD ? 1 : lanes;
    if (!grouper->in_tables)
        sorter_divide(grouper->parts, grouper->reducers);
    pool_for_each(grouper->pool, grouper->reducers, reduce, grouper);
    for_each_lane(grouper, entries, release_share);
    sorter_destroy(grouper->parts);
    grouper->parts = NULL;
    for (size_t lane = 0; lane < lanes; lane++) {
        const struct batch *scratch = &grouper->lanes[lane].scratch;
        if (batch_failed(scratch))
            return note_source(&scratch->notes[scratch->note_count - 1]);
    }
    sorter_finish(grouper->rows);
    return sorter_source(grouper->rows, &grouper->stage->stage);
}
