/* An entry is the value, the key's size and the key. A slot is one word: the top of the key's hash,
 * and the place of its entry. So growth touches no entry, and a probe nearly always only the right
 * one. At most half the slots are taken.
 *
 * A large table spends its time waiting for cache lines. So a probe starts at a bucket of slots
 * that lie on one line, and an entry that fits a line lies on one. */
#include "core/base/table.h"

#include <stdlib.h>

#include "core/base/memory.h"
#include "core/base/short_key.h"

/* A place is a chunk's number from one, and an offset in words. */
enum { OFFSET_BITS = 29, CHUNK_BITS = 7, PLACE_BITS = OFFSET_BITS + CHUNK_BITS, WORD = 8 };
enum { FIRST_CAPACITY = 64, BUCKET = 4, FIRST_CHUNK = 4 << 10 };

struct table_chunk {
    char *bytes;
    size_t size;
};

void table_init(struct table *table, size_t value_size) {
    *table = (struct table){.value_size = value_size};
}

static void release_slots(struct table *table) {
    memory_release_pages(table->slots, table->capacity * sizeof *table->slots);
}

void table_release(struct table *table) {
    release_slots(table);
    for (size_t i = 1; i <= table->chunk_count; i++)
        memory_release_pages(table->chunks[i].bytes, table->chunks[i].size);
    free(table->chunks);
    table_init(table, table->value_size);
}

struct slice table_key(const struct table *table, const void *value) {
    const char *after_value = (const char *)value + table->value_size;
    uint32_t size = 0;
    memcpy(&size, after_value, sizeof size);
    return (struct slice){after_value + sizeof size, size};
}

/* For an empty slot it is the start of the newest chunk. */
ALWAYS_INLINE char *entry_in(const struct table *table, uint64_t slot) {
    return table->chunks[slot >> OFFSET_BITS & ((1U << CHUNK_BITS) - 1)].bytes +
           (slot & ((1U << OFFSET_BITS) - 1)) * WORD;
}

ALWAYS_INLINE bool hashes_agree(uint64_t slot, uint64_t hash) {
    return (slot ^ hash) >> PLACE_BITS == 0;
}

/* Takes a hash, or a slot. */
ALWAYS_INLINE size_t home_of(const struct table *table, uint64_t hash) {
    return hash >> PLACE_BITS << table->home_shift & (table->capacity - 1);
}

/* The key's slot, or the empty one where it belongs. */
static inline uint64_t *probe(const struct table *table, struct slice key, uint64_t hash) {
    for (size_t at = home_of(table, hash);; at = (at + 1) & (table->capacity - 1)) {
        uint64_t slot = table->slots[at];
        if (!slot ||
            (hashes_agree(slot, hash) && slice_equal(table_key(table, entry_in(table, slot)), key)))
            return &table->slots[at];
    }
}

/* The first empty slot, with no branch if the bucket has one. Buckets fill from the front. */
ALWAYS_INLINE uint64_t *vacancy(const struct table *table, uint64_t hash) {
    size_t at = home_of(table, hash);
    while (table->slots[at + BUCKET - 1])
        at = (at + BUCKET) & (table->capacity - 1);
    uint64_t *bucket = &table->slots[at];
    _Static_assert(BUCKET == 4, "there is a term for each slot but the last");
    return bucket + (bucket[0] != 0) + (bucket[1] != 0) + (bucket[2] != 0);
}

static void grow(struct table *table) {
    struct table old = *table;
    table->capacity = size_max(2 * old.capacity, FIRST_CAPACITY);
    /* With more buckets than a slot has hashes, the homes are spread out. */
    table->home_shift =
        (unsigned)__builtin_ctzll(size_max(BUCKET, table->capacity >> (64 - PLACE_BITS)));
    table->slots = memory_pages(table->capacity * sizeof *table->slots);
    size_t taken = 0;
    for (size_t i = 0; i < old.capacity; i++) {
        old.slots[taken] = old.slots[i];
        taken += old.slots[i] != 0;
    }
    for (size_t i = 0; i < taken; i++)
        *vacancy(table, old.slots[i]) = old.slots[i];
    release_slots(&old);
}

static void add_chunk(struct table *table, size_t room) {
    const size_t largest = (size_t)WORD << OFFSET_BITS;
    if (table->chunk_count + 1 == 1U << CHUNK_BITS)
        memory_exhausted();
    size_t size = size_max(size_min(table->held + FIRST_CHUNK, largest), room);
    table->chunks =
        memory_resize(table->chunks, (++table->chunk_count + 1) * sizeof *table->chunks);
    table->chunks[0] = table->chunks[table->chunk_count] =
        (struct table_chunk){memory_pages(size), size};
    table->held += size;
    table->used = 0;
}

/* Returns its place. */
static uint64_t add_entry(struct table *table, struct slice key) {
    uint32_t key_size = (uint32_t)key.size;
    size_t size = (table->value_size + sizeof key_size + key.size + WORD - 1) / WORD * WORD;
    size_t room = CACHE_LINE + size + PADDING;
    if (table->chunk_count == 0 || table->chunks[0].size - table->used < room)
        add_chunk(table, room);
    size_t rest_of_line = -(uintptr_t)(table->chunks[0].bytes + table->used) % CACHE_LINE;
    size_t offset = table->used + (size > rest_of_line && size <= CACHE_LINE ? rest_of_line : 0);
    char *after_value = table->chunks[0].bytes + offset + table->value_size;
    memcpy(after_value, &key_size, sizeof key_size);
    memcpy(after_value + sizeof key_size, key.bytes, key.size);
    table->used = offset + size;
    table->count++;
    return table->chunk_count << OFFSET_BITS | offset / WORD;
}

void *table_find(const struct table *table, struct slice key, uint64_t hash) {
    uint64_t slot = table->count > 0 ? *probe(table, key, hash) : 0;
    return slot ? entry_in(table, slot) : NULL;
}

void *table_intern(struct table *table, struct slice key, uint64_t hash) {
    if (2 * table->count >= table->capacity)
        grow(table);
    uint64_t *slot = probe(table, key, hash);
    if (!*slot)
        *slot = hash >> PLACE_BITS << PLACE_BITS | add_entry(table, key);
    return entry_in(table, *slot);
}

/* A slot of the key's own bucket that has its hash, or else an empty one. */
ALWAYS_INLINE uint64_t likely_slot(const struct table *table, uint64_t hash) {
    const uint64_t *bucket = &table->slots[home_of(table, hash)];
    uint64_t likely = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < BUCKET; i++)
        likely = hashes_agree(bucket[i], hash) ? bucket[i] : likely;
    return likely;
}

/* `likely` is the entry that the key probably has, or NULL. */
ALWAYS_INLINE void *confirm(struct table *table, void *likely, struct slice key, uint64_t hash,
                            bool interning) {
    if (likely && keys_equal(key, table_key(table, likely)))
        return likely;
    return interning ? table_intern(table, key, hash) : table_find(table, key, hash);
}

/* Each turn takes three keys a step further: to a bucket, to an entry, and to an answer. */
static void look_up_ahead(struct table *table, const struct slice *keys, const uint64_t *hashes,
                          size_t count, bool interning, void **values) {
    enum { AHEAD = 16 };
    for (size_t turn = 0; turn < count + AHEAD + AHEAD; turn++) {
        if (turn < count)
            __builtin_prefetch(&table->slots[home_of(table, hashes[turn])]);
        size_t i = turn - AHEAD;
        if (i < count) {
            uint64_t slot = likely_slot(table, hashes[i]);
            char *entry = entry_in(table, slot);
            __builtin_prefetch(entry);
            __builtin_prefetch(entry + table->value_size + sizeof(uint32_t) - 1 + keys[i].size);
            values[i] = slot ? entry : NULL;
        }
        i -= AHEAD;
        if (i < count)
            values[i] = confirm(table, values[i], keys[i], hashes[i], interning);
    }
}

void table_look_up_each(struct table *table, const struct slice *keys, const uint64_t *hashes,
                        size_t count, bool interning, void **values) {
    enum { STAYS_IN_CACHE = 1 << 10 };
    if (table->count > STAYS_IN_CACHE) {
        look_up_ahead(table, keys, hashes, count, interning, values);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t slot = table->count > 0 ? likely_slot(table, hashes[i]) : 0;
        values[i] =
            confirm(table, slot ? entry_in(table, slot) : NULL, keys[i], hashes[i], interning);
    }
}

void *table_next(const struct table *table, size_t *cursor) {
    enum { AHEAD = 48 };
    for (; *cursor < table->capacity; ++*cursor) {
        __builtin_prefetch(
            entry_in(table, table->slots[(*cursor + AHEAD) & (table->capacity - 1)]));
        if (table->slots[*cursor])
            return entry_in(table, table->slots[(*cursor)++]);
    }
    return NULL;
}

/* The system gives the pages of a large chunk only as they are touched. */
size_t table_footprint(const struct table *table) {
    size_t newest = table->chunk_count > 0 ? table->chunks[0].size : 0;
    size_t untouched = newest - size_min(newest, (table->used / HUGE_PAGE + 1) * HUGE_PAGE);
    return table->capacity * sizeof *table->slots + table->held - untouched;
}
