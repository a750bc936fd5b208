/* Keys dealt by their hashes among shards, each with a lock, so that many threads can share one
 * table in parts. The tables are the caller's. Safe from any thread. */
#pragma once

#include <pthread.h>

#include "core/base/arena.h"
#include "core/base/memory.h"

enum { MAX_SHARDS = 64 };

struct shards {
    size_t count;   /* a power of two */
    bool read_only; /* from now on, so no lock is taken */
    struct {
        pthread_mutex_t mutex;
        char apart[CACHE_LINE]; /* from the next one's cache line */
    } locks[MAX_SHARDS];
};

/* Enough that this many threads seldom meet. */
size_t shards_needed(size_t threads);
void shards_init(struct shards *shards, size_t threads);
void shards_release(struct shards *shards);

/* Some of the keys, in the order that they had. */
struct key_list {
    size_t count;
    const uint32_t *indexes; /* among all the keys */
    const struct slice *keys;
    const uint64_t *hashes;
};

/* All the keys as one list, in `arena`. */
struct key_list key_list_of(const struct slice *keys, size_t count, struct arena *arena);

struct dealt_keys {
    struct key_list all;           /* ordered by shard */
    size_t starts[MAX_SHARDS + 1]; /* of each shard's */
    uint64_t shards;               /* a bit for each that has any */
};

/* In `arena`. */
struct dealt_keys *shards_deal(size_t shard_count, struct key_list all, struct arena *arena);
struct key_list dealt_to(const struct dealt_keys *dealt, size_t shard);

typedef void shard_visitor(void *context, size_t shard, struct key_list list);

/* Calls `visit` once for each shard that has any of the keys, with any lock held. */
void shards_visit(struct shards *shards, struct key_list all, struct arena *arena,
                  shard_visitor *visit, void *context);
