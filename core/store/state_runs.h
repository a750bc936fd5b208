/* The states of a keyed store on disk, by key. A key starts with its hash, high byte first.
 *
 * They are in a few runs, each at least twice the size of the next. Of several states for one key,
 * that in the newest run counts, and an empty one says that the key has none any more. A run is a
 * list of blocks, so that threads can write a stretch of it each, and so that looking for a few
 * keys reads only a few blocks.
 *
 * One thread changes the runs, and meanwhile no other reads them. A finder or a writer belongs to
 * one thread. After a failure of the file, states seem to be missing. */
#pragma once

#include "core/base/buffer.h"
#include "core/sched/pool.h"
#include "core/store/spill.h"

enum { MAX_STATE_RUNS = 64 };

struct state_run {
    struct state_block {
        uint64_t hash; /* of its first key */
        struct extent extent;
    } * blocks;
    size_t count, capacity;
    uint64_t size, states;
};

struct state_runs {
    struct spill spill;
    struct state_run each[MAX_STATE_RUNS]; /* the oldest first */
    size_t count;
};

void state_runs_init(struct state_runs *runs, const struct budget *budget);
void state_runs_release(struct state_runs *runs);

/* With those that a newer one hides. */
uint64_t state_runs_total(const struct state_runs *runs);

/* Starts zeroed. Keys must be added in ascending order. */
struct state_writer {
    struct state_run run;
    struct buffer block;
};

void state_writer_add(struct state_writer *writer, struct spill *spill, struct slice key,
                      struct slice state);

/* Makes a run of what the writers have, which are in the order of their keys, and empties them. */
void state_runs_add(struct state_runs *runs, struct state_writer *writers, size_t count);

/* Merges runs until they are few again, and may leave out the states that `is_dead` says are. */
void state_runs_merge(struct state_runs *runs, struct pool *pool,
                      bool (*is_dead)(const void *context, struct slice state),
                      const void *context);

/* Starts zeroed, and lasts until the runs change. */
struct state_finder {
    struct state_cursor {
        size_t next_block;
        struct buffer block;
        struct slice rest;       /* of the block */
        struct slice key, state; /* the key is empty at the start and the end */
    } cursors[MAX_STATE_RUNS];
};

/* The key's state, which lasts until the next call, or nothing. Keys must ascend. */
struct slice state_find(struct state_finder *finder, struct state_runs *runs, struct slice key);
void state_finder_release(struct state_finder *finder);
