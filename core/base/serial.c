#include "core/base/serial.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

#include "core/base/clock.h"

static bool is_started;
static int64_t started_at;
static atomic_int_least64_t total, longest;
static _Thread_local atomic_int_least64_t *account;

static _Thread_local unsigned own_depth;
static _Thread_local int64_t entered_at, cpu_at_entry;

static int64_t time_by(clockid_t clock) {
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return now.tv_sec * SECONDS + now.tv_nsec;
}

void serial_meter_start(void) {
    started_at = time_by(CLOCK_PROCESS_CPUTIME_ID);
    is_started = true;
}

double serial_share(void) {
    int64_t all = time_by(CLOCK_PROCESS_CPUTIME_ID) - started_at;
    int64_t serial = total + longest;
    return serial <= 0 ? 0 : serial >= all ? 1 : (double)serial / (double)all;
}

static void charge(int64_t time) {
    if (!account) {
        total += time;
        return;
    }
    int64_t own = atomic_fetch_add(account, time) + time;
    for (int64_t known = atomic_load(&longest);
         own > known && !atomic_compare_exchange_weak(&longest, &known, own);)
        continue;
}

void serial_attribute(atomic_int_least64_t *own) {
    account = own;
}

/* The CPU's clock takes a system call, which would be most of a short stretch. The wall's does not,
 * but goes on while the thread sleeps. So that one is read inside the other, and the less counts.
 */
static void set_depth(unsigned depth) {
    if (own_depth == 0 && depth > 0) {
        cpu_at_entry = time_by(CLOCK_THREAD_CPUTIME_ID);
        entered_at = time_by(CLOCK_MONOTONIC);
    } else if (own_depth > 0 && depth == 0) {
        int64_t elapsed = time_by(CLOCK_MONOTONIC) - entered_at;
        charge(time_earlier(elapsed, time_by(CLOCK_THREAD_CPUTIME_ID) - cpu_at_entry));
    }
    own_depth = depth;
}

void serial_enter(void) {
    if (is_started)
        set_depth(own_depth + 1);
}

void serial_leave(void) {
    if (is_started)
        set_depth(own_depth - 1);
}

unsigned serial_pause(void) {
    unsigned depth = own_depth;
    set_depth(0);
    return depth;
}

void serial_resume(unsigned depth) {
    set_depth(depth);
}
