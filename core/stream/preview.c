#include "core/stream/preview.h"

#include <errno.h>
#include <stdlib.h>

#include "core/base/clock.h"
#include "core/base/memory.h"

struct previewer {
    const struct segment_plan *plan;
    void *shared;
    const struct run *live;
    struct run run;
    preview_fn *evaluate;
    uint64_t version; /* of the state that was last shown */

    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t woken;
    bool stopped;
};

static void report_nothing(void *context, const struct batch *batch) {
    (void)context, (void)batch;
}

static void preview(struct previewer *previewer) {
    const struct stage *stage = previewer->plan->last;
    const struct previews *previews = previewer->live->previews;
    uint64_t version = stage->type->version(previewer->shared);
    if (!previews->is_wanted(previews->context, version != previewer->version) || version == 0)
        return;
    previewer->version = version;
    void *copy = stage->type->open(stage, &previewer->run);
    if (stage->type->snapshot(previewer->shared, copy)) {
        struct spliterator *source = stage->type->finish(copy);
        previewer->evaluate(previewer->plan + 1, source, &previewer->run);
        spliterator_destroy(source);
    } else {
        previews->give_up(previews->context);
    }
    stage->type->close(copy);
}

static bool sleep_for(struct previewer *previewer, int64_t span) {
    int64_t due = clock_now(&monotonic_clock) + span;
    struct timespec until = {due / SECONDS, due % SECONDS};
    pthread_mutex_lock(&previewer->lock);
    while (!previewer->stopped && pthread_cond_clockwait(&previewer->woken, &previewer->lock,
                                                         CLOCK_MONOTONIC, &until) != ETIMEDOUT)
        continue;
    bool goes_on = !previewer->stopped;
    pthread_mutex_unlock(&previewer->lock);
    return goes_on;
}

/* Resting several times as long as a preview took leaves the processors to the input. */
static void *keep_previewing(void *argument) {
    enum { REST = 8 };
    struct previewer *previewer = argument;
    int64_t interval = previewer->live->previews->interval;
    for (int64_t took = 0; sleep_for(previewer, REST * took > interval ? REST * took : interval);) {
        int64_t began = clock_now(&monotonic_clock);
        preview(previewer);
        took = clock_now(&monotonic_clock) - began;
    }
    return NULL;
}

static void release(struct previewer *previewer) {
    pool_destroy(previewer->run.pool);
    pthread_cond_destroy(&previewer->woken);
    pthread_mutex_destroy(&previewer->lock);
    free(previewer);
}

struct previewer *previewer_start(const struct segment_plan *plan, void *shared, struct run *run,
                                  preview_fn *evaluate) {
    if (!run->previews || !plan->last->type->snapshot)
        return NULL;
    struct previewer *previewer = memory_zeroed(1, sizeof *previewer);
    *previewer = (struct previewer){plan,
                                    shared,
                                    run,
                                    {.pool = pool_create(1),
                                     .splitter = run->splitter,
                                     .clock = run->clock,
                                     .budget = run->budget,
                                     .memory_share = run->memory_share,
                                     .window_share = run->window_share,

                                     .report = report_nothing,
                                     .is_preview = true},
                                    evaluate};
    pthread_mutex_init(&previewer->lock, NULL);
    pthread_cond_init(&previewer->woken, NULL);
    if (pthread_create(&previewer->thread, NULL, keep_previewing, previewer) == 0)
        return previewer;
    release(previewer);
    return NULL;
}

void previewer_stop(struct previewer *previewer) {
    if (!previewer)
        return;
    pthread_mutex_lock(&previewer->lock);
    previewer->stopped = true;
    pthread_cond_signal(&previewer->woken);
    pthread_mutex_unlock(&previewer->lock);
    pthread_join(previewer->thread, NULL);
    release(previewer);
}
