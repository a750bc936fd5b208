/* What is known about a stream. Each flag takes two bits, so that a stage can set it, clear it or
 * (neither bit) preserve what came from upstream. */
#pragma once

#include <stdbool.h>

enum flag {
    DISTINCT,      /* no two records have the same text */
    SORTED,        /* ascending by the bytes of the whole text */
    ORDERED,       /* the order of the records matters */
    SIZED,         /* their number is known beforehand */
    SHORT_CIRCUIT, /* a stage may stop before the input ends */
    FLAG_COUNT
};

typedef unsigned flags_t;

#define SETS(flag) (1U << 2 * (flag))
#define CLEARS(flag) (2U << 2 * (flag))

/* What a stage must say if it promises nothing about its output. */
#define CLEARS_CONTENT (CLEARS(SORTED) | CLEARS(DISTINCT) | CLEARS(SIZED))

enum flag_holder { HELD_BY_SOURCE, HELD_BY_OPERATION, HELD_BY_TERMINAL };

/* `flags` without what that kind of holder may not say. */
flags_t flags_allowed(flags_t flags, enum flag_holder holder);

/* `later` laid over `earlier`. */
flags_t flags_combine(flags_t earlier, flags_t later);

static inline bool flags_have(flags_t flags, enum flag flag) {
    return (flags & SETS(flag)) != 0;
}

const char *flag_name(enum flag flag);
