/* An entry is the value, the key's size and the key. A slot is one word: the top of the key's hash,
 * and the place of its entry. So growth touches no entry, and a probe nearly always only the right
 * one. At most half the slots are taken.
 *
 * A large map spends its time waiting for cache lines. So a probe starts at a bucket of slots
 * that lie on one line, and a walk takes the entries as they lie. */
#include "core/base/hash_map.h"

#include <stdlib.h>

#include "core/base/memory.h"
#include "core/base/short_key.h"

/* A place is a chunk's number from one, and an offset in words. */
enum { OFFSET_BITS = 29, CHUNK_BITS = 7, PLACE_BITS = OFFSET_BITS + CHUNK_BITS, WORD = 8 };
enum { FIRST_CAPACITY = 64, BUCKET = 8, FIRST_CHUNK = 4 << 10 };

#define LARGEST_CHUNK ((size_t)WORD << OFFSET_BITS)

struct hash_map_chunk {
    char *bytes;
    size_t size, used;
};

void hash_map_init(struct hash_map *map, size_t value_size) {
    *map = (struct hash_map){.value_size = value_size};
}

static void release_slots(struct hash_map *map) {
    memory_release_pages(map->slots, map->capacity * sizeof *map->slots);
}

void hash_map_release(struct hash_map *map) {
    release_slots(map);
    for (size_t i = 1; i <= map->chunk_count; i++)
        memory_release_pages(map->chunks[i].bytes, map->chunks[i].size);
    free(map->chunks);
    hash_map_init(map, map->value_size);
}

struct slice hash_map_key(const struct hash_map *map, const void *value) {
    const char *after_value = (const char *)value + map->value_size;
    uint32_t size = 0;
    memcpy(&size, after_value, sizeof size);
    return (struct slice){after_value + sizeof size, size};
}

/* For an empty slot it is the start of the newest chunk. */
ALWAYS_INLINE char *entry_in(const struct hash_map *map, uint64_t slot) {
    return map->chunks[slot >> OFFSET_BITS & ((1U << CHUNK_BITS) - 1)].bytes +
           (slot & ((1U << OFFSET_BITS) - 1)) * WORD;
}

/* A short key is read with some of its padding, which may lie on the next cache line. */
ALWAYS_INLINE void prefetch_entry(const struct hash_map *map, const char *entry, size_t key_size) {
    __builtin_prefetch(entry);
    __builtin_prefetch(entry + map->value_size + sizeof(uint32_t) - 1 +
                       size_max(key_size, SHORT_KEY_SIZE));
}

ALWAYS_INLINE bool hashes_agree(uint64_t slot, uint64_t hash) {
    return (slot ^ hash) >> PLACE_BITS == 0;
}

/* Takes a hash, or a slot. */
ALWAYS_INLINE size_t home_of(const struct hash_map *map, uint64_t hash) {
    return hash >> PLACE_BITS << map->home_shift & (map->capacity - 1);
}

/* The key's slot, or the empty one where it belongs. */
static inline uint64_t *probe(const struct hash_map *map, struct slice key, uint64_t hash) {
    for (size_t at = home_of(map, hash);; at = (at + 1) & (map->capacity - 1)) {
        uint64_t slot = map->slots[at];
        if (!slot ||
            (hashes_agree(slot, hash) && slice_equal(hash_map_key(map, entry_in(map, slot)), key)))
            return &map->slots[at];
    }
}

/* The first empty slot, with no branch if the bucket has one. Buckets fill from the front. */
ALWAYS_INLINE uint64_t *vacancy(const struct hash_map *map, uint64_t hash) {
    size_t at = home_of(map, hash);
    while (map->slots[at + BUCKET - 1])
        at = (at + BUCKET) & (map->capacity - 1);
    uint64_t *bucket = &map->slots[at];
    size_t taken = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < BUCKET - 1; i++)
        taken += bucket[i] != 0;
    return bucket + taken;
}

static void resize(struct hash_map *map, size_t capacity) {
    struct hash_map old = *map;
    map->capacity = size_max(capacity, FIRST_CAPACITY);
    /* With more buckets than a slot has hashes, the homes are spread out. */
    map->home_shift =
        (unsigned)__builtin_ctzll(size_max(BUCKET, map->capacity >> (64 - PLACE_BITS)));
    map->slots = memory_pages(map->capacity * sizeof *map->slots);
    size_t taken = 0;
    for (size_t i = 0; i < old.capacity; i++) {
        old.slots[taken] = old.slots[i];
        taken += old.slots[i] != 0;
    }
    for (size_t i = 0; i < taken; i++)
        *vacancy(map, old.slots[i]) = old.slots[i];
    release_slots(&old);
}

/* Powers of two share huge pages. */
static size_t chunk_size_within(size_t most) {
    return (size_t)1 << (63 - __builtin_clzll(size_min(most, LARGEST_CHUNK)));
}

static void add_chunk(struct hash_map *map, size_t room) {
    if (map->chunk_count + 1 == 1U << CHUNK_BITS)
        memory_exhausted();
    size_t size = size_max(chunk_size_within(map->held + FIRST_CHUNK), room);
    map->chunks = memory_resize(map->chunks, (++map->chunk_count + 1) * sizeof *map->chunks);
    map->chunks[0] = map->chunks[map->chunk_count] =
        (struct hash_map_chunk){memory_pages(size), size};
    map->held += size;
}

void hash_map_init_like(struct hash_map *map, const struct hash_map *other) {
    hash_map_init(map, other->value_size);
    if (other->count == 0)
        return;
    resize(map, other->capacity / 2);
    add_chunk(map, chunk_size_within((other->held + FIRST_CHUNK) / 2));
}

static size_t room_in(const struct hash_map_chunk *chunk) {
    return chunk->size - chunk->used;
}

static size_t entry_size(const struct hash_map *map, size_t key_size) {
    return (map->value_size + sizeof(uint32_t) + key_size + WORD - 1) / WORD * WORD;
}

/* Returns its place. */
static uint64_t add_entry(struct hash_map *map, struct slice key) {
    uint32_t key_size = (uint32_t)key.size;
    size_t size = entry_size(map, key.size);
    if (map->chunk_count == 0 || room_in(&map->chunks[map->chunk_count]) < size + PADDING)
        add_chunk(map, size + PADDING);
    struct hash_map_chunk *chunk = &map->chunks[map->chunk_count];
    size_t offset = chunk->used;
    char *after_value = chunk->bytes + offset + map->value_size;
    memcpy(after_value, &key_size, sizeof key_size);
    memcpy(after_value + sizeof key_size, key.bytes, key.size);
    chunk->used += size;
    map->count++;
    return map->chunk_count << OFFSET_BITS | offset / WORD;
}

void *hash_map_find(const struct hash_map *map, struct slice key, uint64_t hash) {
    uint64_t slot = map->count > 0 ? *probe(map, key, hash) : 0;
    return slot ? entry_in(map, slot) : NULL;
}

void *hash_map_intern(struct hash_map *map, struct slice key, uint64_t hash) {
    if (2 * map->count >= map->capacity)
        resize(map, 2 * map->capacity);
    uint64_t *slot = probe(map, key, hash);
    if (!*slot)
        *slot = hash >> PLACE_BITS << PLACE_BITS | add_entry(map, key);
    return entry_in(map, *slot);
}

/* A slot of the key's own bucket that has its hash, or else an empty one. */
ALWAYS_INLINE uint64_t likely_slot(const struct hash_map *map, uint64_t hash) {
    const uint64_t *bucket = &map->slots[home_of(map, hash)];
    uint64_t likely = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < BUCKET; i++)
        likely = hashes_agree(bucket[i], hash) ? bucket[i] : likely;
    return likely;
}

/* `likely` is the entry that the key probably has, or NULL. */
ALWAYS_INLINE void *confirm(struct hash_map *map, void *likely, struct slice key, uint64_t hash,
                            bool interning) {
    if (likely && keys_equal(key, hash_map_key(map, likely)))
        return likely;
    return interning ? hash_map_intern(map, key, hash) : hash_map_find(map, key, hash);
}

/* Each turn takes three keys a step further: to a bucket, to an entry, and to an answer. */
static void look_up_ahead(struct hash_map *map, const struct slice *keys, const uint64_t *hashes,
                          size_t count, bool interning, void **values) {
    enum { AHEAD = 32 };
    for (size_t turn = 0; turn < count + AHEAD + AHEAD; turn++) {
        if (turn < count)
            __builtin_prefetch(&map->slots[home_of(map, hashes[turn])]);
        size_t i = turn - AHEAD;
        if (i < count) {
            uint64_t slot = likely_slot(map, hashes[i]);
            char *entry = entry_in(map, slot);
            prefetch_entry(map, entry, keys[i].size);
            values[i] = slot ? entry : NULL;
        }
        i -= AHEAD;
        if (i < count)
            values[i] = confirm(map, values[i], keys[i], hashes[i], interning);
    }
}

void hash_map_look_up_each(struct hash_map *map, const struct slice *keys, const uint64_t *hashes,
                           size_t count, bool interning, void **values) {
    enum { STAYS_IN_CACHE = 1 << 10 };
    if (map->count > STAYS_IN_CACHE) {
        look_up_ahead(map, keys, hashes, count, interning, values);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t slot = map->count > 0 ? likely_slot(map, hashes[i]) : 0;
        values[i] = confirm(map, slot ? entry_in(map, slot) : NULL, keys[i], hashes[i], interning);
    }
}

/* The cursor is the place of the next entry, or the end of a chunk's entries. */
void *hash_map_next(const struct hash_map *map, size_t *cursor) {
    for (size_t chunk; map->count > 0 && (chunk = *cursor >> OFFSET_BITS) <= map->chunk_count;
         *cursor = (chunk + 1) << OFFSET_BITS) {
        if (*cursor % (1U << OFFSET_BITS) * WORD < map->chunks[chunk].used) {
            char *entry = entry_in(map, *cursor);
            *cursor += entry_size(map, hash_map_key(map, entry).size) / WORD;
            return entry;
        }
    }
    return NULL;
}

/* The system gives the pages of a large chunk only as they are touched. */
size_t hash_map_footprint(const struct hash_map *map) {
    struct hash_map_chunk newest =
        map->chunk_count > 0 ? map->chunks[map->chunk_count] : (struct hash_map_chunk){0};
    size_t untouched =
        newest.size - size_min(newest.size, (newest.used / HUGE_PAGE + 1) * HUGE_PAGE);
    return map->capacity * sizeof *map->slots + map->held - untouched;
}
