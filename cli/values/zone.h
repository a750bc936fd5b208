/* Time zones, read from the tz database. The C library has one zone for the whole process, and some
 * of its calls reset that, so it is not used. A zone lasts as long as the process, and is safe from
 * any thread. */
#pragma once

#include "core/base/arena.h"
#include "core/base/slice.h"

/* A stretch of time in which a zone's clock does not change. */
struct zone_period {
    int64_t from, until; /* in seconds since 1970 */
    int32_t offset;      /* east of UTC */
    const char *abbreviation;
};

/* By a name such as Europe/Berlin. NULL if there is none. */
const struct zone *zone_find(struct slice name);

/* Also by a path, or by a rule such as CET-1CEST,M3.5.0,M10.5.0/3, as $TZ may have it. */
const struct zone *zone_find_as_tz(struct slice name);

/* The name of this machine's zone, for zone_find_as_tz: from $TZ, or else /etc/localtime. */
const char *zone_of_machine(struct arena *names);

struct zone_period zone_at(const struct zone *zone, int64_t seconds);
