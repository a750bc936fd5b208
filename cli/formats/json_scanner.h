/* The memory of the JSON checker, and the members that it lists. */
#pragma once

#include "cli/values/json_text.h"
#include "core/base/memory.h"

enum { JSON_MAX_DEPTH = 512 };

/* Starts zeroed. One thread at a time. */
struct json_scanner {
    uint64_t unwanted; /* members with these bits of wanted_bit may be left unlisted */
    uint32_t *marks;
    size_t mark_capacity;
    struct json_skeletons *skeletons; /* see json_skeletons.h */
    size_t misses;                    /* objects that had none of them */

    /* Of the last text scanned. */
    struct json_member *members; /* if it was an object */
    size_t member_count, member_capacity;
    bool has_escaped_names;
};

/* Room for one more member. */
ALWAYS_INLINE struct json_member *json_add_member(struct json_scanner *scanner) {
    if (scanner->member_count == scanner->member_capacity)
        scanner->members = memory_reserve(scanner->members, &scanner->member_capacity,
                                          scanner->member_count + 1, sizeof *scanner->members);
    return &scanner->members[scanner->member_count++];
}
