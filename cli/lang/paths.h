/* Reading the fields of the record in hand. */
#pragma once

#include "cli/formats/json_skeletons.h"
#include "cli/lang/frame.h"

/* The names to note for the next record. Until a batch has given its sample, that is all. */
const struct wanted_names *frame_wanted(const struct frame *frame);

void frame_give_sample(struct frame *frame);

/* Ends the fields that frame->fields has been given for the record in hand. */
ALWAYS_INLINE void frame_end_fields(struct frame *frame, enum fit fit) {
    fields_end(&frame->fields, frame->record, fit);
    if (!frame->sampled && fit == FIT)
        frame_give_sample(frame);
}

/* Adds the members of the object that frame->json has just scanned. */
void frame_add_members(struct frame *frame);

/* Gives the record its fields if nothing has: those of its text as a JSON object. Unless `quietly`,
 * text that is not one is reported, once. */
void frame_need_fields(struct frame *frame, bool quietly);

/* For a loop that needs the fields of every record: tries the quick way on the next few at a time.
 * `*tried` starts at zero. True if the record in hand has fields now. */
static inline bool frame_has_json_slots(struct frame *frame, size_t *tried) {
    size_t at = frame->position;
    if (frame->record->extra_size == 0 && at >= *tried)
        *tried = at + json_fill_slots(&frame->json, frame->record, frame->batch->count - at,
                                      frame_wanted(frame), frame->arena);
    return frame->record->extra_size > 0;
}

/* Whether a loop over the expression is such a one. Only speed depends on this. */
bool expr_always_reads_field(const struct expr *expr);

/* How many of the path's first steps are names. */
size_t path_names(struct path path);

/* Those first `count` names as one key with dots. */
struct slice path_flat_key(struct path path, size_t count);

static inline struct path path_after(struct path path, size_t steps) {
    return (struct path){path.steps + steps, path.count - steps};
}

evaluate_fn evaluate_field, evaluate_all_fields, evaluate_select;

/* A selection from all the fields, whose first step is computed. */
evaluate_fn evaluate_computed_field;

/* The list of an object's values. */
struct value frame_values_of(struct frame *frame, struct value object);

/* Appends a step of a path, as a script would have to write it. */
void path_write_step(struct buffer *path, struct slice name);
