/* The merge of sorted runs, cut into shares that threads can merge side by side.
 *
 * Beside each run is a short one of fences: the key and the place of an item on each of its pages.
 * Merging only those is enough to say which part of each run lies between two keys. Each object
 * belongs to one thread at a time. After a failure of the file, runs seem to end. */
#pragma once

#include "core/store/runs.h"

enum { RUN_PAGE = 4 << 10 };

struct fenced_run {
    struct extent items, fences;
    uint64_t count;
};

struct fenced_writer {
    struct run_writer items, fences;
    uint64_t count;
    uint64_t page_end;
    struct buffer fence; /* the last */
};

struct fenced_writer fenced_writer_start(struct spill *spill, uint64_t size_bound);
void fenced_writer_add(struct fenced_writer *writer, struct slice packed);
struct fenced_run fenced_writer_finish(struct fenced_writer *writer);

void fenced_run_discard(struct spill *spill, struct fenced_run run);

/* Runs to be merged, which are borrowed. All keys share their first `depth` bytes. */
struct run_set {
    struct spill *spill;
    const struct fenced_run *runs;
    size_t count;
    size_t depth;
};

/* The items from one bound up to the next. It outlives the divider that made it. */
struct share {
    struct extent *parts; /* of each run: those items, and a few on either side */
    struct merge_bound from, to;
};

/* With `whole_keys`, the items of one key are in one share. */
struct divider *divider_create(struct run_set set, bool whole_keys);
void divider_destroy(struct divider *divider);

/* The next share, of about `size` bytes, in `arena`; NULL after the last. */
struct share *divider_next(struct divider *divider, uint64_t size, struct arena *arena);

/* All the items as one share. */
struct share *share_of_all(struct run_set set, struct arena *arena);

/* Drops its upper bound, so that it goes on to the end of the runs. */
void share_extend(struct share *share, struct run_set set);

/* Borrows the share. Its buffers take about `memory`. */
struct merge *share_merge(const struct share *share, struct run_set set, size_t memory);
