#include "core/stream/evaluate.h"

#include <assert.h>
#include <stdlib.h>

#include "core/base/memory.h"
#include "core/stream/segment.h"

struct helper {
    struct lane lane;
    struct spliterator *leg;
    atomic_bool busy;
};

/* A helper leaves when the input pauses, so that no thread of the pool waits for input. */
static void help(void *argument) {
    struct helper *helper = argument;
    while (spliterator_advance(helper->leg, &helper->lane) == PULL_READY)
        continue;
    helper->busy = false;
}

/* Pulls `leg` to its end. With one lane, this is serial evaluation. */
static void drive(struct spliterator *leg, const struct spliterator *source, struct pool *pool) {
    size_t lanes = pool_parallelism(pool);
    struct helper *helpers = memory_zeroed(lanes, sizeof *helpers);
    for (size_t i = 0; i < lanes; i++) {
        helpers[i].lane = (struct lane){.index = i, .batch = memory_zeroed(1, sizeof(struct batch))};
        helpers[i].leg = leg;
    }
    struct task_group helping = {0};
    for (enum pull pull; (pull = spliterator_advance(leg, &helpers[0].lane)) != PULL_END;) {
        if (pull == PULL_LATER)
            spliterator_wait(leg);
        /* A short input, even with the empty batch that may end it, is not worth a thread. */
        size_t streak = source->ended ? 0 : source->streak;
        for (size_t i = 1; i < lanes && streak > 2; i++)
            if (!helpers[i].busy && !atomic_exchange(&helpers[i].busy, true))
                pool_fork(pool, &helping, help, &helpers[i]);
    }
    pool_join(pool, &helping);
    for (size_t i = 0; i < lanes; i++) {
        batch_release(helpers[i].lane.batch);
        free(helpers[i].lane.batch);
    }
    free(helpers);
}

static bool ends_leg(const struct stage *stage) {
    return stage->type->kind == STAGE_BARRIER || stage->type->kind == STAGE_TERMINAL;
}

static void *open_stage(const struct stage *stage, struct run *run) {
    return stage->type->open ? stage->type->open(stage, run) : NULL;
}

static void close_stage(const struct stage *stage, void *shared) {
    if (stage->type->close)
        stage->type->close(shared);
}

/* Runs the segments from `plan` to the leg's end; `shared` is the state of its last stage. */
static bool run_leg(const struct segment_plan *plan, struct spliterator *upstream,
                    const struct spliterator *source, void *shared, struct run *run) {
    bool last = ends_leg(plan->last);
    void *own = last ? shared : open_stage(plan->last, run);
    struct spliterator *segment = segment_wrap(upstream, plan, own, run, last);
    if (last)
        drive(segment, source, run->pool);
    bool succeeded = last ? !segment_failed(segment) : run_leg(plan + 1, segment, source, shared, run);
    spliterator_destroy(segment);
    if (!last)
        close_stage(plan->last, own);
    return succeeded;
}

/* A barrier whose output feeds the present leg. */
struct feeder {
    const struct stage *stage;
    void *shared;
    struct spliterator *output;
};

static void release_feeder(const struct feeder *feeder) {
    if (feeder->output)
        spliterator_destroy(feeder->output);
    if (feeder->stage)
        close_stage(feeder->stage, feeder->shared);
}

bool evaluate(const struct plan *plan, struct spliterator *source, struct run *run) {
    assert(!plan->pipeline->consumed);
    plan->pipeline->consumed = true;
    run->memory_share = run->memory / size_max(plan->spilling_stages, 1);

    struct feeder feeder = {0};
    bool succeeded = true;
    for (const struct segment_plan *next = plan->segments; source;) {
        const struct segment_plan *first = next;
        while (!ends_leg(next->last))
            next++;
        const struct stage *last = next++->last;
        void *shared = open_stage(last, run);
        succeeded = run_leg(first, source, source, shared, run);
        release_feeder(&feeder);
        source = succeeded && last->type->finish ? last->type->finish(shared) : NULL;
        feeder = (struct feeder){last, shared, source};
    }
    release_feeder(&feeder);
    return succeeded;
}
