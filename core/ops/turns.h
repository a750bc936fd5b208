/* Shards that batches take in turn, for state that must see each key's records in order.
 *
 * The ordered step only books a batch's turns. Its chore then visits each shard once the batches
 * before it have, so different shards are worked on side by side. No chore waits for long, since
 * every earlier batch is in the hands of a lane that is doing its own. */
#pragma once

#include <stdatomic.h>

#include "core/ops/shards.h"

struct turns {
    size_t count; /* of the shards, which are the caller's */
    pthread_mutex_t lock;
    pthread_cond_t passed;
    atomic_size_t sleepers;
    uint64_t booked[MAX_SHARDS];
    struct {
        atomic_uint_least64_t now; /* whose turn it is */
        atomic_int_least64_t serial_time;
        char apart[CACHE_LINE]; /* from the next one's cache line */
    } shards[MAX_SHARDS];
};

struct booking {
    struct turns *turns;
    uint64_t shards; /* a bit for each that is left */
    size_t taken;    /* the one whose turn it has, plus one */
    uint64_t numbers[MAX_SHARDS];
};

/* The count is a power of two, up to MAX_SHARDS. */
void turns_init(struct turns *turns, size_t count);
void turns_release(struct turns *turns);

static inline uint64_t turns_of_all(const struct turns *turns) {
    return UINT64_MAX >> (MAX_SHARDS - turns->count);
}

/* These two are for the ordered step. Every booking must be taken. */
void turns_book(struct turns *turns, uint64_t shards, struct booking *booking);
void turns_await_all(struct turns *turns);

/* Passes on the turn that it has, and waits for its next. False if none is left. From any thread:
 *     for (size_t shard; turns_next(booking, &shard);) */
bool turns_next(struct booking *booking, size_t *shard);
