/* The keyed store: a state of a fixed size for each key, which can be removed, can expire, and
 * spills into a backlog (backlog.h).
 *
 * A state starts zeroed, and one that is all zeros is no state. So to remove one is to zero it, and
 * an expired one is zeroed when its key next comes. The room of both is taken back by copying the
 * others to a new map whenever the old one has doubled. That also frees what they had on the heap,
 * and costs a constant for each key. One thread at a time. */
#pragma once

#include "core/base/clock.h"
#include "core/base/hash_map.h"
#include "core/stream/batch.h"

struct state_rules {
    size_t size;  /* a multiple of eight */
    int64_t span; /* a state expires this long after it began, or NEVER */
    bool renews;  /* or rather after it was last asked for */

    /* NULL for a state of plain bytes. `scratch` is an empty batch, and `state` starts zeroed. */
    void (*pack)(void *local, void *state, struct buffer *packed, struct batch *scratch);
    void (*unpack)(void *local, void *state, struct slice packed, struct arena *heap,
                   struct batch *scratch);
};

struct keyed_store {
    struct state_rules rules;
    void *local;       /* for the rules */
    struct arena heap; /* for what the states point to */

    struct hash_map map; /* to a state, and then when it expires, if it can */
    size_t tidy_footprint;
    int64_t first_loss; /* no state can have gone before this time */
    struct batch scratch;
};

void keyed_store_init(struct keyed_store *store, struct state_rules rules, void *local);

/* Leaves it empty and ready for more. */
void keyed_store_release(struct keyed_store *store);

/* The states of padded keys. They stay where they are until the next of these calls. */
void keyed_store_states(struct keyed_store *store, const struct slice *keys, const uint64_t *hashes,
                        size_t count, int64_t now, void **states);
void *keyed_store_state(struct keyed_store *store, struct slice key, int64_t now);

void keyed_store_remove(struct keyed_store *store, void *state);

/* The bytes held from the system. */
size_t keyed_store_footprint(const struct keyed_store *store);

/* The rest is for a state that is outside the map, in `store->map.value_size` bytes. */

/* Does to it what asking for it does. */
void keyed_store_touch(struct keyed_store *store, void *state, int64_t now);

/* Fills `packed`, which stays empty if the state is none or has expired. */
void keyed_store_pack(struct keyed_store *store, void *state, int64_t now, struct buffer *packed);
void keyed_store_unpack(struct keyed_store *store, void *state, struct slice packed,
                        struct arena *heap);
bool keyed_store_has_expired(const struct keyed_store *store, struct slice packed, int64_t now);
