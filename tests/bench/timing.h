/* What the measuring programs share. */
#pragma once

#include <stdlib.h>

#include "core/base/clock.h"

static inline int64_t now(void) {
    return clock_now(&monotonic_clock);
}

static inline int compare_times(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

/* Sorts the times. */
static inline int64_t median(int64_t *times, size_t count) {
    qsort(times, count, sizeof *times, compare_times);
    return times[count / 2];
}
