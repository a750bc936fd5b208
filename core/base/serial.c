#include "core/base/serial.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

#include "core/base/clock.h"

static bool is_started;
static int64_t started_at;
static int64_t reading_cost; /* which would otherwise count as part of each stretch */
static atomic_int_least64_t total, longest;
static _Thread_local atomic_int_least64_t *account;

static _Thread_local unsigned own_depth;
static _Thread_local int64_t entered_at;

static int64_t cpu_time(clockid_t whose) {
    struct timespec now = {0};
    clock_gettime(whose, &now);
    return now.tv_sec * SECONDS + now.tv_nsec;
}

void serial_meter_start(void) {
    enum { TRIES = 32 };
    reading_cost = INT64_MAX;
    for (int i = 0; i < TRIES; i++) {
        int64_t before = cpu_time(CLOCK_THREAD_CPUTIME_ID);
        reading_cost = time_earlier(reading_cost, cpu_time(CLOCK_THREAD_CPUTIME_ID) - before);
    }
    started_at = cpu_time(CLOCK_PROCESS_CPUTIME_ID);
    is_started = true;
}

double serial_share(void) {
    int64_t all = cpu_time(CLOCK_PROCESS_CPUTIME_ID) - started_at;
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

static void set_depth(unsigned depth) {
    if (own_depth == 0 && depth > 0)
        entered_at = cpu_time(CLOCK_THREAD_CPUTIME_ID);
    if (own_depth > 0 && depth == 0)
        charge(cpu_time(CLOCK_THREAD_CPUTIME_ID) - entered_at - reading_cost);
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
