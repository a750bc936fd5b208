/* A hoard: blocks of bytes that are kept to be read again, in memory while that lasts and then on
 * disk. Any thread may add blocks until it is sealed, and any may read them after that. */
#pragma once

#include "core/base/arena.h"
#include "core/base/buffer.h"
#include "core/sched/pool.h"
#include "core/store/spill.h"
#include "core/stream/batch.h"

struct hoarded {
    uint64_t number;   /* by which the blocks are put in order */
    const char *bytes; /* NULL if it is on disk */
    struct extent extent;
    size_t count;   /* of the records that it stands for */
    uint64_t first; /* how many of those the earlier blocks have; set by hoard_seal */
};

struct hoard {
    struct spill spill; /* whose error the owner checks before it trusts a result */
    size_t memory;
    pthread_mutex_t lock;
    struct arena arena;
    struct hoarded *blocks;
    size_t count, capacity;
    uint64_t total; /* of the blocks' counts */
};

void hoard_init(struct hoard *hoard, const struct budget *budget, size_t memory);
void hoard_release(struct hoard *hoard);

/* Copies the bytes, unless they stand for no record. */
void hoard_add(struct hoard *hoard, uint64_t number, struct slice bytes, size_t count);
void hoard_seal(struct hoard *hoard);

/* A block, padded and aligned, perhaps in `room`. It is empty if the disk has failed. */
struct slice hoard_read(struct hoard *hoard, size_t index, struct buffer *room);

/* Gives each block that can be read to `visit`. Calls with one `lane`, which is less than the
 * pool's parallelism, come one at a time. With no pool they come in order, on this thread. */
typedef void hoard_visitor(void *context, size_t lane, const struct hoarded *block,
                           struct slice bytes);
void hoard_scan(struct hoard *hoard, struct pool *pool, hoard_visitor *visit, void *context);

/* A block of a batch's records is a run of items (item.h). The keys are padded, or NULL. */
void hoard_pack(struct buffer *out, const struct batch *batch, const struct slice *keys);

/* Appends the records, which borrow the bytes, and for which marks[i] is set unless it is NULL. */
void hoard_unpack(struct slice bytes, const bool *marks, struct batch *batch);
