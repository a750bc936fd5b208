/* The periods of a time chart, in milliseconds since 1970 and on a calendar's clock. */
#pragma once

#include "cli/values/calendar.h"

enum { USUAL_PERIODS = 60, MOST_PERIODS = 100000 };

int64_t period_millis(struct instant instant);
struct instant period_instant(int64_t millis);

int64_t period_start(struct calendar *calendar, int64_t length, int64_t time);
int64_t period_next(struct calendar *calendar, int64_t length, int64_t start);

/* How many there are from `first` to `last`, counted no further than one past `most`. */
size_t period_count(struct calendar *calendar, int64_t length, int64_t first, int64_t last,
                    size_t most);

/* The round lengths rise with their ranks. Every one from a rank on is a multiple of its grain. */
int64_t period_grain(size_t rank);

/* The lowest rank, from `least` on, that could cut a span into the usual number of periods. */
size_t period_least_rank(size_t least, int64_t span);

/* And the length of the lowest that does. */
int64_t period_choose(struct calendar *calendar, size_t least, int64_t first, int64_t last);
