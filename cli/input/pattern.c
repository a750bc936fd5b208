#include "cli/input/pattern.h"

#include <fnmatch.h>

#include "core/base/scan.h"

enum { MOST_PARTS = 63 };

static bool is_at(struct pattern pattern, size_t part) {
    return pattern.places >> part & 1;
}

static bool is_any_depth(struct pattern pattern, size_t part) {
    return strcmp(pattern.parts[part], "**") == 0;
}

/* Any depth is no depth too. */
static struct pattern completed(struct pattern pattern) {
    for (size_t i = 0; i < pattern.count; i++)
        if (is_at(pattern, i) && is_any_depth(pattern, i))
            pattern.places |= UINT64_C(2) << i;
    return pattern;
}

struct pattern pattern_read(const char *text, struct arena *arena) {
    struct pattern pattern = PATTERN_OF_ALL;
    for (struct slice rest = arena_copy(arena, slice_of(text)); rest.size > 0;) {
        struct slice part = take_until(&rest, '/');
        if (part.size > 0)
            ARENA_PUSH(arena, pattern.parts, pattern.count, arena_string(arena, part));
    }
    if (slice_ends(slice_of(text), SLICE("/")))
        ARENA_PUSH(arena, pattern.parts, pattern.count, "*");
    return pattern.count == 0 || pattern.count > MOST_PARTS ? (struct pattern){0}
                                                            : completed(pattern);
}

struct pattern pattern_after(struct pattern pattern, const char *name) {
    struct pattern after = {pattern.parts, pattern.count, 0};
    for (size_t i = 0; i <= pattern.count; i++) {
        if (!is_at(pattern, i))
            continue;
        if (i == pattern.count || is_any_depth(pattern, i))
            after.places |= (uint64_t)(name[0] != '.') << i;
        else if (strcmp(pattern.parts[i], name) == 0 ||
                 fnmatch(pattern.parts[i], name, FNM_PERIOD) == 0)
            after.places |= UINT64_C(2) << i;
    }
    return completed(after);
}

bool pattern_is_recursive(struct pattern pattern) {
    for (size_t i = 0; i < pattern.count; i++)
        if (is_at(pattern, i) && is_any_depth(pattern, i))
            return true;
    return pattern_is_met(pattern);
}

const char *pattern_literal(struct pattern pattern) {
    for (size_t i = 0; i < pattern.count; i++)
        if (pattern.places == UINT64_C(1) << i && !strpbrk(pattern.parts[i], "*?[\\"))
            return pattern.parts[i];
    return NULL;
}
