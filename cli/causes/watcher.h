/* What `why` looks at in a record, and what it leaves out. */
#pragma once

#include "cli/causes/question.h"

struct watched {
    struct slice written;
    const struct expr *expr;
};

struct watch_code {
    struct code code;
    struct question question;
    const struct expr *time;
    struct watched *watched; /* besides the fields, or after `over` in their place */
    size_t watched_count;
    bool has_over;
};

/* Reads the condition, and anything after `over`. */
void watcher_build(struct builder *builder, struct watch_code *code);

/* Makes a block of sightings of the frame's batch, and returns how many records that has. */
size_t watcher_take(struct frame *frame, struct buffer *block);
