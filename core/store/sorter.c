#include "core/store/sorter.h"

#include <stdlib.h>

#include "core/base/memory.h"

#include "core/store/item_sort.h"
#include "core/store/runs.h"

enum { SMALLEST_LANE_MEMORY = 4 << 10, PRUNING_SLACK = 1 << 10, LOOKAHEAD = 16 };

struct sorter_lane {
    struct spine items;
    size_t size;          /* of the packed items */
    struct buffer common; /* the start that all keys so far have in common */
    bool has_common;
    struct buffer ceiling; /* the key of the last item within the limit */
    bool has_ceiling;
    struct extent *runs;
    size_t run_count, run_capacity;
    uint64_t spilled_items;
    char apart[CACHE_LINE]; /* from the next lane's, which another thread writes */
};

struct sorted_refs {
    struct item_ref *refs;
    size_t count;
    size_t allocated;
};

struct sorter {
    struct sorter_options options;
    size_t lane_memory;
    struct sorter_lane *lanes;

    /* Once finished, the items are all in the first lane, or all in the merge. */
    struct sorted_refs sorted;
    struct merge *merge;
    uint64_t spilled_items;
    uint64_t given;
    struct buffer last_key;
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
    for (struct sorter_lane *lane = sorter->lanes; lane < sorter->lanes + sorter->options.lanes;
         lane++) {
        spine_release(&lane->items);
        buffer_release(&lane->common);
        buffer_release(&lane->ceiling);
        for (size_t i = 0; i < lane->run_count; i++)
            spill_discard(sorter->options.spill, lane->runs[i]);
        free(lane->runs);
    }
    if (sorter->merge)
        merge_destroy(sorter->merge);
    release_refs(&sorter->sorted);
    buffer_release(&sorter->last_key);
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
    item_sort(&lane->items, lane->common.size, sorted.refs, pool);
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
    if (index + LOOKAHEAD < sorted->count)
        item_prefetch(sorted->refs[index + LOOKAHEAD].packed);
    const char *packed = sorted->refs[index].packed;
    return slice_between(packed, item_get(packed, item));
}

static void write_run(struct sorter *sorter, struct sorter_lane *lane,
                      const struct sorted_refs *sorted) {
    struct run_writer writer =
        run_writer_start(sorter->options.spill, run_size_bound(lane->size, sorted->count));
    struct item item;
    for (size_t i = 0; i < sorted->count; i++)
        run_writer_add(&writer, unpack_ref(sorted, i, &item));
    lane->runs =
        memory_reserve(lane->runs, &lane->run_capacity, lane->run_count + 1, sizeof *lane->runs);
    lane->runs[lane->run_count++] = run_writer_finish(&writer);
    lane->spilled_items += sorted->count;
}

/* Sorts what the lane holds and drops what is ruled out. The rest stays, or goes to disk. */
static void compact_lane(struct sorter *sorter, struct sorter_lane *lane, bool to_disk) {
    struct sorted_refs sorted = sort_lane(sorter, lane, NULL);
    if (sorted.count > 0 && sorted.count == sorter->options.limit) {
        lane->ceiling.size = 0;
        buffer_append(&lane->ceiling, item_key(sorted.refs[sorted.count - 1].packed));
        lane->has_ceiling = true;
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

static size_t memory_needed(const struct sorter_lane *lane) {
    return lane->size + lane->items.items * sizeof(struct item_ref);
}

static void share_start(struct sorter_lane *lane, struct slice key) {
    if (!lane->has_common) {
        buffer_append(&lane->common, key);
        lane->has_common = true;
    } else if (lane->common.size > 0 && !slice_starts(key, buffer_slice(&lane->common))) {
        size_t shared = 0;
        while (shared < key.size && key.bytes[shared] == lane->common.bytes[shared])
            shared++;
        lane->common.size = shared;
    }
}

bool sorter_admits(const struct sorter *sorter, size_t lane, struct slice key) {
    const struct sorter_lane *own = &sorter->lanes[lane];
    return !own->has_ceiling || slice_compare(key, buffer_slice(&own->ceiling)) < 0;
}

void sorter_add(struct sorter *sorter, size_t lane, const struct item *item) {
    if (!sorter_admits(sorter, lane, item->key))
        return;
    struct sorter_lane *own = &sorter->lanes[lane];
    share_start(own, item->key);
    own->size += item_append(&own->items, item);
    bool full = memory_needed(own) > sorter->lane_memory;
    uint64_t limit = sorter->options.limit;
    bool prunable = own->items.items / 2 > limit;
    if (prunable && (full || own->items.items > limit + PRUNING_SLACK))
        compact_lane(sorter, own, false);
    else if (full)
        compact_lane(sorter, own, true);
}

static void spill_rest(void *context, size_t lane) {
    struct sorter *sorter = context;
    if (sorter->lanes[lane].items.items > 0)
        compact_lane(sorter, &sorter->lanes[lane], true);
}

static void start_merge(struct sorter *sorter) {
    pool_for_each(sorter->options.pool, sorter->options.lanes, spill_rest, sorter);
    struct buffer runs = {0};
    for (struct sorter_lane *lane = sorter->lanes; lane < sorter->lanes + sorter->options.lanes;
         lane++) {
        for (size_t i = 0; i < lane->run_count; i++)
            buffer_write(&runs, &lane->runs[i], sizeof lane->runs[i]);
        sorter->spilled_items += lane->spilled_items;
    }
    sorter->merge = merge_start(sorter->options.spill, (const void *)runs.bytes,
                                runs.size / sizeof(struct extent), sorter->lanes[0].common.size,
                                sorter->options.memory / 2);
    buffer_release(&runs);
}

void sorter_finish(struct sorter *sorter) {
    struct sorter_lane *first = &sorter->lanes[0];
    bool spilled = first->run_count > 0;
    for (size_t i = 1; i < sorter->options.lanes; i++) {
        spilled |= sorter->lanes[i].run_count > 0;
        if (sorter->lanes[i].has_common)
            share_start(first, buffer_slice(&sorter->lanes[i].common));
    }
    if (spilled) {
        start_merge(sorter);
        return;
    }
    for (size_t i = 1; i < sorter->options.lanes; i++)
        spine_adopt(&first->items, &sorter->lanes[i].items);
    sorter->sorted = sort_lane(sorter, first, sorter->options.pool);
}

/* The next packed item of the merge that the options allow; empty at the end. */
static struct slice next_merged(struct sorter *sorter) {
    while (sorter->given < sorter->options.limit) {
        struct slice packed = merge_next(sorter->merge);
        if (packed.size > 0 && sorter->options.unique) {
            struct slice key = item_key(packed.bytes);
            if (sorter->given > 0 && slice_equal(key, buffer_slice(&sorter->last_key)))
                continue;
            sorter->last_key.size = 0;
            buffer_append(&sorter->last_key, key);
        }
        sorter->given += packed.size > 0;
        return packed;
    }
    return empty_slice;
}

bool sorter_next(struct sorter *sorter, struct item *item) {
    if (!sorter->merge)
        return sorter->given < sorter->sorted.count &&
               unpack_ref(&sorter->sorted, sorter->given++, item).size > 0;
    struct slice packed = next_merged(sorter);
    return packed.size > 0 && item_get(packed.bytes, item);
}

size_t sorter_count_in_memory(const struct sorter *sorter) {
    return sorter->sorted.count;
}

void sorter_item_at(const struct sorter *sorter, size_t index, struct item *item) {
    unpack_ref(&sorter->sorted, index, item);
}

struct merged_source {
    struct spliterator base;
    struct sorter *sorter;
    const struct stage *stage;
};

static enum pull claim_merged(struct spliterator *base, struct lane *lane) {
    enum { BATCH_BYTES = 256 << 10 };
    struct merged_source *source = (struct merged_source *)base;
    struct buffer *block = &lane->batch->block;
    for (size_t i = 0; i < BATCH_RECORDS && block->size < BATCH_BYTES && source->sorter->merge; i++)
        buffer_append(block, next_merged(source->sorter));
    if (!spill_is_sound(source->sorter->options.spill, source->stage, lane->batch)) {
        block->size = 0;
        return PULL_READY;
    }
    return block->size > 0 ? PULL_READY : PULL_END;
}

static void load_merged(struct spliterator *base, struct lane *lane) {
    (void)base;
    struct slice block = buffer_slice(&lane->batch->block);
    struct item item;
    for (const char *packed = block.bytes; packed < slice_end(block);) {
        packed = item_get(packed, &item);
        batch_append(lane->batch, item.record);
    }
}

static uint64_t estimate_merged(const struct spliterator *base) {
    const struct sorter *sorter = ((const struct merged_source *)base)->sorter;
    return size_min(sorter->spilled_items, sorter->options.limit) - sorter->given;
}

struct spliterator *sorter_source(struct sorter *sorter, const struct stage *stage) {
    static const struct spliterator_type type = {
        .claim = claim_merged, .load = load_merged, .estimate = estimate_merged};
    bool sound = !spill_error(sorter->options.spill);
    if (!sorter->merge && sound)
        return array_source(sorter->sorted.refs, sorter->sorted.count);
    /* A source that has a failure to report must be read, not just counted. */
    bool sized = sound && !sorter->options.unique;
    struct merged_source *source =
        spliterator_create(&type, sizeof *source, SOURCE_ORDERED | (sized ? SOURCE_SIZED : 0));
    source->sorter = sorter;
    source->stage = stage;
    return &source->base;
}

bool spill_is_sound(struct spill *spill, const struct stage *stage, struct batch *batch) {
    int error = spill_error(spill);
    if (error) {
        batch_settle(batch);
        batch_fail(batch, 0, NO_ORIGIN, SPILL_FAILURE, stage->label, spill->directory,
                   strerror(error));
    }
    return !error;
}
