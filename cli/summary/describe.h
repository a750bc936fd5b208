/* What describe.c shares with describe_fold.c. For those two alone.
 *
 * A row's key is those after `by`, a letter that orders the rows, the name and NUL. */
#pragma once

#include "cli/summary/group_state.h"

enum { OWN_ROWS = 3 };

struct describe_code {
    struct group_code group; /* its expressions are format, time and level, and the keys */
    size_t most_rows;
    bool has_fields;
};

static inline const struct describe_code *describe_of(const struct frame *frame) {
    return (const struct describe_code *)frame->code;
}

struct waiting_tallies {
    size_t count;
    struct buffer bytes; /* of the keys */
    struct slice keys[256];
    struct profile *profiles[256];
};

/* A frame's `local`. */
struct describer {
    struct hash_map names;   /* of the rows that it has passed on */
    struct buffer last_name; /* if it has a size, later ones are passed over */

    struct hash_map paths; /* that it has met, by their keys */
    struct buffer key;
    struct recent_value *recent;
    struct waiting_tallies waiting;
    uint64_t batches;
    struct groups *groups; /* of the batch in hand */

    size_t rows; /* that have left the stage */
};

void describe_fold(void *local, struct batch *batch, struct groups *groups);
void describer_release(void *local);
