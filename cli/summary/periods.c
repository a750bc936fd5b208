#include "cli/summary/periods.h"

#define SECOND INT64_C(1000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

static const struct {
    int64_t length, grain;
} rounds[] = {
    {SECOND, SECOND},
    {2 * SECOND, SECOND},
    {5 * SECOND, 5 * SECOND},
    {10 * SECOND, 5 * SECOND},
    {15 * SECOND, 15 * SECOND},
    {30 * SECOND, 30 * SECOND},
    {MINUTE, MINUTE},
    {2 * MINUTE, MINUTE},
    {5 * MINUTE, 5 * MINUTE},
    {10 * MINUTE, 5 * MINUTE},
    {15 * MINUTE, 15 * MINUTE},
    {30 * MINUTE, 30 * MINUTE},
    {HOUR, 30 * MINUTE},
    {2 * HOUR, 30 * MINUTE},
    {3 * HOUR, 30 * MINUTE},
    {6 * HOUR, 6 * HOUR},
    {12 * HOUR, 12 * HOUR},
    {DAY, DAY},
    {2 * DAY, DAY},
    {7 * DAY, DAY},
    {14 * DAY, DAY},
    {30 * DAY, DAY},
    {90 * DAY, DAY},
    {365 * DAY, DAY},
    {3650 * DAY, DAY},
    {73000 * DAY, DAY},
};

int64_t period_millis(struct instant instant) {
    return instant.seconds * SECOND + instant.nanos / 1000000;
}

struct instant period_instant(int64_t millis) {
    int64_t whole = floor_to(millis, SECOND);
    return (struct instant){whole / SECOND, (uint32_t)(millis - whole) * 1000000};
}

int64_t period_start(struct calendar *calendar, int64_t length, int64_t time) {
    struct instant instant = period_instant(time);
    return calendar_floor(calendar, (__int128)length * 1000000, &instant) ? period_millis(instant)
                                                                          : YEAR_0 * SECOND;
}

/* Where the clocks change, a period may be hours shorter or longer, and a month by days. */
int64_t period_next(struct calendar *calendar, int64_t length, int64_t start) {
    bool is_long = length >= 30 * DAY;
    int64_t stride = is_long ? DAY : length < 30 * MINUTE || !calendar->zone ? length : 30 * MINUTE;
    int64_t least = length - (is_long ? 3 * DAY : 2 * HOUR);
    for (int64_t time = start + (least > stride ? least : stride);; time += stride) {
        int64_t next = period_start(calendar, length, time);
        if (next > start)
            return next;
    }
}

size_t period_count(struct calendar *calendar, int64_t length, int64_t first, int64_t last,
                    size_t most) {
    size_t count = 0;
    for (int64_t start = period_start(calendar, length, first); start <= last && count <= most;
         start = period_next(calendar, length, start))
        count++;
    return count;
}

static int64_t period_round_length(size_t rank) {
    return rounds[size_min(rank, COUNT_OF(rounds) - 1)].length;
}

int64_t period_grain(size_t rank) {
    return rounds[rank].grain;
}

size_t period_least_rank(size_t least, int64_t span) {
    /* One to spare, for a change of the clocks. */
    while (least + 1 < COUNT_OF(rounds) && rounds[least].length * (USUAL_PERIODS + 1) < span)
        least++;
    return least;
}

int64_t period_choose(struct calendar *calendar, size_t least, int64_t first, int64_t last) {
    while (least < COUNT_OF(rounds) - 1 &&
           period_count(calendar, rounds[least].length, first, last, USUAL_PERIODS) > USUAL_PERIODS)
        least++;
    return period_round_length(least);
}
