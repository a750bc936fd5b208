/* Where a keyed store spills. Its states are then on disk, and records wait for them in a backlog.
 * That is settled now and then: each record meets its key's state, and those that are kept leave in
 * their order of arrival, with the notes that came among them. One thread at a time. */
#pragma once

#include "core/store/keyed.h"
#include "core/stream/sink.h"

/* Has one record change its key's state. It may replace the record, by one that lasts until the
 * next call. False drops it. */
typedef bool backlog_step_fn(void *context, void *state, struct record *record, struct arena *heap);

/* The step whose state counts a key's records, and keeps the first `*(uint64_t *)context`. */
backlog_step_fn backlog_keep_first;

/* Moves the store's states to disk, and goes on using its rules. Borrows the store and the sink,
 * which is the ordered one of a stage that spills, and takes half of that stage's share. */
struct backlog *backlog_create(struct keyed_store *store, const struct sink *sink,
                               backlog_step_fn *step, void *context);

/* From within a step: raises a note before its record. */
void backlog_note(struct backlog *backlog, const struct note *note);

/* Takes NULL. */
void backlog_destroy(struct backlog *backlog);

/* For a record whose state is elsewhere, and has had its say. */
enum backlog_verdict { BACKLOG_UNKNOWN, BACKLOG_KEEP, BACKLOG_DROP };

/* These three do the work of the sink's calls. backlog_accept takes the batch's records and notes,
 * and may fill it with some that leave. `verdicts` may be NULL, if none is known. */
enum flow backlog_accept(struct backlog *backlog, struct batch *batch, const struct slice *keys,
                         const uint64_t *hashes, const enum backlog_verdict *verdicts);
enum flow backlog_settle(struct backlog *backlog, struct batch *batch);
enum flow backlog_drain(struct backlog *backlog, struct batch *batch);

/* Whether nothing waits and every state has expired, so that the store can do without it again. */
bool backlog_is_spent(const struct backlog *backlog, int64_t now);
