#include "core/sched/scheduler.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "core/base/memory.h"

struct scheduler {
    const struct clock *clock;
    struct delay_queue *queue;
    pthread_mutex_t lock; /* guards the end of a run against its cancellation */
    pthread_cond_t ran;
    pthread_t thread;
    bool started;
};

static _Thread_local const struct job *running_here;

struct scheduler *scheduler_create(const struct clock *clock) {
    struct scheduler *scheduler = memory_zeroed(1, sizeof *scheduler);
    scheduler->clock = clock;
    scheduler->queue = delay_queue_create(clock);
    pthread_mutex_init(&scheduler->lock, NULL);
    pthread_cond_init(&scheduler->ran, NULL);
    return scheduler;
}

static void run_job(struct scheduler *scheduler, struct job *job) {
    running_here = job;
    job->run(job);
    running_here = NULL;
    pthread_mutex_lock(&scheduler->lock);
    if (job->period > 0 && !job->cancelled) {
        int64_t from = job->fixed_rate ? job->delayed.due : clock_now(scheduler->clock);
        delay_queue_offer(scheduler->queue, &job->delayed, time_after(from, job->period));
    } else {
        job->active = false;
    }
    pthread_cond_broadcast(&scheduler->ran);
    pthread_mutex_unlock(&scheduler->lock);
}

static void run_jobs(struct scheduler *scheduler, struct delayed *(*next)(struct delay_queue *)) {
    for (struct delayed *due; (due = next(scheduler->queue));)
        run_job(scheduler, (struct job *)due);
}

static void *serve(void *scheduler) {
    run_jobs(scheduler, delay_queue_take);
    return NULL;
}

bool scheduler_start(struct scheduler *scheduler) {
    pthread_mutex_lock(&scheduler->lock);
    errno = scheduler->started ? 0 : pthread_create(&scheduler->thread, NULL, serve, scheduler);
    bool started = scheduler->started = errno == 0;
    pthread_mutex_unlock(&scheduler->lock);
    return started;
}

void scheduler_run_due(struct scheduler *scheduler) {
    run_jobs(scheduler, delay_queue_poll);
}

void scheduler_destroy(struct scheduler *scheduler) {
    delay_queue_close(scheduler->queue);
    if (scheduler->started)
        pthread_join(scheduler->thread, NULL);
    delay_queue_destroy(scheduler->queue);
    pthread_cond_destroy(&scheduler->ran);
    pthread_mutex_destroy(&scheduler->lock);
    free(scheduler);
}

const struct clock *scheduler_clock(const struct scheduler *scheduler) {
    return scheduler->clock;
}

static void schedule(struct scheduler *scheduler, struct job *job, int64_t due, int64_t period,
                     bool fixed_rate) {
    job->period = period;
    job->fixed_rate = fixed_rate;
    job->cancelled = false;
    atomic_store_explicit(&job->active, true, memory_order_relaxed);
    delay_queue_offer(scheduler->queue, &job->delayed, due);
}

void scheduler_once(struct scheduler *scheduler, struct job *job, int64_t due) {
    schedule(scheduler, job, due, 0, false);
}

void scheduler_fixed_rate(struct scheduler *scheduler, struct job *job, int64_t first,
                          int64_t period) {
    schedule(scheduler, job, first, period, true);
}

void scheduler_fixed_delay(struct scheduler *scheduler, struct job *job, int64_t first,
                           int64_t period) {
    schedule(scheduler, job, first, period, false);
}

static bool unqueue(struct scheduler *scheduler, struct job *job) {
    bool removed = delay_queue_remove(scheduler->queue, &job->delayed);
    if (removed)
        atomic_store_explicit(&job->active, false, memory_order_release);
    return removed;
}

bool scheduler_cancel(struct scheduler *scheduler, struct job *job) {
    if (unqueue(scheduler, job))
        return true;
    pthread_mutex_lock(&scheduler->lock);
    job->cancelled = true;
    bool removed = unqueue(scheduler, job); /* it may have just been queued for its next run */
    while (job->active && job != running_here)
        pthread_cond_wait(&scheduler->ran, &scheduler->lock);
    pthread_mutex_unlock(&scheduler->lock);
    return removed;
}
