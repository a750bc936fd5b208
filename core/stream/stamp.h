/* Stamps: the times that records say they have, in nanoseconds since 1970. A key_maker gives each
 * as the bytes of an int64_t, and an empty key to a record that has none. Such a record goes with
 * the one before it in its input. */
#pragma once

#include "core/stream/key_maker.h"

#define NO_STAMP INT64_MIN

static inline int64_t stamp_of_key(struct slice key) {
    int64_t stamp = NO_STAMP;
    if (key.size == sizeof stamp)
        memcpy(&stamp, key.bytes, sizeof stamp);
    return stamp;
}

/* From `since` up to but not including `until`. */
struct stamp_range {
    int64_t since, until;
    int64_t slack; /* no input's stamps step back by more; -1 if nobody has promised that */
};

/* Adds a span, and stops at the ends. */
static inline int64_t stamp_after(int64_t stamp, int64_t span) {
    int64_t sum = 0;
    return !__builtin_add_overflow(stamp, span, &sum) ? sum : span > 0 ? INT64_MAX : INT64_MIN;
}
