/* Against deadlock: a lane reserves its place in the window before it pulls from upstream, so the
 * oldest batch always has one. And a lane looks at the window again before it gives up, so a batch
 * is never left parked with nobody to come for it.
 *
 * A batch that a barrier has used up leaves only a token in the window. Tokens hold no memory, so
 * the other lanes can run far ahead of a slow one. */
#include "core/stream/segment.h"

#include <stdlib.h>

#include "core/base/memory.h"
#include "core/base/serial.h"

enum { TOKENS_PER_BATCH = 32 };

static struct batch token;

struct segment {
    struct spliterator base; /* its lock guards everything below `chains` */
    struct spliterator *upstream;
    const struct segment_plan *plan;
    void *shared;
    struct run *run;
    bool reports;
    uint64_t size;
    struct sink *ordered; /* used by the lane that is `delivering` */
    struct sink **chains; /* one for each lane, made by that lane */

    pthread_cond_t changed;
    struct batch **window; /* the parked batches, by their places */
    size_t window_size;
    size_t most_batches;  /* in the window or on their way to it */
    size_t tokens;        /* in the window */
    struct batch *spares; /* to give a lane in exchange for its own */
    size_t batch_bytes;   /* the footprint of the batch parked last */
    size_t reserved;      /* places promised or taken */
    uint64_t arrivals;    /* batches parked so far */
    uint64_t departures;  /* and taken out */
    uint64_t flushed_to;  /* the number of the latest batch marked `flush` */
    bool upstream_ended;
    bool delivering;
    bool draining; /* the ordered sink has more to give */
    bool flushing; /* and that is part of a flush */
    bool ending;   /* it has been told of the end */
    bool failed;
};

static struct sink *wrap_stage(const struct segment *segment, const struct stage *stage,
                               const struct sink_type *type, size_t lane, struct sink *downstream) {
    if (!type)
        return downstream;
    return sink_wrap((struct sink){
        .type = type,
        .downstream = downstream,
        .stage = stage,
        .run = segment->run,
        .lane = lane,
        .shared = stage == segment->plan->last ? segment->shared : NULL,
        .counts = type == stage->type->worker || !stage->type->worker,
    });
}

static struct sink *chain_of(struct segment *segment, size_t lane) {
    struct sink **chain = &segment->chains[lane];
    if (*chain)
        return *chain;
    for (const struct stage *stage = segment->plan->last;; stage = stage_previous(stage)) {
        *chain = wrap_stage(segment, stage, stage->type->worker, lane, *chain);
        if (stage == segment->plan->first)
            break;
    }
    sink_begin(*chain, segment->size);
    return *chain;
}

static struct batch **oldest_slot(const struct segment *segment) {
    return &segment->window[segment->departures % segment->window_size];
}

static bool is_used_up(const struct segment *segment, const struct batch *batch) {
    return segment->plan->last->type->kind == STAGE_BARRIER && !segment->ordered &&
           batch->note_count == 0 && !batch->flush;
}

static void park(struct segment *segment, struct lane *lane) {
    struct batch *batch = lane->batch;
    uint64_t place = segment->plan->ordered ? batch->number : segment->arrivals;
    segment->arrivals++;
    /* Without order a flush can overtake a batch, which then needs one of its own. */
    if (!segment->plan->ordered && batch->flush && batch->number > segment->flushed_to)
        segment->flushed_to = batch->number;
    batch->flush |= batch->number < segment->flushed_to;
    segment->batch_bytes = batch_footprint(batch);
    if (is_used_up(segment, batch)) {
        segment->window[place % segment->window_size] = &token;
        segment->tokens++;
        return;
    }
    segment->window[place % segment->window_size] = batch;
    lane->batch = segment->spares ? segment->spares : batch_create();
    segment->spares = lane->batch->next;
}

static void unpark_oldest(struct segment *segment, struct lane *lane) {
    if (*oldest_slot(segment) == &token) {
        batch_reset(lane->batch);
        segment->tokens--;
    } else {
        lane->batch->next = segment->spares;
        segment->spares = lane->batch;
        lane->batch = *oldest_slot(segment);
    }
    *oldest_slot(segment) = NULL;
    segment->departures++;
    segment->reserved--;
}

/* Two batches always fit, so that a small budget does not make the run serial. */
static bool has_room(const struct segment *segment) {
    size_t batches = segment->reserved - segment->tokens;
    return segment->reserved < segment->window_size && batches < segment->most_batches &&
           (batches < 2 || (batches + 1) * segment->batch_bytes <= segment->run->window_share);
}

/* Called and returns with the lock held, as is deliver. */
static enum pull work(struct segment *segment, struct lane *lane) {
    segment->reserved++;
    spliterator_unlock(&segment->base);
    /* In order, they have come by the time that the batch leaves. */
    lane->awaits_numbers = segment->plan->ordered;
    enum pull pull = spliterator_advance(segment->upstream, lane);
    if (pull == PULL_READY) {
        sink_accept(chain_of(segment, lane->index), lane->batch);
        batch_try_numbers(lane->batch); /* or else the ordered step has to */
    }
    spliterator_lock(&segment->base);
    if (pull == PULL_READY) {
        park(segment, lane);
    } else {
        segment->reserved--;
        segment->upstream_ended |= pull == PULL_END;
        pthread_cond_broadcast(&segment->changed);
    }
    return pull;
}

static enum flow call(enum flow (*step)(struct sink *, struct batch *), struct sink *sink,
                      struct batch *batch) {
    enum flow flow = step ? step(sink, batch) : FLOW_CONTINUE;
    batch_settle(batch);
    return flow;
}

enum step { STEP_ACCEPT, STEP_DRAIN, STEP_END };

static enum flow run_ordered(struct segment *segment, enum step step, struct batch *batch) {
    struct sink *sink = segment->ordered;
    batch_await_numbers(batch);
    if (step != STEP_ACCEPT) {
        batch_reset(batch);
        batch->flush = step == STEP_DRAIN && segment->flushing;
    }
    segment->flushing = batch->flush;
    if (!sink)
        return FLOW_CONTINUE;
    if (step != STEP_ACCEPT)
        return call(step == STEP_DRAIN ? sink->type->drain : sink->type->end, sink, batch);
    enum flow flow = sink_accept(sink, batch);
    bool flush_due = batch->flush && flow == FLOW_CONTINUE && !batch_failed(batch);
    return flush_due ? call(sink->type->flush, sink, batch) : flow;
}

static void end_segment(struct segment *segment) {
    segment->base.ended = true;
    spliterator_cancel(segment->upstream);
    pthread_cond_broadcast(&segment->changed);
}

static void deliver(struct segment *segment, struct lane *lane) {
    enum step step = segment->draining       ? STEP_DRAIN
                     : *oldest_slot(segment) ? STEP_ACCEPT
                                             : STEP_END;
    if (step == STEP_ACCEPT)
        unpark_oldest(segment, lane);
    segment->ending |= step == STEP_END;
    segment->delivering = true;
    serial_enter(); /* without the lock too, one lane delivers at a time */
    spliterator_unlock(&segment->base);

    enum flow flow = run_ordered(segment, step, lane->batch);
    if (segment->reports)
        segment->run->report(segment->run->context, lane->batch);

    spliterator_lock(&segment->base);
    serial_leave();
    lane->batch->number = segment->base.next_number++;
    segment->delivering = false;
    segment->draining = flow == FLOW_MORE;
    segment->failed |= batch_failed(lane->batch);
    if (flow == FLOW_STOP || segment->failed || (segment->ending && !segment->draining))
        end_segment(segment);
    /* One place has come free. If there is more to deliver, whoever wakes passes the word on. */
    pthread_cond_signal(&segment->changed);
}

static bool can_deliver(const struct segment *segment) {
    return !segment->delivering && (segment->draining || *oldest_slot(segment) ||
                                    (segment->upstream_ended && segment->reserved == 0));
}

static enum pull pull_locked(struct segment *segment, struct lane *lane) {
    for (bool paused = false;;) {
        if (budget_is_withdrawn(segment->run->budget) && !segment->failed) {
            segment->failed = true;
            end_segment(segment);
        }
        if (segment->base.ended)
            return PULL_END;
        if (can_deliver(segment)) {
            deliver(segment, lane);
            return PULL_READY;
        }
        if (paused)
            return PULL_LATER;
        if (!segment->upstream_ended && has_room(segment))
            paused = work(segment, lane) == PULL_LATER;
        else
            spliterator_await(&segment->base, &segment->changed);
    }
}

static void do_chore(struct segment *segment, struct lane *lane) {
    struct sink *worker = chain_of(segment, lane->index);
    while (worker && worker->downstream)
        worker = worker->downstream;
    lane->batch->chore(worker, lane->batch);
    lane->batch->chore = NULL;
    batch_settle(lane->batch);
}

static enum pull pull_batch(struct spliterator *source, struct lane *lane) {
    spliterator_lock(source);
    enum pull pull = pull_locked((struct segment *)source, lane);
    spliterator_unlock(source);
    if (pull == PULL_READY && lane->batch->chore)
        do_chore((struct segment *)source, lane);
    return pull;
}

static void wait_upstream(struct spliterator *source) {
    spliterator_wait(((struct segment *)source)->upstream);
}

static void cancel_upstream(struct spliterator *source) {
    struct segment *segment = (struct segment *)source;
    pthread_mutex_lock(&source->lock);
    pthread_cond_broadcast(&segment->changed);
    pthread_mutex_unlock(&source->lock);
    spliterator_cancel(segment->upstream);
}

static void release_segment(struct spliterator *source) {
    struct segment *segment = (struct segment *)source;
    for (size_t lane = 0; lane < pool_parallelism(segment->run->pool); lane++)
        sink_destroy(segment->chains[lane]);
    sink_destroy(segment->ordered);
    for (size_t i = 0; i < segment->window_size; i++)
        if (segment->window[i] != &token)
            batch_destroy(segment->window[i]);
    for (struct batch *spare; (spare = segment->spares); batch_destroy(spare))
        segment->spares = spare->next;
    free(segment->window);
    free(segment->chains);
    pthread_cond_destroy(&segment->changed);
}

struct spliterator *segment_wrap(struct spliterator *upstream, const struct segment_plan *plan,
                                 void *shared, struct run *run, bool reports) {
    static const struct spliterator_type type = {.claim = pull_batch,
                                                 .wait = wait_upstream,
                                                 .cancel = cancel_upstream,
                                                 .release = release_segment};
    size_t lanes = pool_parallelism(run->pool);
    struct segment *segment = spliterator_create(
        &type, sizeof *segment, SOURCE_CONCURRENT | (plan->ordered ? SOURCE_ORDERED : 0));
    segment->upstream = upstream;
    segment->plan = plan;
    segment->shared = shared;
    segment->run = run;
    segment->reports = reports;
    segment->size =
        upstream->characteristics & SOURCE_SIZED ? spliterator_estimate(upstream) : UNKNOWN_SIZE;
    segment->chains = memory_zeroed(lanes, sizeof(struct sink *));
    /* Work done ahead of a stage that may stop is likely to be wasted. */
    segment->most_batches = plan->short_circuit ? lanes + 1 : 2 * lanes;
    segment->window_size = TOKENS_PER_BATCH * segment->most_batches;
    segment->window = memory_zeroed(segment->window_size, sizeof(struct batch *));
    pthread_cond_init(&segment->changed, NULL);
    segment->ordered = wrap_stage(segment, plan->last, plan->last->type->ordered, 0, NULL);
    segment->base.ended = sink_begin(segment->ordered, segment->size) == FLOW_STOP;
    return &segment->base;
}

bool segment_failed(const struct spliterator *source) {
    return ((const struct segment *)source)->failed;
}
