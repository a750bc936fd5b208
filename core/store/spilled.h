/* What a sorter has written to disk: its runs, and their merge as a source. For sorter.c alone. */
#pragma once

#include "core/store/shares.h"
#include "core/store/sorter.h"

struct spilled {
    struct fenced_run *runs;
    size_t count, capacity;
};

void spilled_add(struct spilled *spilled, struct fenced_run run);
void spilled_release(struct spilled *spilled, struct spill *spill);

uint64_t spilled_items(const struct spilled *spilled);
uint64_t spilled_size(const struct spilled *spilled);

static inline struct run_set spilled_set(const struct spilled *spilled, struct spill *spill,
                                         size_t depth) {
    return (struct run_set){spill, spilled->runs, spilled->count, depth};
}

/* The memory for the buffers of one lane's merge. */
static inline size_t spilled_lane_memory(const struct sorter_options *options) {
    return options->memory / 2 / options->lanes;
}

/* Merges runs on disk, until every lane can merge all that are left, and they hold nothing that the
 * options rule out. */
void spilled_reduce(struct spilled *spilled, const struct sorter_options *options, size_t depth);

/* One thread's walk through all the items, for which the lanes merge a share each now and then. It
 * borrows its arguments. An item lasts until the next call. lone_walk_destroy takes NULL. */
struct lone_walk *lone_walk_create(const struct spilled *spilled,
                                   const struct sorter_options *options, size_t depth);
void lone_walk_destroy(struct lone_walk *walk);
bool lone_walk_next(struct lone_walk *walk, struct item *item);

/* Borrows its arguments, and reports a failure of the file in the stage's name. */
struct spliterator *spilled_source(const struct spilled *spilled,
                                   const struct sorter_options *options, size_t depth,
                                   const struct stage *stage);
