/* Parcels: what a stream becomes to cross a channel, and the source that makes batches of it again.
 * Fed by several threads, that source interleaves their inputs.
 * A parcel owns a copy of its bytes, and is released with free(). */
#pragma once

#include "core/sched/channel.h"
#include "core/stream/spliterator.h"
#include "core/stream/splitter.h"

enum parcel_kind {
    PARCEL_RECORD,
    PARCEL_NOTE,
    PARCEL_INPUT,  /* the record's text is whole lines, numbered from its origin */
    PARCEL_OUTPUT, /* likewise, but every line has its origin */
    PARCEL_MARK,   /* see `marked` in a batch */
};

struct parcel {
    struct message message;
    struct delayed delayed; /* for whoever holds it back */
    enum parcel_kind kind;
    int64_t arrived;
    uint64_t offset; /* of a PARCEL_INPUT's text */
    struct slice key;
    union {
        struct record record;
        struct note note;
    };
    char bytes[];
};

struct parcel *parcel_of_record(const struct record *record, struct slice key);
struct parcel *parcel_of_text(enum parcel_kind kind, struct slice text, uint64_t origin);
struct parcel *parcel_of_note(const struct note *note);

static inline struct parcel *parcel_of_delayed(struct delayed *delayed) {
    return (struct parcel *)(void *)((char *)delayed - offsetof(struct parcel, delayed));
}

/* The receiving end of a channel of parcels. It outlives the sources that read from it. */
struct parcel_tap {
    struct channel *channel;
    struct splitter splitter;
    bool lockstep;                 /* take a parcel only when the last has gone as far as it can */
    bool periodic;                 /* a mark ends the source */
    void (*cancel)(void *context); /* if not NULL, told from any thread that no more is wanted */
    void *context;

    struct parcel *held; /* comes before those in the channel */
    bool marked;         /* the last source reached its mark */
};

/* One at a time for each tap. */
struct spliterator *parcel_source(struct parcel_tap *tap);
