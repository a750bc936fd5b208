/* Finds literals that every match of a regex must hold, so that a fast scan can rule text out. It
 * is conservative: at any syntax that it is not sure of, it finds none. */
#pragma once

#include "core/base/arena.h"
#include "core/base/needles.h"

struct required_literals {
    struct needles needles; /* a match holds at least one; no needles if nothing is known */
    bool exact;             /* and text that holds one matches */
};

/* `pattern` must be a valid regex. The needles' bytes go into `arena`. */
struct required_literals literals_required(struct slice pattern, bool caseless,
                                           struct arena *arena);
