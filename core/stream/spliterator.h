/* A source of batches that many threads can draw from.
 *
 * Advancing has two steps. `claim` splits the next batch's worth off the front, under the source's
 * lock, and does as little as it can. `load` then makes the records, in parallel. Neither blocks
 * on input: a source that has nothing yet says PULL_LATER, and one thread waits for it. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "core/stream/batch.h"

#define UNKNOWN_SIZE UINT64_MAX

enum pull { PULL_READY, PULL_LATER, PULL_END };

enum characteristic {
    SOURCE_ORDERED = 1 << 0,
    SOURCE_SIZED = 1 << 1,       /* the estimate is the exact number of records */
    SOURCE_CONCURRENT = 1 << 2,  /* `claim` does its own locking, numbering and flushing */
    SOURCE_INTERLEAVED = 1 << 3, /* the records of one input may come among those of others */
    SOURCE_SERIAL = 1 << 4,      /* it never pauses, and `claim` is most of its work */
    SOURCE_MERGED = 1 << 5,      /* interleaved, in an order that means something */
};

/* One thread's place in an evaluation. A source may exchange the batch for another. */
struct lane {
    size_t index;
    struct batch *batch;
    bool awaits_numbers; /* itself, when it needs them, so that a source need not; see batch.h */
    struct {
        void *owner;
        uint64_t begin, end, ticket;
    } claim; /* from `claim` to `load` */
};

struct spliterator;

struct spliterator_type {
    enum pull (*claim)(struct spliterator *source, struct lane *lane);

    /* The rest may be NULL. */
    void (*load)(struct spliterator *source, struct lane *lane);
    uint64_t (*estimate)(const struct spliterator *source);
    struct spliterator *(*split)(struct spliterator *source);
    void (*wait)(struct spliterator *source);
    void (*cancel)(struct spliterator *source); /* must end a `wait`, present or future */
    void (*release)(struct spliterator *source);
};

/* The first member of every source. */
struct spliterator {
    const struct spliterator_type *type;
    unsigned characteristics;
    pthread_mutex_t lock;
    uint64_t next_number;
    bool paused;          /* said PULL_LATER, and is left alone until it has been waited for */
    atomic_size_t streak; /* batches claimed since the last pause */
    atomic_bool waiting;  /* a thread is in spliterator_wait */
    atomic_bool ended;
};

/* Allocates a zeroed source of `size` bytes. */
void *spliterator_create(const struct spliterator_type *type, size_t size,
                         unsigned characteristics);
void spliterator_destroy(struct spliterator *source);

/* Leaves the next batch in `lane`. Batches are numbered from zero. Before it first says
 * PULL_LATER, a source gives an empty batch marked `flush`. */
enum pull spliterator_advance(struct spliterator *source, struct lane *lane);

/* The lock of a source, which is never held for long. The time under it counts as serial. */
void spliterator_lock(struct spliterator *source);
void spliterator_unlock(struct spliterator *source);

/* Gives that lock up until the condition is signalled. The sleep is not serial. */
void spliterator_await(struct spliterator *source, pthread_cond_t *condition);

/* Blocks until advancing is worth another try. One thread only. */
void spliterator_wait(struct spliterator *source);

/* Ends the source early, from any thread. */
void spliterator_cancel(struct spliterator *source);

/* Gives each remaining batch to `visit`, on this thread, until that returns false. */
void spliterator_for_each(struct spliterator *source, bool (*visit)(void *, struct batch *),
                          void *context);

/* About how many records remain, or UNKNOWN_SIZE. Not while another thread advances. */
uint64_t spliterator_estimate(const struct spliterator *source);

/* Moves a prefix into a new source; NULL if it cannot. That is about half of what is in memory, and
 * one batch of a file, which then has the next batch's number. If `source` is SIZED, so is the
 * part. The part borrows from `source` and must be destroyed first. Safe from any thread. */
struct spliterator *spliterator_split(struct spliterator *source);
