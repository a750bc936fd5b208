/* time, level and message: what a record says of itself. */
#pragma once

#include "cli/lang/compiler.h"
#include "cli/logs/names.h"

extern const char *const role_names[ROLES];

/* The compiled name, as --with may have replaced it. If `may_be_absent`, a record without it is no
 * trouble. */
struct expr *compile_log_name(struct compiler *compiler, enum role role, struct slice place,
                              bool may_be_absent);

/* What --with has for a call that is one of the three names, compiled; else NULL. */
struct expr *compile_replacement(struct compiler *compiler, const struct expr *call);

/* Whether it is the message of the record's text, which neither --with nor a field replaces. */
bool expr_is_entry_message(const struct expr *expr);

/* The condition that a record has a time, even one that cannot be read, or a time of day. */
struct expr *compile_entry_start(struct compiler *compiler, struct slice place);

/* For the function table, in which `time` and `level` may also have arguments. */
enum type prepare_log_name(struct compiler *compiler, struct expr *call);

/* The reading of the record in hand, in which its `own` fields come before its text, unless that is
 * NULL. It lasts until the next call. */
const struct entry *frame_entry(struct frame *frame, unsigned parts,
                                const struct wanted_names *own);

/* Likewise, and gives the record the fields that a bare `parse` would. */
const struct entry *frame_recognise(struct frame *frame, unsigned parts);

void frame_look_for_cr(struct frame *frame); /* for the function below */

/* Whether no CR may have overwritten a record's start, so that its header can be taken as it
 * stands. One look at the batch's block serves for the records within that. */
ALWAYS_INLINE bool frame_is_one_draft(struct frame *frame, struct slice text) {
    if (!frame->without_cr.bytes)
        frame_look_for_cr(frame);
    return slice_is_within(text, frame->without_cr) || !slice_has(text, '\r');
}

/* Whether a stage has given the records their fields, so that they need no recognising. */
static inline bool shape_has_fields(const struct shape *shape) {
    return shape->parsed || shape->assigned.count > 0;
}

/* It has something prepared if a stage has made fields that could hold the level. */
evaluate_fn evaluate_level;
