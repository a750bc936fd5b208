/* The scheduler: jobs that run once or again and again, from a delay queue. Jobs are borrowed, and
 * should be quick. Safe from any thread, and from a job. */
#pragma once

#include <stdatomic.h>

#include "core/sched/delay_queue.h"

/* Part of whatever it works on. Zero all but `run`. It must be cancelled before it is freed or
 * scheduled anew, even if it has run. */
struct job {
    struct delayed delayed;
    void (*run)(struct job *job);
    int64_t period; /* zero for once */
    bool fixed_rate;
    bool cancelled;
    atomic_bool active; /* queued or running */
};

struct scheduler *scheduler_create(const struct clock *clock);

/* Starts the thread that runs the jobs, unless it has been. False, with errno set, if it cannot. */
bool scheduler_start(struct scheduler *scheduler);

/* Or without that thread: runs the jobs that are due, here and now. */
void scheduler_run_due(struct scheduler *scheduler);

/* Jobs still queued never run. */
void scheduler_destroy(struct scheduler *scheduler);

const struct clock *scheduler_clock(const struct scheduler *scheduler);

void scheduler_once(struct scheduler *scheduler, struct job *job, int64_t due);

/* Each run is due a period after the last was due, so late runs catch up. */
void scheduler_fixed_rate(struct scheduler *scheduler, struct job *job, int64_t first,
                          int64_t period);

/* Each run is due a period after the last has ended. */
void scheduler_fixed_delay(struct scheduler *scheduler, struct job *job, int64_t first,
                           int64_t period);

/* On return the job is not running, unless it is the caller, and never will be. True if it was
 * taken out of the queue. */
bool scheduler_cancel(struct scheduler *scheduler, struct job *job);
