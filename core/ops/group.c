#include "core/ops/group.h"

#include <stdlib.h>

#include "core/base/hash.h"
#include "core/base/memory.h"
#include "core/base/table.h"
#include "core/ops/sorter.h"
#include "core/ops/strategies.h"
#include "core/stream/stored.h"

enum { CACHE_LINE = 64, WORTH_A_THREAD = 4 << 10 };

/* The origin of a part says which it is. */
enum part_kind { PART_STATE, PART_TALLY };

struct group_stage {
    struct stage stage;
    struct grouping grouping;
    enum group_mode mode;
};

struct groups {
    struct table states;
    struct table tallies;
    struct arena heap;
    struct batch scratch; /* for reducing */
    char apart[CACHE_LINE];
};

struct grouper {
    const struct group_stage *stage;
    struct pool *pool;
    size_t lane_memory;
    struct groups *lanes;
    struct spill spill;
    struct sorter *parts;
    struct sorter *rows;
    size_t reducers; /* how many lanes share the parts out */
};

struct group {
    struct grouper *grouper;
    size_t lane;
    size_t next, end; /* its share of the parts, if there are several reducers */
    bool more;        /* `part` is the next one not yet used */
    struct item part;
    struct buffer key;
    struct buffer tally_key;
};

static void **look_up(struct table *table, struct batch *batch, const struct slice *keys,
                      size_t count) {
    uint64_t *hashes = ARENA_ARRAY(&batch->arena, uint64_t, count);
    void **values = ARENA_ARRAY(&batch->arena, void *, count);
    hash_each(keys, count, hashes);
    table_look_up_each(table, keys, hashes, count, true, values);
    return values;
}

void **groups_states(struct groups *groups, struct batch *batch, const struct slice *keys,
                     size_t count) {
    return look_up(&groups->states, batch, keys, count);
}

void groups_tally(struct groups *groups, struct batch *batch, const struct slice *keys,
                  size_t count) {
    void **counts = look_up(&groups->tallies, batch, keys, count);
    for (size_t i = 0; i < count; i++)
        ++*(uint64_t *)counts[i];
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
    /* Half is for the tables, which may double their slots once after they were found to fit. */
    grouper->lane_memory = run->memory_share / 3 / lanes;
    grouper->lanes = memory_zeroed(lanes, sizeof *grouper->lanes);
    for (size_t i = 0; i < lanes; i++) {
        table_init(&grouper->lanes[i].states, stage->grouping.state_size);
        table_init(&grouper->lanes[i].tallies, sizeof(uint64_t));
    }
    spill_init(&grouper->spill, run->spill_directory);
    struct sorter_options options = {run->pool,       lanes,       run->memory_share / 2,
                                     &grouper->spill, ALL_RECORDS, false};
    grouper->parts = sorter_create(options);

    if (stage->mode != GROUP_TO_STATES)
        options.limit = size_min(stage->grouping.limit, base->demand);
    grouper->rows = sorter_create(options);
    return grouper;
}

static void release_groups(struct groups *groups) {
    table_release(&groups->states);
    table_release(&groups->tallies);
    arena_release(&groups->heap);
}

static void group_close(void *shared) {
    struct grouper *grouper = shared;
    for (size_t i = 0; i < pool_parallelism(grouper->pool); i++) {
        release_groups(&grouper->lanes[i]);
        batch_release(&grouper->lanes[i].scratch);
    }
    if (grouper->parts)
        sorter_destroy(grouper->parts);
    sorter_destroy(grouper->rows);
    spill_release(&grouper->spill);

    free(grouper->lanes);
    free(grouper);
}

static void add_part(struct sorter *sorter, size_t lane, enum part_kind kind, struct slice key,
                     struct buffer *packed) {
    struct item item = {key, 0, record_of(key, kind)};
    record_set_extra(&item.record, buffer_slice(packed));
    sorter_add(sorter, lane, &item);
    packed->size = 0;
}

static void pack_lane(void *shared, size_t lane) {
    struct grouper *grouper = shared;
    const struct grouping *grouping = &grouper->stage->grouping;
    struct groups *groups = &grouper->lanes[lane];
    void *local = closure_open(&grouping->closure);
    struct buffer packed = {0};
    struct arena scratch = {0};
    size_t cursor = 0;
    for (void *state; (state = table_next(&groups->states, &cursor));) {
        arena_reset(&scratch);
        grouping->pack(local, state, false, &packed, &scratch);
        add_part(grouper->parts, lane, PART_STATE, table_key(&groups->states, state), &packed);
    }
    cursor = 0;
    for (const uint64_t *count; (count = table_next(&groups->tallies, &cursor));) {
        varint_append(&packed, *count);
        add_part(grouper->parts, lane, PART_TALLY, table_key(&groups->tallies, count), &packed);
    }
    buffer_release(&packed);
    arena_release(&scratch);
    closure_close(&grouping->closure, local);
    release_groups(groups);
}

static enum flow group_accept(struct sink *sink, struct batch *batch) {
    struct grouper *grouper = sink->shared;
    struct groups *groups = &grouper->lanes[sink->lane];
    if (grouper->stage->mode == GROUP_FROM_STATES) {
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
    size_t held = table_footprint(&groups->states) + table_footprint(&groups->tallies) +
                  groups->heap.footprint;
    if (held > grouper->lane_memory)
        pack_lane(grouper, sink->lane);
    spill_is_sound(&grouper->spill, sink->stage, batch);
    return FLOW_CONTINUE;
}

static void next_part(struct group *group) {
    const struct grouper *grouper = group->grouper;
    group->more = grouper->reducers == 1 ? sorter_next(grouper->parts, &group->part)
                                         : group->next < group->end;
    if (group->more && grouper->reducers > 1)
        sorter_item_at(grouper->parts, group->next++, &group->part);
}

static void remember_key(struct buffer *copy, const struct group *group) {
    copy->size = 0;
    buffer_append_padded(copy, group->part.key);
}

static bool part_has_key(const struct group *group, const struct buffer *key) {
    return group->more && slice_equal(group->part.key, buffer_slice(key));
}

bool group_next_tally(struct group *group, struct slice *rest, uint64_t *count) {
    if (!group->more || !slice_starts(group->part.key, buffer_slice(&group->key)))
        return false;
    remember_key(&group->tally_key, group);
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

/* Combines the parts that have the key in `group`, and emits what the mode calls for. */
static void reduce_group(struct group *group, void *local) {
    struct grouper *grouper = group->grouper;
    const struct grouping *grouping = &grouper->stage->grouping;
    struct batch *scratch = &grouper->lanes[group->lane].scratch;
    bool exports = grouper->stage->mode == GROUP_TO_STATES;
    batch_reset(scratch);
    void *state = arena_zeroed(&scratch->arena, grouping->state_size);
    for (; part_has_key(group, &group->key); next_part(group))
        grouping->combine(local, state, record_extra(&group->part.record), &scratch->arena);
    if (exports) {
        grouping->pack(local, state, true, &scratch->bytes, &scratch->arena);
        add_part(grouper->rows, group->lane, PART_STATE, buffer_slice(&group->key),
                 &scratch->bytes);
    } else {
        grouping->finish(local, buffer_slice(&group->key), state, group, scratch);
    }
    struct slice rest;
    for (uint64_t count; group_next_tally(group, &rest, &count);) {
        if (!exports)
            continue;
        varint_append(&scratch->bytes, count);
        add_part(grouper->rows, group->lane, PART_TALLY, buffer_slice(&group->tally_key),
                 &scratch->bytes);
    }
}

/* Where a reducer's share begins: at the first group from its even share on. */
static size_t start_of_share(const struct grouper *grouper, size_t lane) {
    size_t count = sorter_count_in_memory(grouper->parts);
    size_t index = count * lane / grouper->reducers;
    for (struct item before, part; index > 0 && index < count; index++) {
        sorter_item_at(grouper->parts, index - 1, &before);
        sorter_item_at(grouper->parts, index, &part);
        if (part.record.origin == PART_STATE && !slice_equal(before.key, part.key))
            break;
    }
    return index;
}

static void reduce(void *shared, size_t lane) {
    struct grouper *grouper = shared;
    const struct grouping *grouping = &grouper->stage->grouping;
    void *local = closure_open(&grouping->closure);
    struct group group = {grouper, lane, start_of_share(grouper, lane),
                          start_of_share(grouper, lane + 1)};
    next_part(&group);
    if (!group.more && grouping->keyless)
        reduce_group(&group, local);
    while (group.more && !batch_failed(&grouper->lanes[lane].scratch)) {
        remember_key(&group.key, &group);
        reduce_group(&group, local);
    }
    buffer_release(&group.key);
    buffer_release(&group.tally_key);
    closure_close(&grouping->closure, local);
}

static struct spliterator *group_finish(void *shared) {
    struct grouper *grouper = shared;
    size_t lanes = pool_parallelism(grouper->pool);
    if (grouper->lanes[0].states.count + grouper->lanes[0].tallies.count >= WORTH_A_THREAD)
        pool_for_each(grouper->pool, lanes, pack_lane, grouper);
    else
        for (size_t lane = 0; lane < lanes; lane++)
            pack_lane(grouper, lane);
    sorter_finish(grouper->parts);
    bool shares_out = grouper->stage->mode != GROUP_FROM_STATES &&
                      !grouper->stage->grouping.keyless &&
                      sorter_count_in_memory(grouper->parts) >= WORTH_A_THREAD;
    grouper->reducers = shares_out ? lanes : 1;
    pool_for_each(grouper->pool, grouper->reducers, reduce, grouper);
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

struct stage *group_stage(struct pipeline *pipeline, struct grouping grouping,
                          enum group_mode mode) {
    static const struct sink_type worker = {.accept = group_accept};
    static const struct stage_type type = {.kind = STAGE_BARRIER,
                                           .strategy =
                                               "a hash table for each worker, combined at the end",
                                           .spills = true,
                                           .worker = &worker,
                                           .open = group_open,
                                           .finish = group_finish,
                                           .close = group_close};
    struct group_stage *stage = pipeline_append(pipeline, &type, sizeof *stage,
                                                CLEARS_CONTENT | SETS(ORDERED), grouping.closure);
    stage->grouping = grouping;
    stage->mode = mode;
    return &stage->stage;
}
