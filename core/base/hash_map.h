/* A hash map from byte strings to fixed-size values: open addressing, no removal. It copies its
 * keys, and values never move. One thread at a time, or any number that only look up. */
#pragma once

#include "core/base/arena.h"

struct hash_map {
    uint64_t *slots;
    size_t capacity; /* zero or a power of two */
    unsigned home_shift;
    size_t count;
    size_t value_size;
    struct hash_map_chunk *chunks; /* of entries, from 1 on; the newest is at 0 too, as if empty */
    size_t chunk_count;
    size_t held; /* the size of all the chunks */
};

void hash_map_init(struct hash_map *map, size_t value_size);

/* For a map that is likely to grow as large as another: it starts at half of that size. */
void hash_map_init_like(struct hash_map *map, const struct hash_map *other);

/* Leaves the map empty and ready for more. */
void hash_map_release(struct hash_map *map);

/* The key's value, or NULL. `hash` comes from hash.h. */
void *hash_map_find(const struct hash_map *map, struct slice key, uint64_t hash);

/* The key's value, which starts out zeroed. */
void *hash_map_intern(struct hash_map *map, struct slice key, uint64_t hash);

/* hash_map_intern, or else hash_map_find, for many padded keys, with their cache misses overlapped.
 */
void hash_map_look_up_each(struct hash_map *map, const struct slice *keys, const uint64_t *hashes,
                           size_t count, bool interning, void **values);

/* The key, padded, of one of the map's values. */
struct slice hash_map_key(const struct hash_map *map, const void *value);

/* Walks the values in the order of their making: start `*cursor` at zero, and stop at NULL. */
void *hash_map_next(const struct hash_map *map, size_t *cursor);

/* The bytes held from the system. */
size_t hash_map_footprint(const struct hash_map *map);
