/* How far counts are from what chance would give, as the G-test measures it. By chance alone, a
 * result above 2 ln(1 / p) comes less often than p. */
#pragma once

#include <math.h>

static inline double surprise(double seen, double expected) {
    return seen > 0 ? 2 * seen * log(seen / expected) : 0;
}

/* What a finding has to show if it is the best of so many, and may be chance that often. */
static inline double evidence_needed(double choices, double chance) {
    return 2 * log(choices / chance);
}
