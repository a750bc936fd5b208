/* What json_skeletons.c, which learns skeletons, shares with json_following.c. For those two alone.
 *
 * The skeletons are a tree of steps, each a few bytes of fixed text and then perhaps a scalar.
 * Every path from the root to an end spells the frame of a valid object on one line, since the text
 * of a path decides which brackets are open. */
#pragma once

#include "core/base/glance.h"

enum { MOST_STEPS = 1 << 10 };

enum then {
    THEN_NOTHING,
    THEN_STRING, /* its quotes are in the fixed texts */
    THEN_WORD,   /* a number, true, false or null */
    THEN_OPEN,   /* the text ends with the bracket that opens a member's value */
    THEN_CLOSE,  /* or with the one that closes it */
    THEN_END,
};

struct skeleton_step {
    glance text;
    uint64_t name_bit; /* if the value of an outermost member starts here, its wanted_bit */
    struct skeleton_step *next, *sibling;
    uint16_t name_distance, name_size; /* back from the end of the text */
    uint16_t text_bits;                /* one for each of its bytes */
    uint8_t size, then;
};

struct json_skeletons {
    size_t count; /* the first step is the root, and only has a `next` */
    struct skeleton_step steps[MOST_STEPS];
};
