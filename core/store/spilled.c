#include "core/store/spilled.h"

#include <stdlib.h>

#include "core/base/memory.h"

/* A batch has at least this many pages of each run, so that most of what it reads is its own. With
 * all that is made of those, a run costs a lane about MEMORY_PER_RUN. A walk needs only room to
 * read. */
enum { PAGES_PER_RUN = 2, MEMORY_PER_RUN = 16 * RUN_PAGE, SMALLEST_FAN_IN = 8 };
enum { MEMORY_PER_WALKED_RUN = 2 * RUN_PAGE };

void spilled_add(struct spilled *spilled, struct fenced_run run) {
    spilled->runs =
        memory_reserve(spilled->runs, &spilled->capacity, spilled->count + 1, sizeof run);
    spilled->runs[spilled->count++] = run;
}

void spilled_release(struct spilled *spilled, struct spill *spill) {
    for (size_t i = 0; i < spilled->count; i++)
        fenced_run_discard(spill, spilled->runs[i]);
    free(spilled->runs);
    *spilled = (struct spilled){0};
}

uint64_t spilled_items(const struct spilled *spilled) {
    uint64_t items = 0;
    for (size_t i = 0; i < spilled->count; i++)
        items += spilled->runs[i].count;
    return items;
}

uint64_t spilled_size(const struct spilled *spilled) {
    uint64_t size = 0;
    for (size_t i = 0; i < spilled->count; i++)
        size += spilled->runs[i].items.size;
    return size;
}

/* One round of merging on disk, in which the first runs become fewer. */
struct round {
    const struct sorter_options *options;
    size_t depth;
    struct spilled from, to;
};

static void copy_wanted(struct merge *merge, const struct sorter_options *options,
                        struct fenced_writer *writer) {
    struct buffer last_key = {0};
    for (struct slice packed;
         writer->count < options->limit && (packed = merge_next(merge)).size > 0;) {
        if (options->unique) {
            struct slice key = item_key(packed.bytes);
            if (writer->count > 0 && slice_equal(key, buffer_slice(&last_key)))
                continue;
            buffer_replace(&last_key, key);
        }
        fenced_writer_add(writer, packed);
    }
    buffer_release(&last_key);
}

static void make_run(void *context, size_t index) {
    const struct round *round = context;
    struct spill *spill = round->options->spill;
    size_t first = round->from.count * index / round->to.count;
    struct spilled some = {round->from.runs + first,
                           round->from.count * (index + 1) / round->to.count - first};
    round->to.runs[index] = some.runs[0];
    if (some.count == 1)
        return;
    struct arena arena = {0};
    struct run_set set = spilled_set(&some, spill, round->depth);
    struct merge *merge =
        share_merge(share_of_all(set, &arena), set, spilled_lane_memory(round->options));
    struct fenced_writer writer = fenced_writer_start(spill, spilled_size(&some));
    copy_wanted(merge, round->options, &writer);
    round->to.runs[index] = fenced_writer_finish(&writer);
    merge_destroy(merge);
    arena_release(&arena);
    for (size_t i = 0; i < some.count; i++)
        fenced_run_discard(spill, some.runs[i]);
}

void spilled_reduce(struct spilled *spilled, const struct sorter_options *options, size_t depth) {
    size_t for_each = options->is_walked ? MEMORY_PER_WALKED_RUN : MEMORY_PER_RUN;
    size_t fan_in = size_max(spilled_lane_memory(options) / for_each, SMALLEST_FAN_IN);
    /* A share cannot know what the others hold, so only one run can be cut short. */
    size_t most = options->unique || options->limit < spilled_items(spilled) ? 1 : fan_in;
    while (spilled->count > most) {
        /* No more are merged than have to be, but each lane has some to merge. */
        size_t excess = spilled->count - most;
        size_t merges = size_max((excess + fan_in - 2) / (fan_in - 1),
                                 size_min(size_min(options->lanes, most), excess));
        size_t merged = size_min(excess + merges, spilled->count);
        merges = size_min(merges, size_max((merged + fan_in - 1) / fan_in, most));
        struct round round = {options,
                              depth,
                              {spilled->runs, merged},
                              {memory_zeroed(merges, sizeof *spilled->runs), merges, merges}};
        pool_for_each(options->pool, merges, make_run, &round);
        for (size_t i = merged; i < spilled->count; i++)
            spilled_add(&round.to, spilled->runs[i]);
        free(spilled->runs);
        *spilled = round.to;
    }
}

/* The bytes of one share, if it is merged into memory. */
static size_t size_of_share(const struct spilled *spilled, const struct sorter_options *options) {
    enum { BATCH_BYTES = 256 << 10 };
    return size_max(size_min(spilled_lane_memory(options) / 4, BATCH_BYTES),
                    spilled->count * PAGES_PER_RUN * RUN_PAGE);
}

static void merge_into(struct buffer *items, const struct share *share, struct run_set set,
                       size_t memory) {
    struct merge *merge = share_merge(share, set, memory);
    for (struct slice packed; (packed = merge_next(merge)).size > 0;)
        buffer_append(items, packed);
    merge_destroy(merge);
}

struct lone_walk {
    const struct sorter_options *options;
    struct run_set set;
    struct divider *divider;
    size_t share_size;
    struct arena arena;
    struct slice left; /* of the share before `next` */
    size_t next, count;
    struct {
        const struct share *share;
        struct buffer items;
    } lanes[];
};

struct lone_walk *lone_walk_create(const struct spilled *spilled,
                                   const struct sorter_options *options, size_t depth) {
    struct lone_walk *walk = memory_zeroed(1, sizeof *walk + options->lanes * sizeof *walk->lanes);
    walk->options = options;
    walk->set = spilled_set(spilled, options->spill, depth);
    walk->divider = divider_create(walk->set, false);
    walk->share_size = size_of_share(spilled, options);
    return walk;
}

void lone_walk_destroy(struct lone_walk *walk) {
    if (!walk)
        return;
    for (size_t i = 0; i < walk->options->lanes; i++)
        buffer_release(&walk->lanes[i].items);
    divider_destroy(walk->divider);
    arena_release(&walk->arena);
    free(walk);
}

static void merge_in_lane(void *context, size_t lane) {
    struct lone_walk *walk = context;
    struct buffer items = {walk->lanes[lane].items.bytes, 0, walk->lanes[lane].items.capacity};
    merge_into(&items, walk->lanes[lane].share, walk->set, spilled_lane_memory(walk->options));
    walk->lanes[lane].items = items; /* only now, as the lanes' buffers share cache lines */
}

/* False if no share is left. */
static bool merge_ahead(struct lone_walk *walk) {
    arena_reset(&walk->arena);
    walk->next = walk->count = 0;
    while (walk->count < walk->options->lanes &&
           (walk->lanes[walk->count].share =
                divider_next(walk->divider, walk->share_size, &walk->arena)))
        walk->count++;
    pool_for_each(walk->options->pool, walk->count, merge_in_lane, walk);
    return walk->count > 0;
}

bool lone_walk_next(struct lone_walk *walk, struct item *item) {
    while (walk->left.size == 0) {
        if (walk->next == walk->count && !merge_ahead(walk))
            return false;
        walk->left = buffer_slice(&walk->lanes[walk->next++].items);
    }
    walk->left = slice_between(item_get(walk->left.bytes, item), slice_end(walk->left));
    return true;
}

struct merged_source {
    struct spliterator base;
    const struct stage *stage;
    struct run_set set;
    struct divider *divider;
    size_t memory, share_size;
    atomic_uint_least64_t left;
};

/* A failure is reported by a batch of its own if no share is left to do that. */
static enum pull claim_share(struct spliterator *base, struct lane *lane) {
    struct merged_source *source = (struct merged_source *)base;
    lane->claim.owner = divider_next(source->divider, source->share_size, &lane->batch->arena);
    return lane->claim.owner || spill_error(source->set.spill) ? PULL_READY : PULL_END;
}

static void load_share(struct spliterator *base, struct lane *lane) {
    struct merged_source *source = (struct merged_source *)base;
    struct batch *batch = lane->batch;
    if (lane->claim.owner)
        merge_into(&batch->block, lane->claim.owner, source->set, source->memory);
    if (!spill_is_sound(source->set.spill, source->stage, batch))
        return;
    struct slice block = buffer_slice(&batch->block);
    struct item item;
    for (const char *packed = block.bytes; packed < slice_end(block);) {
        packed = item_get(packed, &item);
        batch_append(batch, item.record);
    }
    source->left -= batch->count;
}

static uint64_t estimate_left(const struct spliterator *base) {
    return ((const struct merged_source *)base)->left;
}

static void release_divider(struct spliterator *base) {
    divider_destroy(((struct merged_source *)base)->divider);
}

struct spliterator *spilled_source(const struct spilled *spilled,
                                   const struct sorter_options *options, size_t depth,
                                   const struct stage *stage) {
    static const struct spliterator_type type = {.claim = claim_share,
                                                 .load = load_share,
                                                 .estimate = estimate_left,
                                                 .release = release_divider};
    /* A source that has a failure to report must be read, not just counted. */
    struct merged_source *source = spliterator_create(
        &type, sizeof *source, SOURCE_ORDERED | (spill_error(options->spill) ? 0 : SOURCE_SIZED));
    source->stage = stage;
    source->set = spilled_set(spilled, options->spill, depth);
    source->divider = divider_create(source->set, false);
    source->memory = spilled_lane_memory(options);
    source->share_size = size_of_share(spilled, options);
    source->left = spilled_items(spilled);
    return &source->base;
}
