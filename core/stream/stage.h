/* Stage objects and the pipeline that chains them.
 *
 * A stage says what to do and holds no state, so one plan can serve many threads and many runs.
 * State lives in its sinks, one for each worker, and in what `open` makes for them to share. */
#pragma once

#include "core/base/arena.h"
#include "core/stream/flags.h"
#include "core/stream/spliterator.h"

struct channel;
struct run;
struct sink_type;
struct stage;

/* What a user could notice of a callback, besides its results. Ordered from least to most. */
enum effects {
    EFFECTS_NONE,
    EFFECTS_MAY_FAIL, /* a fatal note, at a limit */
    EFFECTS_VISIBLE,  /* other notes */
};

/* The caller's code for a stage. Each sink that calls it opens a `local` of its own, and that is
 * what the callbacks receive. Without `open` they receive `code`. */
struct closure {
    void *code;
    void *(*open)(void *code);
    void (*close)(void *local);
    enum effects effects;
    bool ignores_line_numbers; /* but for passing origins on, to records and notes */
};

enum stage_kind {
    STAGE_STATELESS,  /* runs wholly on the workers */
    STAGE_LAZY,       /* the workers prepare each batch, and one step finishes them in order */
    STAGE_SEQUENTIAL, /* sees every batch in order, with one state */
    STAGE_BARRIER,    /* takes all its input, and then is a source */
    STAGE_RELAY,      /* passes its input through a channel, and is a source meanwhile */
    STAGE_TERMINAL,
};

/* A strategy: one way to carry a stage out. Members that do not apply are NULL. */
struct stage_type {
    enum stage_kind kind;
    const char *strategy; /* for people */
    bool spills;          /* takes a share of the memory budget */
    const struct sink_type *worker;
    const struct sink_type *ordered;
    void *(*open)(const struct stage *stage, struct run *run);
    struct channel *(*inlet)(void *shared); /* a relay's */

    /* The output, which borrows from `shared`. A relay is asked again until it gives NULL. */
    struct spliterator *(*finish)(void *shared);
    void (*close)(void *shared);

    /* A barrier's, from any thread while it takes its input. The version changes with its state,
     * and is zero while that is empty. `snapshot` fills one that was just opened, or is false. */
    uint64_t (*version)(void *shared);
    bool (*snapshot)(void *shared, void *copy);
};

#define ALL_RECORDS UINT64_MAX

/* The first member of every stage. */
struct stage {
    const struct stage_type *type;
    struct stage *upstream, *downstream;
    size_t index;
    const char *label;       /* names it in messages */
    const char *explanation; /* if not NULL, says better than its strategy what it does */
    struct closure closure;
    flags_t own;
    bool ignores_order;   /* its result is the same for any order of input */
    bool reads_only_text; /* of each record, and raises no note about one */

    /* Set by the optimizer. */
    const char *removed;    /* if not NULL, why it need not run */
    uint64_t demand;        /* how much of its output can be reached, or ALL_RECORDS */
    bool only_text_is_seen; /* of its output */

    /* Set by the plan. */
    flags_t incoming, combined;
};

/* Nothing happens until it is evaluated. */
struct pipeline {
    struct arena *arena; /* borrowed; holds the stages and the plan */
    flags_t source_flags;
    bool interleaved, merged; /* is the source */
    struct stage *first, *last;
    size_t count;
    bool consumed;
};

void pipeline_init(struct pipeline *pipeline, struct arena *arena, unsigned characteristics);

/* Adds a zeroed stage of `size` bytes. Nothing may follow a terminal. */
void *pipeline_append(struct pipeline *pipeline, const struct stage_type *type, size_t size,
                      flags_t flags, struct closure closure);

/* Whether the records that now leave it are still in the order that their inputs had, and whether
 * those of several inputs are then mixed. */
bool pipeline_keeps_input_order(const struct pipeline *pipeline);
bool pipeline_is_interleaved(const struct pipeline *pipeline);

/* The nearest stage on either side that has not been removed, or NULL. */
struct stage *stage_next(const struct stage *stage);
struct stage *stage_previous(const struct stage *stage);

void *closure_open(const struct closure *closure);
void closure_close(const struct closure *closure, void *local);
