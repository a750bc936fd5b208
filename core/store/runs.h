/* Sorted runs of items in a spill file, and their merge. Everything that spills goes through here.
 * Each object belongs to one thread at a time. After a failure of the file, runs seem to end. */
#pragma once

#include "core/store/item.h"
#include "core/store/spill.h"

struct run_writer {
    struct spill *spill;
    struct extent extent; /* what has been added so far */
    struct buffer unwritten;
};

/* The size in a run of items that are packed in `size` bytes. */
static inline uint64_t run_size_bound(uint64_t size, uint64_t items) {
    return size + items * sizeof(uint32_t);
}

struct run_writer run_writer_start(struct spill *spill, uint64_t size_bound);
void run_writer_add(struct run_writer *writer, struct slice packed);
struct extent run_writer_finish(struct run_writer *writer);

struct run_reader {
    struct spill *spill;
    struct extent unread;
    size_t read_size;
    struct buffer buffer;
    size_t at;
};

struct run_reader run_reader_start(struct spill *spill, struct extent run, size_t read_size);
void run_reader_release(struct run_reader *reader);

/* The next packed item, which lasts until the next call; empty at the end. */
struct slice run_reader_next(struct run_reader *reader);

/* A place in the order of a merge, which is by key, sequence, run and offset in the file. */
struct merge_bound {
    struct slice key; /* padded; NULL for no bound */
    uint64_t sequence;
    size_t run;
    uint64_t offset;
};

struct merge_plan {
    struct spill *spill;
    const struct extent *runs; /* needed only to open it */
    size_t count;
    size_t depth;                /* all keys share this many bytes */
    size_t memory;               /* for buffers, though each run gets a small one at least */
    struct merge_bound from, to; /* their keys are borrowed */
};

struct merge *merge_open(struct merge_plan plan);
void merge_destroy(struct merge *merge);

struct slice merge_next(struct merge *merge); /* as run_reader_next */

/* Once that has given an item: its run, and the first item of any run that was not given before. */
size_t merge_last_run(const struct merge *merge);
struct slice merge_head(const struct merge *merge, size_t run);
