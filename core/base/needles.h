/* A few literals to search for at once. A vector scan compares three bytes of each needle, its
 * probes, and checks the whole needle only where all three agree. Plain data: copy it freely. */
#pragma once

#include "core/base/slice.h"

enum { NEEDLES_MAX = 8, NEEDLE_PROBES = 3 };

struct needle {
    struct slice text;             /* borrowed, and not empty */
    uint8_t probes[NEEDLE_PROBES]; /* offsets into the text */
};

struct needles {
    struct needle each[NEEDLES_MAX];
    size_t count;
    bool caseless; /* for ASCII letters */
};

/* False, with nothing added, if the set is full. */
bool needles_add(struct needles *needles, struct slice text);

/* Moves the probes to the bytes that are rarest in `sample`. This changes speed, never results. */
void needles_tune(struct needles *needles, struct slice sample);

/* Whether some needle holds this byte. */
bool needles_have_byte(const struct needles *needles, char byte);
