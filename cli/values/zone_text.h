/* How a zone is written after a time. Each call removes what it reads from the front of `text`. */
#pragma once

#include "cli/values/time_text.h"

/* +02:00, -0700 or +2, whether or not a zone could have it. */
bool zone_take_offset(struct slice *text, int32_t *offset);

/* Whatever zone follows. TIME_ABSENT if none does. */
enum time_fit zone_take(struct slice *text, struct written_time *time);

/* Whether a zone that the abbreviation may stand for has this offset. */
bool zone_abbreviation_allows(struct slice abbreviation, int32_t offset);

/* False only if zone_take would find none. */
bool zone_may_start(struct slice text);
