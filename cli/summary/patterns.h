/* What a stage needs to group records by the patterns of their messages. It groups them by
 * pattern_write_key, yields states, passes those through patterns_stage, and groups them again. */
#pragma once

#include "cli/plan/builder.h"

struct pattern_source {
    const struct expr *message;
    const struct expr *exception; /* or NULL */
    bool is_whole_message;        /* so the exception is in it, and needs no second reading */
};

/* Of a record's own message. Adds both expressions to the code. */
struct pattern_source pattern_source_of_entries(struct builder *builder, struct code *code);

/* Appends the key of the record in hand, whose message has this value, to frame->keys. */
void pattern_write_key(struct frame *frame, struct pattern_source source, struct value value);

/* Takes states in the order of those keys, and gives each its pattern as a key (frame.h), behind
 * any outer keys that followed it. */
void patterns_stage(struct pipeline *pipeline, const struct code *code, size_t outer_keys);
