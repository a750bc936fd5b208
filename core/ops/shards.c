#include "core/ops/shards.h"

#include "core/base/hash.h"

size_t shards_needed(size_t threads) {
    size_t count = 1;
    while (count < size_min(4 * (threads - 1), MAX_SHARDS))
        count *= 2;
    return count;
}

void shards_init(struct shards *shards, size_t threads) {
    shards->read_only = false;
    shards->count = shards_needed(threads);
    for (size_t i = 0; i < shards->count; i++)
        pthread_mutex_init(&shards->locks[i].mutex, NULL);
}

void shards_release(struct shards *shards) {
    for (size_t i = 0; i < shards->count; i++)
        pthread_mutex_destroy(&shards->locks[i].mutex);
}

struct key_list key_list_of(const struct slice *keys, size_t count, struct arena *arena) {
    uint32_t *indexes = ARENA_ARRAY(arena, uint32_t, count);
    uint64_t *hashes = ARENA_ARRAY(arena, uint64_t, count);
    for (size_t i = 0; i < count; i++)
        indexes[i] = (uint32_t)i;
    hash_each(keys, count, hashes);
    return (struct key_list){count, indexes, keys, hashes};
}

/* Orders the keys by shard. Those of shard s are then from starts[s] to starts[s + 1]. A table goes
 * by the high bits of a hash, so this takes the low ones. */
static struct key_list deal(size_t shard_count, struct key_list all, size_t *starts,
                            struct arena *arena) {
    if (shard_count == 1) {
        starts[1] = all.count;
        return all;
    }
    uint32_t *indexes = ARENA_ARRAY(arena, uint32_t, all.count);
    struct slice *keys = ARENA_ARRAY(arena, struct slice, all.count);
    uint64_t *hashes = ARENA_ARRAY(arena, uint64_t, all.count);
    uint32_t *ranks = ARENA_ARRAY(arena, uint32_t, all.count);
    for (size_t i = 0; i < all.count; i++)
        ranks[i] = (uint32_t)starts[1 + (all.hashes[i] & (shard_count - 1))]++;
    for (size_t shard = 1; shard <= shard_count; shard++)
        starts[shard] += starts[shard - 1];
    for (size_t i = 0; i < all.count; i++) {
        size_t at = starts[all.hashes[i] & (shard_count - 1)] + ranks[i];
        indexes[at] = (uint32_t)i;
        keys[at] = all.keys[i];
        hashes[at] = all.hashes[i];
    }
    return (struct key_list){all.count, indexes, keys, hashes};
}

struct dealt_keys *shards_deal(size_t shard_count, struct key_list all, struct arena *arena) {
    struct dealt_keys *dealt = ARENA_NEW(arena, struct dealt_keys);
    dealt->all = deal(shard_count, all, dealt->starts, arena);
    for (size_t shard = 0; shard < shard_count; shard++)
        dealt->shards |= (uint64_t)(dealt->starts[shard] < dealt->starts[shard + 1]) << shard;
    return dealt;
}

struct key_list dealt_to(const struct dealt_keys *dealt, size_t shard) {
    size_t begin = dealt->starts[shard];
    return (struct key_list){dealt->starts[shard + 1] - begin, dealt->all.indexes + begin,
                             dealt->all.keys + begin, dealt->all.hashes + begin};
}

void shards_visit(struct shards *shards, struct key_list all, struct arena *arena,
                  shard_visitor *visit, void *context) {
    const struct dealt_keys *dealt = shards_deal(shards->count, all, arena);
    uint64_t to_do = dealt->shards;
    /* Busy shards are left for later, and waited for only when they are all that is left. */
    for (size_t shard = 0, refusals = 0; to_do; shard = (shard + 1) & (shards->count - 1)) {
        pthread_mutex_t *lock = &shards->locks[shard].mutex;
        if (!(to_do >> shard & 1))
            continue;
        if (!shards->read_only &&
            (refusals++ < shards->count ? pthread_mutex_trylock(lock) : pthread_mutex_lock(lock)))
            continue;
        visit(context, shard, dealt_to(dealt, shard));
        if (!shards->read_only)
            pthread_mutex_unlock(lock);
        to_do &= ~((uint64_t)1 << shard);
        refusals = 0;
    }
}
