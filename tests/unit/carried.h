/* Running a test's virtual threads on a carrier whose clock is the fake one. They note what they
 * see in a trace, since cmocka's assertions may not leave another thread's stack. */
#pragma once

#include <sched.h>

#include "core/sched/vthread.h"
#include "tests/unit/check.h"
#include "tests/unit/fake_clock.h"

static struct scheduler *scheduler;
static struct carrier *carrier;
static char trace[256];
static atomic_size_t traced;

static inline void note_down(char event) {
    trace[traced] = event;
    traced++;
}

#define assert_trace(expected) assert_slice(((struct slice){trace, traced}), expected)

/* Holds the clock at `time` until there have been that many events. */
static inline void await_events(int64_t time, size_t count) {
    for (fake_now = time; traced < count; sched_yield())
        scheduler_run_due(scheduler);
}

static int start_carrier(void **state) {
    (void)state;
    fake_now = 0;
    traced = 0;
    scheduler = scheduler_create(&fake_clock);
    carrier = carrier_start(scheduler);
    return !carrier;
}

static int stop_carrier(void **state) {
    (void)state;
    carrier_stop(carrier);
    scheduler_destroy(scheduler);
    return 0;
}

#define CARRIED(test) cmocka_unit_test_setup_teardown(test, start_carrier, stop_carrier)
