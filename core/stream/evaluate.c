/* Barriers cut a plan into legs, which run one after another. Relays cut it into stretches, which
 * run side by side, each on a thread of its own. */
#include "core/stream/evaluate.h"

#include <assert.h>
#include <stdlib.h>

#include "core/base/memory.h"
#include "core/base/serial.h"
#include "core/stream/parcel.h"
#include "core/stream/preview.h"
#include "core/stream/segment.h"

struct leg {
    struct run *run;
    const struct spliterator *source;
    void *shared;           /* of its last stage */
    struct channel *outlet; /* if that is a relay, its inlet */
    struct spliterator *segments;
};

struct helper {
    struct lane lane;
    const struct leg *leg;
    atomic_bool busy;
};

/* A helper leaves when the input pauses or the outlet is full, so no thread of the pool waits. */
static void help(void *argument) {
    struct helper *helper = argument;
    const struct leg *leg = helper->leg;
    while (!(leg->outlet && channel_is_full(leg->outlet)) &&
           spliterator_advance(leg->segments, &helper->lane) == PULL_READY)
        continue;
    helper->busy = false;
}

/* A short input, even with the empty batch that may end it, is not worth a thread. */
static bool is_worth_helping(const struct leg *leg) {
    const struct run *run = leg->run;
    return !leg->source->ended && leg->source->streak > 2 &&
           (run->alone_until == 0 || clock_now(run->clock) >= run->alone_until);
}

/* Pulls the leg to its end. With one lane, this is serial evaluation. */
static void drive(const struct leg *leg) {
    struct pool *pool = leg->run->pool;
    size_t lanes = pool_parallelism(pool);
    struct helper *helpers = memory_zeroed(lanes, sizeof *helpers);
    for (size_t i = 0; i < lanes; i++) {
        helpers[i].lane = (struct lane){.index = i, .batch = batch_create()};
        helpers[i].leg = leg;
    }
    struct task_group helping = {0};
    for (enum pull pull;
         (pull = spliterator_advance(leg->segments, &helpers[0].lane)) != PULL_END;) {
        if (leg->outlet && !channel_await_room(leg->outlet))
            spliterator_cancel(leg->segments);
        if (pull == PULL_LATER)
            spliterator_wait(leg->segments);
        for (size_t i = 1; i < lanes && is_worth_helping(leg); i++)
            if (!helpers[i].busy && !atomic_exchange(&helpers[i].busy, true))
                pool_fork(pool, &helping, help, &helpers[i]);
    }
    pool_join(pool, &helping);
    for (size_t i = 0; i < lanes; i++)
        batch_destroy(helpers[i].lane.batch);
    free(helpers);
}

static bool ends_stretch(const struct stage *stage) {
    return stage->type->kind == STAGE_RELAY || stage->type->kind == STAGE_TERMINAL;
}

static bool ends_leg(const struct stage *stage) {
    return stage->type->kind == STAGE_BARRIER || ends_stretch(stage);
}

static const struct segment_plan *first_that(bool (*ends)(const struct stage *),
                                             const struct segment_plan *plan) {
    while (!ends(plan->last))
        plan++;
    return plan;
}

static void *open_stage(const struct stage *stage, struct run *run) {
    return stage->type->open ? stage->type->open(stage, run) : NULL;
}

static void close_stage(const struct stage *stage, void *shared) {
    if (stage->type->close)
        stage->type->close(shared);
}

/* Runs the segments from `plan` to the leg's end. */
static bool run_leg(const struct segment_plan *plan, struct spliterator *upstream,
                    struct leg *leg) {
    bool last = ends_leg(plan->last);
    void *shared = last ? leg->shared : open_stage(plan->last, leg->run);
    struct spliterator *segment = leg->segments =
        segment_wrap(upstream, plan, shared, leg->run, last && !leg->outlet);
    if (last)
        drive(leg);
    bool succeeded = last ? !segment_failed(segment) : run_leg(plan + 1, segment, leg);
    spliterator_destroy(segment);
    if (!last)
        close_stage(plan->last, shared);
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

struct stretch {
    const struct segment_plan *plan;
    struct spliterator *source;
    struct leg final_leg;
};

static bool evaluate_from(const struct segment_plan *plan, struct spliterator *source,
                          struct run *run);

static void evaluate_preview(const struct segment_plan *plan, struct spliterator *source,
                             struct run *run) {
    evaluate_from(plan, source, run);
}

static bool run_stretch(struct stretch *stretch) {
    struct run *run = stretch->final_leg.run;
    const struct segment_plan *plan = stretch->plan;
    struct spliterator *source = stretch->source;
    struct feeder feeder = {0};
    for (const struct segment_plan *end;
         source && !ends_stretch((end = first_that(ends_leg, plan))->last); plan = end + 1) {
        struct leg leg = {.run = run, .source = source, .shared = open_stage(end->last, run)};
        bool is_live = !feeder.stage && !stretch->final_leg.outlet;
        struct previewer *previewer =
            is_live ? previewer_start(end, leg.shared, run, evaluate_preview) : NULL;
        bool succeeded = run_leg(plan, source, &leg);
        previewer_stop(previewer);
        release_feeder(&feeder);
        serial_enter();
        source = succeeded ? end->last->type->finish(leg.shared) : NULL;
        serial_leave();
        feeder = (struct feeder){end->last, leg.shared, source};
    }
    stretch->final_leg.source = source;
    bool succeeded = source && run_leg(plan, source, &stretch->final_leg);
    release_feeder(&feeder);
    return succeeded;
}

static void end_outlet(struct channel *outlet, int kind, const char *failure) {
    if (failure)
        channel_put(outlet, &parcel_of_note(&(struct note){0, kind, true, NO_ORIGIN,
                                                           slice_of(failure), NULL, 0})
                                 ->message);
    channel_close(outlet);
}

static void *feed_relay(void *argument) {
    struct stretch *stretch = argument;
    /* A failure has been reported, or is on its way. What follows has only to stop. */
    end_outlet(stretch->final_leg.outlet, NOTE_ABANDONED, run_stretch(stretch) ? NULL : "");
    return NULL;
}

static bool evaluate_from(const struct segment_plan *plan, struct spliterator *source,
                          struct run *run) {
    const struct segment_plan *end = first_that(ends_stretch, plan);
    const struct stage_type *type = end->last->type;
    void *shared = open_stage(end->last, run);
    struct stretch stretch = {plan, source, {.run = run, .shared = shared}};
    bool succeeded = true;
    if (type->kind == STAGE_TERMINAL) {
        succeeded = run_stretch(&stretch);
    } else {
        struct channel *inlet = stretch.final_leg.outlet = type->inlet(shared);
        pthread_t feeding;
        bool started = pthread_create(&feeding, NULL, feed_relay, &stretch) == 0;
        if (!started)
            end_outlet(inlet, NOTE_ERROR, "cannot start a thread");
        for (struct spliterator *output;
             succeeded && !run->concluded && (output = type->finish(shared));) {
            succeeded = evaluate_from(end + 1, output, run);
            spliterator_destroy(output);
        }
        channel_abandon(inlet);
        spliterator_cancel(source);
        if (started)
            pthread_join(feeding, NULL);
    }
    close_stage(end->last, shared);
    return succeeded;
}

bool evaluate(const struct plan *plan, struct spliterator *source, struct run *run) {
    assert(!plan->pipeline->consumed);
    plan->pipeline->consumed = true;
    /* With one segment, no stage has state to share the budget out for. */
    size_t memory = plan->count > 1 ? budget_limit(run->budget) : SIZE_MAX;
    run->memory_share = memory / size_max(plan->spilling_stages, 1);
    run->window_share = memory / 4 / plan->count;
    return evaluate_from(plan->segments, source, run);
}
