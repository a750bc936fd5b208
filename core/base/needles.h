/* Literals to search for at once. A vector scan finds candidates, and checks whole needles only
 * there. Plain data: copy it freely.
 *
 * With a few needles it compares three rare bytes of each, its probes. With more, needle i is in
 * bucket i % 8, and tables give the buckets that each half of each of the first bytes allows. */
#pragma once

#include "core/base/slice.h"

enum { NEEDLES_MAX = 64, MOST_PROBED = 3, NEEDLE_PROBES = 3, BUCKETS = 8, BUCKET_BYTES = 4 };

struct needle {
    struct slice text;             /* borrowed, and not empty */
    uint8_t probes[NEEDLE_PROBES]; /* offsets into the text */
};

struct needles {
    struct needle each[NEEDLES_MAX];
    size_t count;
    bool caseless; /* for ASCII letters */
    uint8_t by_low[BUCKET_BYTES][16], by_high[BUCKET_BYTES][16];
};

/* A bit for each bucket that may have a needle that starts at these padded bytes. */
static inline unsigned needles_buckets_at(const struct needles *needles, const char *bytes) {
    unsigned buckets = UINT8_MAX;
    for (size_t i = 0; i < BUCKET_BYTES; i++)
        buckets &= needles->by_low[i][bytes[i] & 0xf] & needles->by_high[i][(uint8_t)bytes[i] >> 4];
    return buckets;
}

/* The set must not be full, and `caseless` must be set by now. */
void needles_add(struct needles *needles, struct slice text);

/* Moves the probes to the bytes that are rarest in `sample`. This changes speed, never results. */
void needles_tune(struct needles *needles, struct slice sample);

/* Whether some needle holds this byte. */
bool needles_have_byte(const struct needles *needles, char byte);
