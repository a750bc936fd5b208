/* The scheduler and the virtual threads, a million at a time. Prints "NAME VALUE" lines, as
 * Scheduling.java does for the JDK's. */
#include <sched.h>
#include <stdio.h>
#include <sys/resource.h>

#include "core/base/memory.h"
#include "core/sched/vthread.h"
#include "tests/bench/timing.h"

enum { MILLION = 1000000, ROUNDS = 5, YIELDERS = 1000 };

static size_t below(size_t limit) {
    static uint64_t seed = 1;
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(seed >> 33) % limit;
}

static void never_run(struct job *job) {
    (void)job;
    abort();
}

static void measure_jobs(struct scheduler *scheduler) {
    struct job *jobs = memory_zeroed(MILLION, sizeof *jobs);
    struct job **shuffled = memory_zeroed(MILLION, sizeof(struct job *));
    for (size_t i = 0; i < MILLION; i++) {
        size_t other = below(i + 1);
        shuffled[i] = shuffled[other];
        shuffled[other] = &jobs[i];
        jobs[i].run = never_run;
    }
    int64_t scheduling[ROUNDS];
    int64_t cancelling[ROUNDS];
    for (size_t round = 0; round < ROUNDS; round++) {
        int64_t started = now();
        for (size_t i = 0; i < MILLION; i++)
            scheduler_once(scheduler, &jobs[i],
                           now() + 3600 * SECONDS + (int64_t)below(3600000) * MILLISECONDS);
        scheduling[round] = now() - started;
        for (size_t i = 0; i < MILLION; i++)
            if (!scheduler_cancel(scheduler, shuffled[i]))
                abort();
        cancelling[round] = now() - started - scheduling[round];
    }
    printf("schedule %.1f\ncancel %.1f\n", (double)median(scheduling, ROUNDS) / MILLION,
           (double)median(cancelling, ROUNDS) / MILLION);
    free(shuffled);
    free(jobs);
}

static atomic_size_t parked;

static void park(void *unused) {
    (void)unused;
    parked++;
    vthread_park(NEVER);
}

static double peak_bytes(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return 1024 * (double)usage.ru_maxrss;
}

static void measure_parked(struct carrier *carrier) {
    struct vthread **threads = memory_zeroed(MILLION, sizeof(struct vthread *));
    double before = peak_bytes();
    for (size_t i = 0; i < MILLION; i++)
        threads[i] = vthread_start(carrier, park, NULL);
    while (parked < MILLION)
        sched_yield();
    printf("parked %.0f\n", (peak_bytes() - before) / MILLION);
    for (size_t i = 0; i < MILLION; i++)
        vthread_unpark(threads[i]);
    for (size_t i = 0; i < MILLION; i++)
        vthread_join(threads[i]);
    free(threads);
}

static void keep_yielding(void *unused) {
    (void)unused;
    for (size_t i = 0; i < MILLION / YIELDERS; i++)
        vthread_yield();
}

static void start_yielders(void *carrier) {
    static struct vthread *threads[YIELDERS];
    for (size_t i = 0; i < YIELDERS; i++)
        threads[i] = vthread_start(carrier, keep_yielding, NULL);
    for (size_t i = 0; i < YIELDERS; i++)
        vthread_join(threads[i]);
}

static void measure_yields(struct carrier *carrier) {
    int64_t times[ROUNDS];
    for (size_t round = 0; round < ROUNDS; round++) {
        int64_t started = now();
        vthread_join(vthread_start(carrier, start_yielders, carrier));
        times[round] = now() - started;
    }
    printf("yield %.1f\n", (double)median(times, ROUNDS) / MILLION);
}

int main(void) {
    struct scheduler *scheduler = scheduler_create(&monotonic_clock);
    struct carrier *carrier = scheduler_start(scheduler) ? carrier_start(scheduler) : NULL;
    if (!carrier)
        return 1;
    measure_parked(carrier);
    measure_yields(carrier);
    measure_jobs(scheduler);
    carrier_stop(carrier);
    scheduler_destroy(scheduler);
    return 0;
}
