/* Blocks: runs of whole records, which is what a source hands to a worker. The workers cut their
 * blocks side by side, and learn the numbers of their lines in turn, as late as they can. */
#pragma once

#include "core/base/memory.h"
#include "core/source/reader.h"
#include "core/stream/splitter.h"

#define LINE_TOO_LONG "a line is longer than " RECORD_LIMIT_TEXT

/* What the inputs of a run have in common. Set the members up to `silence_ms`, and zero the
 * rest, which is for any thread. */
struct reading {
    struct splitter splitter;
    size_t block_size;
    bool counts_skipped; /* lines before the wanted ones are read, so that the numbers are true */
    int silence_ms;      /* after which a stream that has paused raises a NOTE_QUIET, unless zero */

    atomic_size_t stride;
    atomic_bool is_sparse;              /* a search left little of the last block */
    atomic_uint_least64_t bytes, lines; /* so far */
    atomic_int_least64_t latest;        /* when a line last came, by the monotonic clock */
};

void reading_add(struct reading *reading, uint64_t bytes, uint64_t lines);

/* The size for the next block: small at first, and while lines are short. */
size_t reading_stride(const struct reading *reading);

/* Likewise in a file. A small one has small blocks, as fresh memory costs more than they do. */
size_t reading_stride_within(const struct reading *reading, uint64_t file_size);

/* The size of a block that is searched where it lies. All of it is in memory meanwhile. */
static inline size_t reading_search_stride(const struct reading *reading) {
    size_t block = reading->block_size;
    return size_min(size_min(8 * block, size_max(4 * block, HUGE_PAGE)), MAX_BLOCK_SIZE);
}

/* The turns of one input. */
struct numbering {
    size_t input;
    pthread_mutex_t lock;
    struct ticket *waiting; /* blocks that were cut before their turn, in order */
    uint64_t turn;          /* the number of the block that is next */
    uint64_t origin;        /* of its first line */
    atomic_bool broke_off;  /* so later blocks count for nothing */
};

void numbering_init(struct numbering *numbering, uint64_t origin);
void numbering_release(struct numbering *numbering);

struct block {
    struct slice text;
    bool starts_input;
    uint64_t lines_before; /* that were passed over, since the last block */
    const char *failure;   /* why nothing follows it, or NULL */
    bool overflows;        /* what follows it is a line past the limit */

    /* Of what came just before the text, and is in the batch already. */
    size_t cut_size;
    uint64_t cut_lines;

    uint64_t offset; /* of the text */
};

/* Fills the lane's batch, which was claimed as block number `turn`. Each claim must lead to this
 * call. */
void block_load(struct reading *reading, struct numbering *numbering, uint64_t turn,
                struct block block, struct lane *lane);

/* Makes blocks of a reader that cannot seek. Set the first two members and zero the rest. One
 * thread at a time. */
struct block_reader {
    struct reader *reader;
    const struct splitter *splitter;
    struct buffer
        partial; /* the start of a record whose end has not come, or after a failure never will */
    const char *failure; /* these two are set with PULL_END */
    bool overflowed;
};

/* Fills the empty `block`. With PULL_END that is the last, which needs no terminator. It may stay
 * empty. */
enum pull block_reader_next(struct block_reader *blocks, struct buffer *block, size_t most);
