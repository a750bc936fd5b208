/* A clock that moves only when a test sets it. */
#pragma once

#include <stdatomic.h>

#include "core/base/clock.h"

static atomic_int_least64_t fake_now;

static int64_t read_fake_clock(const struct clock *clock) {
    (void)clock;
    return fake_now;
}

static const struct clock fake_clock = {read_fake_clock};
