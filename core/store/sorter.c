/* The sorter has three phases.
 *
 * Adding. Each lane packs items into a buffer of its own, so lanes share no lock. A lane that is
 * past its part of the memory sorts what it holds, and writes that to the spill file as a run. If
 * only the first few items are wanted, it prunes itself instead, and then refuses what is above its
 * last.
 *
 * Finishing. If no run was written, all the lanes' items are sorted where they lie, by the pool.
 * Otherwise what is left becomes runs too, and runs are merged until few enough remain.
 *
 * Giving back. The order is cut into stretches at keys, so that threads can walk or merge one each.
 * If one thread has to walk it all, the others merge for it.
 */
#include "core/store/sorter.h"

#include <stdlib.h>

#include "core/base/memory.h"
#include "core/base/short_key.h"
#include "core/store/item_sort.h"
#include "core/store/spilled.h"

enum { SMALLEST_LANE_MEMORY = 4 << 10, PRUNING_SLACK = 1 << 10 };

struct sorter_lane {
    struct spine items;
    size_t size;          /* of the packed items */
    struct buffer common; /* the start that all keys so far have in common */
    bool has_common;
    struct buffer ceiling;  /* the key of the last item within the limit */
    uint64_t above_ceiling; /* no key with this prefix or a higher is within it; zero for none */
    struct spilled spilled;
    char apart[CACHE_LINE]; /* from the next lane's, which another thread writes */
};

struct sorted_refs {
    struct item_ref *refs;
    size_t count;
    size_t allocated;
};

struct walk {
    size_t next;         /* among the refs, */
    struct merge *merge; /* or else in the runs */
    struct slice first_key;
    bool is_empty; /* as there were too few keys to go round */
    char apart[CACHE_LINE];
};

struct sorter {
    struct sorter_options options;
    size_t lane_memory;
    struct sorter_lane *lanes;

    /* Once finished, the items are all in the first lane: in memory and sorted, or spilled. */
    struct sorted_refs sorted;
    struct walk *walks;
    size_t walk_count;
    struct lone_walk *lone_walk; /* in place of a single one of those */
    struct arena arena;          /* for the walks */
};

struct sorter *sorter_create(struct sorter_options options) {
    struct sorter *sorter = memory_zeroed(1, sizeof *sorter);
    sorter->options = options;
    sorter->lane_memory = size_max(options.memory / options.lanes, SMALLEST_LANE_MEMORY);
    sorter->lanes = memory_zeroed(options.lanes, sizeof *sorter->lanes);
    return sorter;
}

static void release_refs(struct sorted_refs *sorted) {
    memory_release_pages(sorted->refs, sorted->allocated);
}

void sorter_destroy(struct sorter *sorter) {
    lone_walk_destroy(sorter->lone_walk);
    for (struct sorter_lane *lane = sorter->lanes; lane < sorter->lanes + sorter->options.lanes;
         lane++) {
        spine_release(&lane->items);
        buffer_release(&lane->common);
        buffer_release(&lane->ceiling);
        spilled_release(&lane->spilled, sorter->options.spill);
    }
    for (size_t i = 0; i < sorter->walk_count; i++)
        if (sorter->walks[i].merge)
            merge_destroy(sorter->walks[i].merge);
    release_refs(&sorter->sorted);
    arena_release(&sorter->arena);
    free(sorter->lanes);
    free(sorter);
}

void sorter_expect(struct sorter *sorter, size_t lane, uint64_t items) {
    enum { SMALLEST_ITEM = 8 };
    if (sorter->options.limit == ALL_RECORDS && items > 0)
        spine_grow(&sorter->lanes[lane].items,
                   size_min(items * SMALLEST_ITEM, sorter->lane_memory));
}

/* The lane's items in order, without those that the options rule out. */
static struct sorted_refs sort_lane(const struct sorter *sorter, const struct sorter_lane *lane,
                                    struct pool *pool) {
    struct sorted_refs sorted = {.count = lane->items.items};
    sorted.allocated = sorted.count * sizeof *sorted.refs;
    sorted.refs = memory_pages(sorted.allocated);
    item_sort(&lane->items, lane->common.size, sorted.refs, pool, sorter->options.spill->budget);
    if (budget_is_withdrawn(sorter->options.spill->budget))
        sorted.count = 0;
    if (sorter->options.unique) {
        size_t kept = 0;
        for (size_t i = 0; i < sorted.count && kept < sorter->options.limit; i++)
            if (kept == 0 || !slice_equal(item_key(sorted.refs[i].packed),
                                          item_key(sorted.refs[kept - 1].packed)))
                sorted.refs[kept++] = sorted.refs[i];
        sorted.count = kept;
    }
    sorted.count = size_min(sorted.count, sorter->options.limit);
    return sorted;
}

static struct slice unpack_ref(const struct sorted_refs *sorted, size_t index, struct item *item) {
    if (index + ITEM_LOOKAHEAD < sorted->count)
        item_prefetch(sorted->refs[index + ITEM_LOOKAHEAD].packed);
    const char *packed = sorted->refs[index].packed;
    return slice_between(packed, item_get(packed, item));
}

static void write_run(struct sorter *sorter, struct sorter_lane *lane,
                      const struct sorted_refs *sorted) {
    struct fenced_writer writer =
        fenced_writer_start(sorter->options.spill, run_size_bound(lane->size, sorted->count));
    struct item item;
    for (size_t i = 0; i < sorted->count && !spill_error(sorter->options.spill); i++)
        fenced_writer_add(&writer, unpack_ref(sorted, i, &item));
    spilled_add(&lane->spilled, fenced_writer_finish(&writer));
}

/* Sorts what the lane holds and drops what is ruled out. The rest stays, or goes to disk. */
static void compact_lane(struct sorter *sorter, struct sorter_lane *lane, bool to_disk) {
    struct sorted_refs sorted = sort_lane(sorter, lane, NULL);
    if (sorted.count > 0 && sorted.count == sorter->options.limit) {
        buffer_replace(&lane->ceiling, item_key(sorted.refs[sorted.count - 1].packed));
        lane->above_ceiling = key_prefix(buffer_slice(&lane->ceiling), 0) + 1;
    }
    struct spine old = lane->items;
    if (to_disk)
        write_run(sorter, lane, &sorted);
    lane->items = (struct spine){0};
    lane->size = 0;
    for (size_t i = 0; i < sorted.count && !to_disk; i++) {
        struct item item;
        unpack_ref(&sorted, i, &item);
        lane->size += item_append(&lane->items, &item);
    }
    spine_release(&old);
    release_refs(&sorted);
}

/* One large chunk for the next run costs far fewer page faults than growing again does. */
static void spill_and_go_on(struct sorter *sorter, struct sorter_lane *lane) {
    size_t size = lane->size;
    compact_lane(sorter, lane, true);
    if (size > 2 * (size_t)HUGE_PAGE)
        spine_grow(&lane->items, size_min(size, sorter->lane_memory));
}

static size_t memory_needed(const struct sorter_lane *lane) {
    return lane->size + lane->items.items * sizeof(struct item_ref);
}

ALWAYS_INLINE void note_common_start(struct sorter_lane *lane, struct slice key) {
    if (!lane->has_common) {
        buffer_append(&lane->common, key);
        lane->has_common = true;
    } else if (lane->common.size > 0 &&
               !keys_equal(buffer_slice(&lane->common), slice_first(key, lane->common.size))) {
        size_t shared = 0;
        while (shared < key.size && key.bytes[shared] == lane->common.bytes[shared])
            shared++;
        lane->common.size = shared;
    }
}

ALWAYS_INLINE bool admits(const struct sorter_lane *lane, struct slice key) {
    return lane->above_ceiling == 0 || (key_prefix(key, 0) < lane->above_ceiling &&
                                        slice_compare(key, buffer_slice(&lane->ceiling)) < 0);
}

/* A sort under a limit asks this of every record. */
inline bool sorter_admits(const struct sorter *sorter, size_t lane, struct slice key) {
    return admits(&sorter->lanes[lane], key);
}

void sorter_add(struct sorter *sorter, size_t lane, const struct item *item) {
    struct sorter_lane *own = &sorter->lanes[lane];
    if (!admits(own, item->key))
        return;
    note_common_start(own, item->key);
    own->size += item_append(&own->items, item);
    bool full =
        memory_needed(own) > budget_left_of(sorter->options.spill->budget, sorter->lane_memory);
    uint64_t limit = sorter->options.limit;
    bool prunable = own->items.items / 2 > limit;
    if (prunable && (full || own->items.items > limit + PRUNING_SLACK))
        compact_lane(sorter, own, false);
    else if (full)
        spill_and_go_on(sorter, own);
}

static void spill_rest(void *context, size_t lane) {
    struct sorter *sorter = context;
    if (sorter->lanes[lane].items.items > 0)
        compact_lane(sorter, &sorter->lanes[lane], true);
}

static void gather_runs(struct sorter *sorter) {
    struct sorter_lane *first = &sorter->lanes[0];
    pool_for_each(sorter->options.pool, sorter->options.lanes, spill_rest, sorter);
    for (struct sorter_lane *lane = first + 1; lane < first + sorter->options.lanes; lane++)
        for (; lane->spilled.count > 0; lane->spilled.count--)
            spilled_add(&first->spilled, lane->spilled.runs[lane->spilled.count - 1]);
    spilled_reduce(&first->spilled, &sorter->options, first->common.size);
}

void sorter_finish(struct sorter *sorter) {
    struct sorter_lane *first = &sorter->lanes[0];
    bool has_spilled = first->spilled.count > 0;
    for (size_t i = 1; i < sorter->options.lanes; i++) {
        has_spilled |= sorter->lanes[i].spilled.count > 0;
        if (sorter->lanes[i].has_common)
            note_common_start(first, buffer_slice(&sorter->lanes[i].common));
    }
    if (has_spilled) {
        gather_runs(sorter);
        return;
    }
    for (size_t i = 1; i < sorter->options.lanes; i++)
        spine_adopt(&first->items, &sorter->lanes[i].items);
    sorter->sorted = sort_lane(sorter, first, sorter->options.pool);
}

uint64_t sorter_count(const struct sorter *sorter) {
    return sorter->sorted.count + spilled_items(&sorter->lanes[0].spilled);
}

static void divide_refs(struct sorter *sorter) {
    const struct item_ref *refs = sorter->sorted.refs;
    for (size_t i = 0; i < sorter->walk_count; i++) {
        struct walk *walk = &sorter->walks[i];
        walk->next = sorter->sorted.count * i / sorter->walk_count;
        walk->is_empty = walk->next == sorter->sorted.count;
        walk->first_key = walk->is_empty ? empty_slice : item_key(refs[walk->next].packed);
        while (walk->next > 0 &&
               slice_equal(item_key(refs[walk->next - 1].packed), walk->first_key))
            walk->next--;
    }
}

static void divide_runs(struct sorter *sorter) {
    const struct sorter_lane *first = &sorter->lanes[0];
    struct run_set set = spilled_set(&first->spilled, sorter->options.spill, first->common.size);
    if (sorter->walk_count == 1 && sorter->options.lanes > 1) {
        sorter->lone_walk = lone_walk_create(&first->spilled, &sorter->options, set.depth);
        return;
    }
    struct divider *divider = sorter->walk_count > 1 ? divider_create(set, true) : NULL;
    uint64_t size = divider ? spilled_size(&first->spilled) / sorter->walk_count : 0;
    for (struct walk *walk = sorter->walks; walk < sorter->walks + sorter->walk_count; walk++) {
        struct share *share = divider ? divider_next(divider, size, &sorter->arena)
                                      : share_of_all(set, &sorter->arena);
        walk->is_empty = !share;
        if (!share)
            continue;
        share_extend(share, set);
        walk->first_key = share->from.key;
        walk->merge = share_merge(share, set, spilled_lane_memory(&sorter->options));
    }
    if (divider)
        divider_destroy(divider);
}

void sorter_divide(struct sorter *sorter, size_t walks) {
    sorter->walks = arena_zeroed(&sorter->arena, walks * sizeof *sorter->walks);
    sorter->walk_count = walks;
    (sorter->lanes[0].spilled.count > 0 ? divide_runs : divide_refs)(sorter);
}

bool sorter_walk(struct sorter *sorter, size_t walk, struct item *item) {
    struct walk *own = &sorter->walks[walk];
    if (budget_is_withdrawn(sorter->options.spill->budget))
        return false;
    if (sorter->lone_walk)
        return lone_walk_next(sorter->lone_walk, item);
    if (!own->merge)
        return own->next < sorter->sorted.count &&
               unpack_ref(&sorter->sorted, own->next++, item).size > 0;
    struct slice packed = merge_next(own->merge);
    return packed.size > 0 && item_get(packed.bytes, item);
}

bool sorter_walk_owns(const struct sorter *sorter, size_t walk, struct slice key) {
    const struct walk *next = &sorter->walks[walk + 1];
    return walk + 1 == sorter->walk_count || next->is_empty ||
           slice_compare(key, next->first_key) < 0;
}

struct spliterator *sorter_source(struct sorter *sorter, const struct stage *stage) {
    const struct sorter_lane *first = &sorter->lanes[0];
    return first->spilled.count > 0 || spill_error(sorter->options.spill)
               ? spilled_source(&first->spilled, &sorter->options, first->common.size, stage)
               : array_source(sorter->sorted.refs, sorter->sorted.count);
}

bool spill_is_sound(struct spill *spill, const struct stage *stage, struct batch *batch) {
    int error = spill_error(spill);
    if (error) {
        batch_settle(batch);
        batch_fail(batch, 0, NO_ORIGIN, SPILL_FAILURE, stage->label, spill->budget->spill_directory,
                   strerror(error));
    }
    return !error;
}
