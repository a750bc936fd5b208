/* A hash table from byte strings to fixed-size values: open addressing, no removal. It copies its
 * keys, and values never move. One thread at a time, or any number that only look up. */
#pragma once

#include "core/base/arena.h"

struct table {
    uint64_t *slots;
    size_t capacity; /* zero or a power of two */
    unsigned home_shift;
    size_t count;
    size_t value_size;
    struct table_chunk *chunks; /* of entries, from 1 on; the newest is at 0 too */
    size_t chunk_count;
    size_t held, used; /* the size of all the chunks, and the part of the newest that is taken */
};

void table_init(struct table *table, size_t value_size);

/* Leaves the table empty and ready for more. */
void table_release(struct table *table);

/* The key's value, or NULL. `hash` comes from hash.h. */
void *table_find(const struct table *table, struct slice key, uint64_t hash);

/* The key's value, which starts out zeroed. */
void *table_intern(struct table *table, struct slice key, uint64_t hash);

/* table_intern, or else table_find, for many padded keys, with their cache misses overlapped. */
void table_look_up_each(struct table *table, const struct slice *keys, const uint64_t *hashes,
                        size_t count, bool interning, void **values);

/* The key, padded, of one of the table's values. */
struct slice table_key(const struct table *table, const void *value);

/* Walks the values in no useful order: start `*cursor` at zero, and stop at NULL. */
void *table_next(const struct table *table, size_t *cursor);

/* The bytes held from the system. */
size_t table_footprint(const struct table *table);
