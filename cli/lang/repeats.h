/* The few different values that a batch often has, such as its levels or its statuses, so that what
 * depends only on a value can be done once for each. */
#pragma once

#include "cli/values/value.h"

enum { MOST_DIFFERENT = 255 };

struct repeats {
    size_t count;
    struct value different[MOST_DIFFERENT]; /* a value may be here more than once */
};

/* Sets which[i] to the place of values[i] in `repeats`. False if there are too many, or long ones.
 */
bool repeats_find(struct repeats *repeats, const struct value *values, size_t count,
                  uint32_t *which);
