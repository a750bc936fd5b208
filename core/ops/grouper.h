/* What group.c, which folds records into tables, shares with group_finish.c, which makes rows of
 * them. For those two alone. */
#pragma once

#include "core/base/hash_map.h"
#include "core/ops/group.h"
#include "core/ops/shards.h"
#include "core/store/sorter.h"

/* The origin of a part says which it is. */
enum part_kind { PART_STATE, PART_TALLY, PART_PILE };

struct group_stage {
    struct stage stage;
    struct grouping grouping;
    enum group_mode mode;
};

struct keyed_pile {
    struct pile pile;
    struct slice key;
    const struct keyed_pile *older;
};

struct groups {
    struct grouper *grouper;
    pthread_mutex_t lock; /* a lane's, against a snapshot */
    bool uses_shards;     /* a lane does */
    struct hash_map states;
    struct hash_map tallies;
    struct arena heap;
    const struct keyed_pile *piles;
    struct arena pile_heap; /* lasts until the rows are made */
    size_t piled;           /* its part of the grouper's */
    bool packed;            /* some of its groups are among the parts */
    struct batch scratch;   /* for reducing */
    char apart[CACHE_LINE]; /* from the next one's cache line */
};

struct grouper {
    const struct group_stage *stage;
    struct pool *pool;
    size_t lane_memory;
    struct groups *lanes;
    struct shards locks;
    struct groups *shards; /* they follow the lanes, in one array */
    struct spill spill;
    struct sorter *parts;
    struct sorter *rows;
    bool in_tables; /* the groups are reduced from the shards, and not from the parts */
    atomic_uint_least64_t version; /* how many batches have had records */
    atomic_size_t piled;           /* the bytes of all the piles, up to each one's last batch */
    size_t reducers;               /* how many lanes share the groups out */
};

static inline size_t grouper_table_count(const struct grouper *grouper) {
    return pool_parallelism(grouper->pool) + grouper->locks.count;
}

static inline bool grouper_goes_on(const struct grouper *grouper) {
    return !budget_is_withdrawn(grouper->spill.budget);
}

/* Leaves the tables empty. */
void groups_release(struct groups *groups);

/* Likewise, after packing them into that lane of the grouper's parts. */
void groups_move_to_parts(struct groups *groups, size_t lane);

/* Adds their piles, as they are now, to that lane of the grouper's parts. */
void groups_lend_piles(const struct groups *groups, struct grouper *grouper, size_t lane);

/* Empties `packed`. */
void grouper_add_part(struct sorter *sorter, size_t lane, enum part_kind kind, struct slice key,
                      struct buffer *packed);

struct spliterator *grouper_finish(void *shared);
