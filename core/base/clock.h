/* Monotonic time in nanoseconds. Whatever waits takes a clock, so that tests can bring their own.
 */
#pragma once

#include <stdint.h>

#define NEVER INT64_MAX
#define MILLISECONDS INT64_C(1000000)
#define SECONDS INT64_C(1000000000)

struct clock {
    int64_t (*now)(const struct clock *clock); /* never negative; safe from any thread */
};

extern const struct clock monotonic_clock;

static inline int64_t clock_now(const struct clock *clock) {
    return clock->now(clock);
}

/* Stops at NEVER. A negative span counts as none. */
static inline int64_t time_after(int64_t time, int64_t span) {
    return span <= 0 ? time : span < NEVER - time ? time + span : NEVER;
}

static inline int64_t time_earlier(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t span_of_seconds(double seconds) {
    double nanos = seconds * (double)SECONDS + 0.5;
    return nanos < 1 ? 0 : nanos < 0x1p63 ? (int64_t)nanos : NEVER;
}
