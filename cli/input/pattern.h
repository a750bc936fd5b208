/* Patterns of paths, matched one name at a time, so that one serves for directories and archives
 * alike. Each part is as in the shell, and ** is any number of directories. Plain data. */
#pragma once

#include "core/base/arena.h"

struct pattern {
    const char **parts;
    size_t count;
    uint64_t
        places; /* bit i: the names so far match the parts before i. Zero if nothing can match. */
};

/* Matches every path that is not hidden. */
#define PATTERN_OF_ALL ((struct pattern){.places = 1})

struct pattern pattern_read(const char *text, struct arena *arena);

/* What is left for the things below that name. */
struct pattern pattern_after(struct pattern pattern, const char *name);

/* Whether the names so far match it, and so does all that is below them. */
static inline bool pattern_is_met(struct pattern pattern) {
    return pattern.places >> pattern.count & 1;
}

/* Whether it goes down to any depth from here. */
bool pattern_is_recursive(struct pattern pattern);

/* The only name that can come next, or NULL. */
const char *pattern_literal(struct pattern pattern);
