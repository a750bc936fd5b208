#include "core/store/keyed.h"

#include <assert.h>

#include "core/base/hash.h"

static bool can_expire(const struct keyed_store *store) {
    return store->rules.span != NEVER;
}

static int64_t *expiry_of(const struct keyed_store *store, void *state) {
    return (int64_t *)state + store->rules.size / sizeof(int64_t);
}

void keyed_store_init(struct keyed_store *store, struct state_rules rules, void *local) {
    assert(rules.size % sizeof(int64_t) == 0);
    *store = (struct keyed_store){.rules = rules, .local = local, .first_loss = NEVER};
    hash_map_init(&store->map, rules.size + (can_expire(store) ? sizeof(int64_t) : 0));
}

void keyed_store_release(struct keyed_store *store) {
    hash_map_release(&store->map);
    arena_release(&store->heap);
    batch_release(&store->scratch);
    keyed_store_init(store, store->rules, store->local);
}

size_t keyed_store_footprint(const struct keyed_store *store) {
    return hash_map_footprint(&store->map) + store->heap.footprint;
}

void keyed_store_remove(struct keyed_store *store, void *state) {
    memset(state, 0, store->map.value_size);
    store->first_loss = 0;
}

void keyed_store_touch(struct keyed_store *store, void *state, int64_t now) {
    if (!can_expire(store))
        return;
    int64_t *expiry = expiry_of(store, state);
    if (*expiry <= now)
        memset(state, 0, store->rules.size);
    if (*expiry <= now || store->rules.renews)
        *expiry = time_after(now, store->rules.span);
    store->first_loss = time_earlier(store->first_loss, *expiry);
}

void keyed_store_pack(struct keyed_store *store, void *state, int64_t now, struct buffer *packed) {
    struct slice plain = {state, store->rules.size};
    while (plain.size > 0 && plain.bytes[plain.size - 1] == '\0')
        plain.size--;
    packed->size = 0;
    if (plain.size == 0 || (can_expire(store) && *expiry_of(store, state) <= now))
        return;
    if (can_expire(store))
        buffer_write(packed, expiry_of(store, state), sizeof(int64_t));
    if (!store->rules.pack) {
        buffer_append(packed, plain);
        return;
    }
    batch_reset(&store->scratch);
    store->rules.pack(store->local, state, packed, &store->scratch);
}

void keyed_store_unpack(struct keyed_store *store, void *state, struct slice packed,
                        struct arena *heap) {
    if (can_expire(store)) {
        *expiry_of(store, state) = (int64_t)word_at(packed.bytes);
        packed = slice_after(packed, sizeof(int64_t));
    }
    if (!store->rules.unpack) {
        memcpy(state, packed.bytes, packed.size);
        return;
    }
    batch_reset(&store->scratch);
    store->rules.unpack(store->local, state, packed, heap, &store->scratch);
}

bool keyed_store_has_expired(const struct keyed_store *store, struct slice packed, int64_t now) {
    return can_expire(store) && (int64_t)word_at(packed.bytes) <= now;
}

static void tidy(struct keyed_store *store, int64_t now) {
    struct hash_map old_map = store->map;
    struct arena old_heap = store->heap;
    hash_map_init(&store->map, old_map.value_size);
    store->heap = (struct arena){0};
    store->first_loss = NEVER;
    struct buffer packed = {0};
    size_t cursor = 0;
    for (void *old; (old = hash_map_next(&old_map, &cursor));) {
        keyed_store_pack(store, old, now, &packed);
        if (packed.size == 0)
            continue;
        struct slice key = hash_map_key(&old_map, old);
        void *state = hash_map_intern(&store->map, key, hash_bytes(key));
        keyed_store_unpack(store, state, buffer_slice(&packed), &store->heap);
        if (can_expire(store))
            store->first_loss = time_earlier(store->first_loss, *expiry_of(store, state));
    }
    buffer_release(&packed);
    hash_map_release(&old_map);
    arena_release(&old_heap);
    store->tidy_footprint = keyed_store_footprint(store);
}

void keyed_store_states(struct keyed_store *store, const struct slice *keys, const uint64_t *hashes,
                        size_t count, int64_t now, void **states) {
    enum { WORTH_TIDYING = 32 << 10 };
    if (now >= store->first_loss &&
        keyed_store_footprint(store) > size_max(2 * store->tidy_footprint, WORTH_TIDYING))
        tidy(store, now);
    hash_map_look_up_each(&store->map, keys, hashes, count, true, states);
    for (size_t i = 0; can_expire(store) && i < count; i++)
        keyed_store_touch(store, states[i], now);
}

void *keyed_store_state(struct keyed_store *store, struct slice key, int64_t now) {
    void *state = NULL;
    keyed_store_states(store, &key, &(uint64_t){hash_bytes(key)}, 1, now, &state);
    return state;
}
