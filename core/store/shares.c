/* A fence is an item with the key and sequence of the one that it stands for. An item that does not
 * fit the rest of a page has a fence, so a share reads at most a page too many at each end of a
 * part.
 *
 * A long key is cut short in its fence, unless that would make it the same as the fence before. Its
 * item is then known to be passed only when the fences no longer start that way. */
#include "core/store/shares.h"

#include <stdlib.h>

#include "core/base/memory.h"

enum { SHORTENED_KEY = 128 };

/* A fence's extra bytes. */
struct fenced_item {
    struct extent extent;
    uint64_t is_shortened;
};

static struct fenced_item item_at_fence(const struct item *fence) {
    struct fenced_item item;
    memcpy(&item, fence->record.extra, sizeof item);
    return item;
}

struct fenced_writer fenced_writer_start(struct spill *spill, uint64_t size_bound) {
    uint64_t pages = 2 * size_bound / RUN_PAGE + 1;
    uint64_t fences =
        run_size_bound(size_bound + pages * (ITEM_OVERHEAD + sizeof(struct fenced_item)), pages);
    struct fenced_writer writer = {run_writer_start(spill, size_bound)};
    writer.fences = run_writer_start(spill, fences);
    return writer;
}

static void add_fence(struct fenced_writer *writer, const char *packed, struct extent extent) {
    struct slice key = item_key(packed);
    struct slice start = slice_first(key, SHORTENED_KEY);
    bool shortens = start.size < key.size && writer->fence.size > 0 &&
                    !slice_starts(item_key(writer->fence.bytes), start);
    if (shortens)
        key = start;
    struct fenced_item padded[1 + PADDING / sizeof(struct fenced_item) + 1] = {{extent, shortens}};
    struct item fence = {key, shortens ? 0 : item_sequence(packed), record_of(key, NO_ORIGIN)};
    record_set_extra(&fence.record, (struct slice){(const char *)padded, sizeof padded[0]});
    writer->fence.size = 0;
    char *bytes = buffer_reserve(&writer->fence, item_size_bound(&fence));
    writer->fence.size = (size_t)(item_put(bytes, &fence) - bytes);
    run_writer_add(&writer->fences, buffer_slice(&writer->fence));
}

void fenced_writer_add(struct fenced_writer *writer, struct slice packed) {
    uint64_t begin = extent_end(writer->items.extent);
    run_writer_add(&writer->items, packed);
    writer->count++;
    uint64_t end = extent_end(writer->items.extent);
    if (end <= writer->page_end)
        return;
    writer->page_end = begin + RUN_PAGE;
    add_fence(writer, packed.bytes, (struct extent){begin, end - begin});
}

struct fenced_run fenced_writer_finish(struct fenced_writer *writer) {
    buffer_release(&writer->fence);
    struct extent items = run_writer_finish(&writer->items);
    return (struct fenced_run){items, run_writer_finish(&writer->fences), writer->count};
}

void fenced_run_discard(struct spill *spill, struct fenced_run run) {
    spill_discard(spill, run.items);
    spill_discard(spill, run.fences);
}

struct divider {
    struct run_set set;
    bool whole_keys;
    struct merge *fences;
    struct slice fence;     /* the first that has not been passed; empty at the end */
    struct buffer last_key; /* of the one before it, for `whole_keys` */
    uint64_t *begins;       /* for each run, before which every item is in an earlier share */

    /* The runs whose last fences were shortened to `open_key`, and where those items end. */
    struct buffer open_key;
    struct open_item {
        size_t run;
        uint64_t end;
    } * open;
    size_t open_count;
};

struct divider *divider_create(struct run_set set, bool whole_keys) {
    struct extent *fences = memory_zeroed(set.count, sizeof *fences);
    struct divider *divider = memory_allocate(sizeof *divider);
    *divider =
        (struct divider){set, whole_keys, .begins = memory_zeroed(set.count, sizeof(uint64_t))};
    divider->open = memory_zeroed(set.count, sizeof *divider->open);
    for (size_t i = 0; i < set.count; i++) {
        fences[i] = set.runs[i].fences;
        divider->begins[i] = set.runs[i].items.offset;
    }
    divider->fences = merge_open((struct merge_plan){set.spill, fences, set.count, set.depth});
    divider->fence = merge_next(divider->fences);
    free(fences);
    return divider;
}

void divider_destroy(struct divider *divider) {
    merge_destroy(divider->fences);
    buffer_release(&divider->last_key);
    buffer_release(&divider->open_key);
    free(divider->open);
    free(divider->begins);
    free(divider);
}

static struct merge_bound next_bound(const struct divider *divider, struct arena *arena) {
    if (divider->fence.size == 0)
        return (struct merge_bound){0};
    struct item fence;
    item_get(divider->fence.bytes, &fence);
    struct merge_bound bound = {arena_copy(arena, fence.key)};
    if (!divider->whole_keys)
        bound = (struct merge_bound){bound.key, fence.sequence, merge_last_run(divider->fences),
                                     item_at_fence(&fence).extent.offset};
    return bound;
}

static void close_open_items(struct divider *divider) {
    if (divider->open_count == 0 || divider->fence.size == 0 ||
        slice_starts(item_key(divider->fence.bytes), buffer_slice(&divider->open_key)))
        return;
    for (const struct open_item *item = divider->open; divider->open_count > 0;
         divider->open_count--, item++)
        divider->begins[item->run] = size_max(divider->begins[item->run], item->end);
}

/* Returns about how many bytes it stands for. */
static uint64_t pass_fence(struct divider *divider) {
    struct item fence;
    item_get(divider->fence.bytes, &fence);
    struct fenced_item item = item_at_fence(&fence);
    size_t run = merge_last_run(divider->fences);
    if (item.is_shortened) {
        buffer_replace(&divider->open_key, fence.key);
        divider->open[divider->open_count++] = (struct open_item){run, extent_end(item.extent)};
    } else {
        divider->begins[run] = extent_end(item.extent);
    }
    if (divider->whole_keys)
        buffer_replace(&divider->last_key, fence.key);
    divider->fence = merge_next(divider->fences);
    close_open_items(divider);
    return size_max(item.extent.size, RUN_PAGE);
}

static bool is_within_key(const struct divider *divider) {
    return divider->whole_keys &&
           slice_equal(item_key(divider->fence.bytes), buffer_slice(&divider->last_key));
}

/* Where the items of a run that are surely in a later share begin. */
static uint64_t end_of_part(const struct divider *divider, size_t run) {
    struct slice packed = merge_head(divider->fences, run);
    if (packed.size == 0)
        return extent_end(divider->set.runs[run].items);
    struct item fence;
    item_get(packed.bytes, &fence);
    return item_at_fence(&fence).extent.offset;
}

struct share *divider_next(struct divider *divider, uint64_t size, struct arena *arena) {
    if (divider->fence.size == 0)
        return NULL;
    struct share *share = ARENA_NEW(arena, struct share);
    share->parts = ARENA_ARRAY(arena, struct extent, divider->set.count);
    share->from = next_bound(divider, arena);
    for (size_t i = 0; i < divider->set.count; i++)
        share->parts[i].offset = divider->begins[i];
    for (uint64_t passed = pass_fence(divider);
         divider->fence.size > 0 && (passed < size || is_within_key(divider));)
        passed += pass_fence(divider);
    share->to = next_bound(divider, arena);
    for (size_t i = 0; i < divider->set.count; i++)
        share->parts[i].size = end_of_part(divider, i) - share->parts[i].offset;
    return share;
}

struct share *share_of_all(struct run_set set, struct arena *arena) {
    struct share *share = ARENA_NEW(arena, struct share);
    share->parts = ARENA_ARRAY(arena, struct extent, set.count);
    for (size_t i = 0; i < set.count; i++)
        share->parts[i] = set.runs[i].items;
    return share;
}

void share_extend(struct share *share, struct run_set set) {
    share->to = (struct merge_bound){0};
    for (size_t i = 0; i < set.count; i++)
        share->parts[i].size = extent_end(set.runs[i].items) - share->parts[i].offset;
}

struct merge *share_merge(const struct share *share, struct run_set set, size_t memory) {
    return merge_open((struct merge_plan){set.spill, share->parts, set.count, set.depth, memory,
                                          share->from, share->to});
}
