/* The operations. Each call appends one stage to a pipeline.
 *
 * Callbacks work on a whole batch, with the `local` of their stage's closure. They may raise notes
 * at the position of the record in hand, and may stop at a fatal one. What they make goes into the
 * batch's arena. */
#pragma once

#include "core/store/keyed.h"
#include "core/stream/sink.h"
#include "core/stream/stamp.h"

enum until { UNTIL_END = -1, UNTIL_FALSE, UNTIL_TRUE };

/* Sets holds[i] for each record, up to the first whose verdict is `until`. Returns the index of
 * that record, or the batch's count. */
typedef size_t predicate_fn(void *local, struct batch *batch, bool *holds, enum until until);

/* Changes the records. */
typedef void mapper_fn(void *local, struct batch *batch);

struct predicate {
    struct closure closure;
    predicate_fn *test;
};

struct mapper {
    struct closure closure;
    mapper_fn *apply;
};

struct stage *filter_stage(struct pipeline *pipeline, struct predicate predicate);

struct neighbourhood {
    uint64_t before, after;
    const struct record
        *separator; /* stands wherever records are left out between others; or NULL */
};

/* A filter that also keeps the neighbours of each record that passes. */
struct stage *context_stage(struct pipeline *pipeline, struct predicate predicate,
                            struct neighbourhood near);

struct time_range {
    struct stamp_range range;
    struct note unstamped;    /* for each record before its input's first stamp, which is dropped */
    struct note stepped_back; /* for each that breaks the promise of the range's slack */
    const size_t
        *last_input; /* with that promise, the stage stops when this one is past the range */
};

/* Keeps the records whose stamps are in a range. */
struct stage *time_range_stage(struct pipeline *pipeline, struct key_maker stamps,
                               struct time_range settings);

/* One record for each. */
struct stage *map_stage(struct pipeline *pipeline, struct mapper mapper);

/* Any number for each, through `struct rewrite`. */
struct stage *flatmap_stage(struct pipeline *pipeline, struct mapper mapper);

/* Leaves each record's text as it is. */
struct stage *peek_stage(struct pipeline *pipeline, struct mapper mapper);

/* A flatmap that sees every batch in order, with one `local`. `end`, unless it is NULL, appends
 * what it held back. */
struct stage *sequential_stage(struct pipeline *pipeline, struct mapper mapper, mapper_fn *end);

/* `prepare` runs on the workers, and leaves what it has worked out in the batch's `handover`.
 * `step` then sees every batch in order, with one `local`, and may leave a chore. Neither changes a
 * record, and the next stage finds the handover as they left it. `end` may be NULL. */
struct steps {
    struct closure closure;
    mapper_fn *prepare;
    mapper_fn *step;
    mapper_fn *end;
    bool drops; /* `step` may drop records */
};

struct stage *stepwise_stage(struct pipeline *pipeline, struct steps steps);

/* Puts the records of a hoard, which is sealed before the run, ahead of the stream. They get this
 * origin. */
#define PRELUDE_ORIGIN (NO_ORIGIN - 2)
struct hoard;
struct stage *prelude_stage(struct pipeline *pipeline, struct hoard *hoard);

struct stage *unordered_stage(struct pipeline *pipeline);

struct stage *limit_stage(struct pipeline *pipeline, uint64_t count);
struct stage *skip_stage(struct pipeline *pipeline, uint64_t count);
struct stage *last_stage(struct pipeline *pipeline, uint64_t count);
struct stage *skip_last_stage(struct pipeline *pipeline, uint64_t count);

/* Keeps that many records, in their order. Which they are depends only on their places and the
 * seed. */
struct stage *sample_stage(struct pipeline *pipeline, uint64_t count, uint64_t seed);

struct stage *takewhile_stage(struct pipeline *pipeline, struct predicate predicate);
struct stage *dropwhile_stage(struct pipeline *pipeline, struct predicate predicate);

/* Joins each record that fails `starts` to the one before it, with LF, within one input. The
 * result has the origin and the extra bytes of its first line. A NOTE_QUIET ends a record too. */
struct stage *gather_stage(struct pipeline *pipeline, struct predicate starts);

/* Keeps the first record of each key. */
struct stage *distinct_stage(struct pipeline *pipeline, struct key_maker key_maker);

/* Keeps the first `most` of each key, and counts afresh a span after the first, or NEVER. */
struct stage *limit_by_stage(struct pipeline *pipeline, struct key_maker keys, uint64_t most,
                             int64_t span);

/* Keeps the last `most` of each key, in their order. `again` makes the same keys, and raises no
 * notes. */
struct stage *last_by_stage(struct pipeline *pipeline, struct key_maker keys,
                            struct key_maker again, uint64_t most);

/* Some of a batch's records, in their order: record indexes[i] has states[i]. */
struct keyed_states {
    size_t count;
    const uint32_t *indexes;
    void *const *states;
    struct arena *heap; /* for what the states point to */
};

/* Changes each record by a state that its key's records have built up. The first three callbacks
 * and the rules get a `local` of the keys' closure. */
struct per_key {
    struct key_maker keys;
    struct state_rules rules;

    /* On the workers: returns what `update` will need, in the batch's arena. */
    void *(*prepare)(void *local, struct batch *batch);

    /* Each key's records come in order, and other keys' are updated meanwhile. */
    void (*update)(void *local, struct batch *batch, struct keyed_states some, void *work);

    /* On the workers again, with that work as the batch's handover. If that is NULL, the records
     * have been finished. */
    struct mapper finish;
};

struct stage *per_key_stage(struct pipeline *pipeline, struct per_key how);

/* Stable, and ascending by key. */
struct stage *sorted_stage(struct pipeline *pipeline, struct key_maker key_maker);

/* Yields one record, whose text is the number of records; `finish` may then change it. */
struct stage *count_stage(struct pipeline *pipeline, struct mapper finish);

/* The terminal that stops at the first record whose verdict is `sought`, and calls `found`. */
struct stage *match_stage(struct pipeline *pipeline, struct predicate predicate, bool sought,
                          void (*found)(void *context, const struct record *record), void *context);

/* Chooses each stage's strategy from the flags, and removes the stages that cannot matter. The
 * pipeline must be complete. */
void optimize(struct pipeline *pipeline);
