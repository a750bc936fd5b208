/* Needles: short patterns of a fixed size, searched for all at once. Plain data that borrows its
 * texts and sets: copy it freely.
 *
 * A vector scan looks at a few bytes of each needle, the probes, and checks whole needles only
 * where those agree. Needle i is in bucket i % 8, and for each probe a table gives the buckets that
 * a byte allows. Where the probes are changes speed, never results. */
#pragma once

#include "core/base/byte_set.h"

enum { NEEDLES_MAX = 64, FEWEST_PROBES = 2, PROBES = 4, BUCKETS = 8 };

/* A probe this far ahead of a 64-byte step still falls within the padding. */
enum { PROBE_REACH = PADDING - 64 };

struct needle {
    struct slice text;           /* the bytes to find; with `sets`, only how to show it */
    const struct byte_set *sets; /* if not NULL, what may stand at each place */
    size_t size;                 /* not zero */
    size_t shift;                /* the place from which the probes count; less than `size` */
};

struct probe {
    size_t offset;
    char byte; /* the only one that it allows, if the needles are `compared` */
    uint8_t by_byte[256];
    uint8_t by_folded_byte[128];     /* the same, with the top bit ignored */
    uint8_t by_low[16], by_high[16]; /* and by each half of the byte */
};

enum { ALL_PAST_ASCII = 128 };

struct needles {
    struct needle each[NEEDLES_MAX];
    size_t count;
    uint8_t or_highest; /* so many of the highest bytes are needles too; to ALL_PAST_ASCII */
    bool or_escape;     /* so does an ESC that may stand within one; see needles_allow_colours */

    /* With or_escape: the two bytes that may come before such an ESC, and any that may follow. */
    struct probe before_escape[2];
    struct byte_set all_bytes;

    /* Each needle starts with the end of the line before, and has more after it. Such needles only
     * serve to search blocks, whose first line, and any last one with no end, are then wanted. */
    bool at_line_start;

    struct probe probes[PROBES];
    size_t probe_count; /* how many of them the vector scan uses */
    bool compared;      /* there is one needle, and its probes need no tables */
};

static inline struct needle needle_of(struct slice literal) {
    return (struct needle){literal, NULL, literal.size};
}

/* Whether the text starts with the needle. */
ALWAYS_INLINE bool needle_starts(const struct needle *needle, struct slice text) {
    if (!needle->sets)
        return slice_equal(slice_first(text, needle->size), needle->text);
    if (text.size < needle->size)
        return false;
    for (size_t i = 0; i < needle->size; i++)
        if (!byte_set_has(&needle->sets[i], (uint8_t)text.bytes[i]))
            return false;
    return true;
}

/* A bit for each bucket whose probes agree with these padded bytes. */
static inline unsigned probes_buckets_at(const struct probe *probes, size_t count,
                                         const char *bytes) {
    unsigned buckets = UINT8_MAX;
    for (const struct probe *probe = probes; probe < probes + count; probe++)
        buckets &= probe->by_byte[(uint8_t)bytes[probe->offset]];
    return buckets;
}

/* Makes the needles ready, once the members before `probes` are set. */
void needles_prepare(struct needles *needles);

/* Likewise, with the probes at these offsets. */
void needles_place(struct needles *needles, const size_t offsets[PROBES], size_t probe_count);

/* Makes it find, besides, wherever a terminal's escape sequence may have split a needle. */
void needles_allow_colours(struct needles *needles);

/* Whether some needle can hold this byte. */
bool needles_have_byte(const struct needles *needles, char byte);
