/* What one line of a build's log suggests, taken alone. */
#pragma once

#include "cli/logs/entry.h"

enum {
    CLUE_IS_BLANK = 1 << 0, /* or is only a runner's marker */
    CLUE_IS_CALM = 1 << 1,  /* it tells of progress or success */
    CLUE_STARTS_STEP = 1 << 2,
    CLUE_IS_EXIT = 1 << 3,    /* the runner says that the step has failed */
    CLUE_IS_FAILURE = 1 << 4, /* by its level */
    CLUE_NAMES_JOB = 1 << 5,
};

struct clue {
    uint32_t text, kind; /* hashes, the same in every run; the second leaves out what has digits */
    uint32_t input;
    uint8_t flags;
    uint8_t weight; /* how surely it tells of a failure, in percent */
};

/* The line is padded. */
struct clue clue_of(struct recogniser *recogniser, struct slice line);
