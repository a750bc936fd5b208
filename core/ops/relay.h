/* Relays: stages that wait, for the clock or for other processes.
 *
 * A relay's body is a virtual thread between two bounded channels. It takes records one at a time,
 * in blocking style, and the notes among them are passed on for it. The stages before it and those
 * after it are evaluated side by side. */
#pragma once

#include "core/ops/ops.h"
#include "core/stream/parcel.h"

struct relay;

struct relay_role {
    const char *strategy;
    flags_t flags;
    void (*body)(struct relay *relay);
    bool paces;    /* its work is waiting, which relays_interrupt may cut short */
    bool periodic; /* the rest of the pipeline runs afresh after each mark that it sends */
    bool lockstep; /* if a later stage may stop early, a send waits until that has seen the last */
};

/* The first member of the stage. */
struct relay_stage {
    struct stage stage;
    const struct relay_role *role;
    key_fn *keys; /* gives each parcel its key; may be NULL */
};

/* What a body may use. All else is private. */
struct relay {
    const struct relay_stage *stage;
    struct run *run;
    struct parcel_tap tap;
    size_t unfinished; /* records that other threads are working on */

    struct channel *inlet;
    struct vthread *thread;
    struct parcel *fatal;
    bool idle, tapped;
    size_t turns, claim;
    struct relay *next;
};

void *relay_stage(struct pipeline *pipeline, const struct relay_role *role, size_t size,
                  struct key_maker key_maker);

/* The next record, which becomes the caller's. NULL at the deadline, and once the relay is over. */
struct parcel *relay_receive(struct relay *relay, int64_t deadline);

/* Likewise, but notes come too, for a body that must keep them in their places. */
struct parcel *relay_receive_any(struct relay *relay, int64_t deadline);

/* No more records will come. */
bool relay_is_over(const struct relay *relay);

/* Drops the records that have not been received, and takes no more. For any virtual thread. */
void relay_refuse_input(struct relay *relay);

/* Gives the parcel away. For any virtual thread. False if no more is wanted. */
bool relay_send(struct relay *relay, struct parcel *parcel);

/* As sink_claim, but it ends the relay with the error. */
bool relay_claim(struct relay *relay, size_t held);

/* Each relay that is pacing some records drops them and ends. True if there was one. For a virtual
 * thread of the run's carrier. */
bool relays_interrupt(struct run *run);

/* Ends every relay at once, for a run that is being abandoned. From any thread. */
void relays_abandon(struct run *run);
