/* What --since and --until are given, and the instants that it stands for. */
#pragma once

#include "cli/values/calendar.h"

/* Plain data, but for the texts, which are borrowed. */
struct bound {
    const char *written; /* or NULL */
    struct instant instant;
    bool is_from_now; /* as 15m and yesterday are */
};

struct bounds {
    struct bound since, until;
    bool needs_date;  /* one is a clock alone */
    bool is_absolute; /* one would not move with the zone */
};

/* A clock alone is on the date of `newest`. Returns NULL, or what is wrong. */
const char *bounds_resolve(struct bounds *bounds, struct calendar calendar, int64_t newest,
                           struct arena *arena);
