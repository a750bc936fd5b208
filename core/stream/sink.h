/* Sinks: a stage at work. A chain of them changes each batch in turn, and belongs to one thread at
 * a time. Batches travel downstream; only the answer FLOW_STOP travels up. */
#pragma once

#include "core/stream/run.h"
#include "core/stream/stage.h"

enum flow {
    FLOW_CONTINUE,
    FLOW_STOP, /* this batch goes on, and no more input is wanted */
    FLOW_MORE, /* this batch goes on, and `drain` has another */
};

/* Any call may be NULL. A worker sink only ever answers FLOW_CONTINUE, and is not flushed. */
struct sink_type {
    size_t size; /* of the struct that starts with `struct sink`; zero for just that */

    /* `size` is the number of records to come in all, or UNKNOWN_SIZE. */
    enum flow (*begin)(struct sink *sink, uint64_t size);
    enum flow (*accept)(struct sink *sink, struct batch *batch);

    /* These may append what was held back. `flush` follows the `accept` of a batch so marked. `end`
     * comes when the input is over, unless the sink stopped or a fatal note passed. */
    enum flow (*flush)(struct sink *sink, struct batch *batch);
    enum flow (*end)(struct sink *sink, struct batch *batch);
    enum flow (*drain)(struct sink *sink, struct batch *batch);

    void (*release)(struct sink *sink);
};

struct sink {
    const struct sink_type *type;
    struct sink *downstream;
    const struct stage *stage;
    struct run *run;
    size_t lane;
    void *shared; /* from the stage's `open` */
    void *local;  /* see sink_local */
    bool counts;  /* is the first of its stage's sinks */
    uint64_t received;
    size_t claim; /* on the budget, which ends with the sink */
};

/* Makes a zeroed sink from `model`, in front of `model.downstream`. */
struct sink *sink_wrap(struct sink model);

/* The sink's own instance of its stage's closure. */
void *sink_local(struct sink *sink);

/* These act on the whole chain from `sink` on, and accept an empty one. A batch has its line
 * numbers before it reaches any stage that has state or may read them. */
enum flow sink_begin(struct sink *sink, uint64_t source_size);
enum flow sink_accept(struct sink *sink, struct batch *batch);
void sink_destroy(struct sink *sink);

/* For state that cannot spill: makes the claim `held` bytes, and fails the batch in the stage's
 * name if the budget does not allow that. */
bool stage_claim(const struct stage *stage, const struct run *run, size_t *claim, size_t held,
                 struct batch *batch);

static inline bool sink_claim(struct sink *sink, size_t held, struct batch *batch) {
    return stage_claim(sink->stage, sink->run, &sink->claim, held, batch);
}
