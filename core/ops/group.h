/* The barrier behind `count by`, `top` and `stats`.
 *
 * Each worker folds records into its own table of states, until that has many keys. From then on it
 * folds into tables that all share, partitioned by hash, so that no key is held once for each. A
 * table that outgrows its memory is packed into a sorter, as are tallies and states from elsewhere.
 * In the sorter's order the parts of each group meet, and are combined. With nothing for the
 * sorter, they meet in the shared tables.
 *
 * What would make a state grow without bound goes into tallies instead: counts under keys that
 * start with their group's key. They come back in key order, just after the group. So no group's
 * key may be the start of another's.
 *
 * Where few values repeat, a pile is much cheaper. Only a reference to it goes through the sorter,
 * and its words stay in memory. So piles take the place of tallies only while there is room. */
#pragma once

#include "core/ops/ops.h"
#include "core/store/pile.h"

/* A worker's tables, or one shard's, as `fold` sees them. */
struct groups;

/* Some of a batch's records: record indexes[i] has states[i], in `groups`. */
struct dealt_states {
    struct groups *groups;
    size_t count;
    const uint32_t *indexes;
    void *const *states;
};

/* Hands the state of each key to `update`, in one call or several. A state may get the records of
 * different batches out of order. */
void groups_update(struct groups *groups, struct batch *batch, const struct slice *keys,
                   size_t count, void (*update)(void *context, struct dealt_states dealt),
                   void *context);

/* The state, or the uint64_t tally, of each padded key in these very tables, zeroed at first. The
 * array is in the batch's arena. */
void **groups_states(struct groups *groups, struct batch *batch, const struct slice *keys,
                     size_t count);
void **groups_tallies(struct groups *groups, struct batch *batch, const struct slice *keys,
                      size_t count);

/* For one padded key. They last until the end of the batch, and the caller adds to the tally. */
void *groups_state(struct groups *groups, struct slice key, uint64_t hash);
uint64_t *groups_tally_of(struct groups *groups, struct slice key);

/* Whether a worker has seen so many keys that it uses the shared tables. */
bool groups_are_many(const struct groups *groups);

/* Memory that lasts as long as the states. */
struct arena *groups_heap(struct groups *groups);

/* Whether piles should take this batch's values. Ask for each batch. */
bool groups_favour_piles(struct groups *groups);

/* A new pile, for as long as the states last. It comes back ahead of the tallies that start with
 * its key. */
struct pile *groups_new_pile(struct groups *groups, struct slice key);

/* One combined group, as `finish` sees it. */
struct group;

/* The next tally, without the group's key. `*rest` lasts until the next call. */
bool group_next_tally(struct group *group, struct slice *rest, uint64_t *count);

/* Whether there is a next tally, and it comes before one with this `rest`. */
bool group_tally_precedes(const struct group *group, struct slice rest);

/* If piles come next, takes all that have one key, and says how many. They are in the arena. */
size_t group_next_piles(struct group *group, struct slice *rest, struct pile **piles,
                        struct arena *arena);

/* Rows leave in the order of their padded keys. group_wants is false for one that would not be
 * reached. */
bool group_wants(const struct group *group, struct slice order);
void group_emit(struct group *group, struct slice order, const struct record *row);

struct grouping {
    struct closure closure;
    size_t state_size; /* a multiple of eight */
    bool keyless;      /* there is one group, with the empty key, even if there is no record */
    uint64_t limit;    /* of the rows, or ALL_RECORDS */

    void (*fold)(void *local, struct batch *batch, struct groups *groups);

    /* If `whole`, the state has all of its group, and is packed the same however that was cut. */
    void (*pack)(void *local, void *state, bool whole, struct buffer *packed,
                 struct arena *scratch);

    /* Adds a packed state to `state`. Whole ones come in their order of arrival. */
    void (*combine)(void *local, void *state, struct slice packed, struct arena *heap);

    /* `scratch` is an empty batch, for its arena and for a fatal note. Threads finish neighbouring
     * states at once, so only a state that has tallies may be changed. */
    void (*finish)(void *local, struct slice key, void *state, struct group *group,
                   struct batch *scratch);
};

/* A state travels as a record whose text is the key and whose extra bytes are the rest. */
enum group_mode {
    GROUP_WHOLE,
    GROUP_TO_STATES = 1,   /* yields states and tallies, in key order, and no rows */
    GROUP_FROM_STATES = 2, /* takes those, and no records */
    GROUP_AMONG_STATES = GROUP_TO_STATES | GROUP_FROM_STATES,
};

struct stage *group_stage(struct pipeline *pipeline, struct grouping grouping,
                          enum group_mode mode);
