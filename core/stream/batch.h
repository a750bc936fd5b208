/* A batch: some records in order, the memory they borrow, and the notes raised along the way.
 *
 * Stages change a batch in place and hand it on, so it belongs to one thread at a time. Whatever
 * must outlive it is copied. A zeroed batch is ready. */
#pragma once

#include "core/base/arena.h"
#include "core/base/buffer.h"
#include "core/stream/record.h"

/* How many records a source aims to put in a batch: enough to spread the cost of a hand-off, few
 * enough to stay in a core's own cache. */
enum { BATCH_RECORDS = 4096 };

enum {
    NOTE_ERROR,     /* the text says what went wrong */
    NOTE_ABANDONED, /* nobody is reading the output any more */
    NOTE_CR_ENDED,  /* the input is one line, and has CRs within it */
    NOTE_QUIET,     /* the origin's input has no more for now, so what is held of it should go */
    NOTE_FIRST_FREE /* the callbacks' own kinds start here */
};

/* Something to tell the user: an error, trouble, a line for stderr. A note keeps its place among
 * the records, and is dropped with them if a later stage stops short of it. That is why reading
 * ahead never changes what a run reports. */
struct note {
    size_t position; /* how many of the batch's records come before it */
    int kind;
    bool fatal; /* the stream ends here, and nothing held back is emitted */
    uint64_t origin;
    struct slice text;   /* lives as long as the batch */
    const void *subject; /* the callbacks' own; outlives the run */
    uint64_t repeats;    /* it stands for this many more like it */
};

struct sink;

struct batch {
    struct record *records;
    size_t count;
    size_t capacity;
    size_t uncut; /* lines that are no records, as the first stage only counts them */

    struct note *notes;
    size_t note_count;
    size_t note_capacity;
    size_t settled; /* the notes before this index are in order of position */

    uint64_t number; /* its place among the batches of its source */
    bool flush;      /* the input has paused: hold nothing back that could go */
    bool marked;     /* time is up for what the next stage has held back, these records included */
    bool has_only_hits; /* each record holds a needle of the search; clear it to add others */
    struct batch *next; /* for whoever keeps a list of them */
    void *findings;     /* what one stage has learnt of the records' texts, for later ones */
    void *handover;     /* from a stage's worker sink to its ordered sink */

    /* An ordered sink may leave work here that needs no order. The lane does it at once, beside the
     * other lanes, and is given its own worker sink of that stage, if the stage has such. */
    void (*chore)(struct sink *worker, struct batch *batch);

    /* If not NULL, the origins count lines from the start of the batch; see batch_await_numbers. */
    void (*take_numbers)(struct batch *batch, bool waits);
    void *ticket;

    struct buffer block; /* the input that the records were cut from */
    struct buffer bytes; /* for a terminal to render into */
    struct arena arena;  /* everything else that lives as long as the batch */
};

/* Empties the batch and keeps its memory. */
void batch_reset(struct batch *batch);
void batch_release(struct batch *batch);

/* For a batch that has a place of its own. batch_destroy takes NULL. */
struct batch *batch_create(void);
void batch_destroy(struct batch *batch);

/* Waits until the earlier batches of the input have been cut, and makes the line numbers true. If
 * the input broke off in one of those, this leaves the batch empty. */
static inline void batch_await_numbers(struct batch *batch) {
    if (batch->take_numbers)
        batch->take_numbers(batch, true);
}

/* Likewise, if that takes no wait. */
static inline void batch_try_numbers(struct batch *batch) {
    if (batch->take_numbers)
        batch->take_numbers(batch, false);
}

/* The bytes held from the system. */
size_t batch_footprint(const struct batch *batch);

/* Makes room for `more` records and returns where they go. The caller adds to `count`. */
struct record *batch_reserve(struct batch *batch, size_t more);

static inline void batch_append(struct batch *batch, struct record record) {
    if (batch->count == batch->capacity)
        batch_reserve(batch, 1);
    batch->records[batch->count++] = record;
}

/* Puts records, which are not the batch's own, before the one at `place`. Notes do not move. */
void batch_insert(struct batch *batch, size_t place, const struct record *records, size_t count);

struct record record_copy(struct arena *arena, const struct record *record);

/* Likewise to padded memory, the text first. Moves `*to` past the bytes. */
struct record record_copy_to(char **to, const struct record *record);

/* Raises a note. Between one batch_settle and the next, positions must not decrease. */
void batch_note(struct batch *batch, struct note note);

/* Raises a NOTE_ERROR that is not fatal, after the records so far. `text` must outlive the batch.
 */
void batch_complain(struct batch *batch, uint64_t origin, const char *text);

/* Raises a fatal NOTE_ERROR. */
void batch_fail(struct batch *batch, size_t position, uint64_t origin, const char *format, ...)
    PRINTF_LIKE(4);

/* Puts new notes in their places, and drops whatever follows a fatal one. Call it after a callback
 * and before looking at `count`. The calls below need a settled batch. */
void batch_settle(struct batch *batch);

bool batch_failed(const struct batch *batch);

/* Keeps the first `count` records, and the notes raised before record `reached` was looked at. */
void batch_truncate(struct batch *batch, size_t count, size_t reached);

/* Keeps record i if keep[i]. */
void batch_keep(struct batch *batch, const bool *keep);

/* Drops the records before `begin` and from `end` on. */
void batch_keep_range(struct batch *batch, size_t begin, size_t end);

/* Replaces a batch's records, each by any number of new ones, and keeps the notes in place:
 *
 *     struct rewrite rewrite = rewrite_begin(batch);
 *     for (struct record *old; (old = rewrite_next(&rewrite));)
 *         batch_append(batch, ...);
 *
 * Notes may be raised meanwhile at position batch->count. */
struct rewrite {
    struct batch *batch;
    struct record *records; /* the old ones */
    size_t count;
    size_t next;
    struct note *notes; /* the old ones still to be put back */
    size_t note_count;
};

struct rewrite rewrite_begin(struct batch *batch);
struct record *rewrite_next(struct rewrite *rewrite);
