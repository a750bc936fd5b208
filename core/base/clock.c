#include "core/base/clock.h"

#include <time.h>

static int64_t read_monotonic(const struct clock *clock) {
    (void)clock;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECONDS + now.tv_nsec;
}

const struct clock monotonic_clock = {read_monotonic};
