/* What `describe` keeps of one field: a state of a fixed size, which starts zeroed. What it packs
 * is part of the format of partial states. */
#pragma once

#include "cli/lang/frame.h"

enum profile_type {
    PROFILE_TEXT,
    PROFILE_NUMBER,
    PROFILE_TIME,
    PROFILE_DURATION,
    PROFILE_LEVEL,
    PROFILE_BOOLEAN,
    PROFILE_LIST,
    PROFILE_OBJECT,
    PROFILE_NULL,
    PROFILE_TYPES
};

enum { PROFILE_ORDERED_TYPES = PROFILE_BOOLEAN + 1, LONGEST_SHOWN = 80, MOST_DISTINCT = 10000 };

struct extreme {
    double rank;
    uint8_t size;
    char bytes[LONGEST_SHOWN]; /* break a tie */
};

struct profile {
    uint64_t counts[PROFILE_TYPES];
    uint64_t tallied; /* different values in this worker's table; past the limit it stops */
    bool damaged;
    struct extreme lowest[PROFILE_ORDERED_TYPES], highest[PROFILE_ORDERED_TYPES];
};

/* `text` is the value's. Returns the type that it has counted. */
enum profile_type profile_add(struct profile *profile, struct frame *frame, struct value value,
                              struct slice text);

void profile_pack(const struct profile *profile, struct buffer *out);
void profile_merge(struct profile *profile, struct slice packed);

/* The commonest. Nulls count only if there is nothing else. */
enum profile_type profile_type(const struct profile *profile);
struct slice profile_type_name(enum profile_type type, struct arena *arena);

uint64_t profile_count(const struct profile *profile);
struct value profile_extreme(const struct profile *profile, bool highest, struct arena *arena);

/* The start of a text, cut between characters. */
struct slice profile_shown(struct slice text);
