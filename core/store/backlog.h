/* Where keyed stores spill. Their states are then on disk, and records wait for them in a backlog.
 * That is settled now and then: each record meets its key's state, and those that are kept leave in
 * their order of arrival, with the notes that came among them.
 *
 * The calls are for a stage's ordered step, unless they say otherwise. */
#pragma once

#include "core/store/keyed.h"
#include "core/stream/sink.h"

/* Has the one record of a batch change its key's state. It may change or drop the record, and raise
 * notes. Threads call it side by side, each with its own `local` of the closure. */
struct backlog_step {
    struct closure closure;
    void (*apply)(void *local, void *state, struct batch *alone, struct arena *heap);
};

/* The step whose state counts a key's records, and keeps the first `*most`. */
struct backlog_step backlog_keep_first(const uint64_t *most);

/* Borrows the ordered sink of a stage that spills, and takes half of that stage's share. The rules
 * get a `local` of the stage's closure. */
struct backlog *backlog_create(const struct sink *sink, struct state_rules rules,
                               struct backlog_step step);

/* Takes NULL. No chore may be under way. */
void backlog_destroy(struct backlog *backlog);

/* Takes over a store's states, and leaves it empty. Before any record comes. */
void backlog_adopt(struct backlog *backlog, struct keyed_store *store);

/* A batch's place in the backlog. */
struct admission {
    struct backlog *backlog;
    uint64_t arrival;
    size_t count, note_count;
};

/* For a record whose state is elsewhere, and has had its say. */
enum backlog_verdict { BACKLOG_UNKNOWN, BACKLOG_KEEP, BACKLOG_DROP };

/* These three do the work of the sink's calls. backlog_accept leaves the batch looking empty, and
 * the batch's chore must then call backlog_add. */
enum flow backlog_accept(struct backlog *backlog, struct batch *batch, struct admission *admission);
enum flow backlog_drain(struct backlog *backlog, struct batch *batch);
enum flow backlog_end(struct backlog *backlog, struct batch *batch);

/* From any lane. `verdicts` may be NULL, if none is known. */
void backlog_add(struct admission admission, size_t lane, struct batch *batch,
                 const struct slice *keys, const uint64_t *hashes,
                 const enum backlog_verdict *verdicts);

/* Whether nothing waits and every state has expired, so that stores can do without it again. */
bool backlog_is_spent(const struct backlog *backlog, int64_t now);
