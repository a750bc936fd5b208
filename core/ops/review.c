#include "core/ops/review.h"

#include <stdlib.h>

#include "core/base/memory.h"
#include "core/store/sorter.h"
#include "core/stream/sink.h"
#include "core/stream/spliterator.h"

struct review_stage {
    struct stage stage;
    struct reviewer reviewer;
};

struct reviewing {
    struct review review;
    const struct review_stage *stage;
    struct batch result;
};

void review_keep(struct review *review, struct batch *batch, const struct slice *keys) {
    hoard_pack(&batch->bytes, batch, keys);
    hoard_add(&review->hoard, batch->number, buffer_slice(&batch->bytes), batch->count);
}

void review_mark(struct review *review, const struct hoarded *block, size_t index) {
    uint8_t **bits = &review->marks[block - review->hoard.blocks];
    if (!*bits)
        *bits = memory_zeroed(block->count / 8 + 1, 1);
    (*bits)[index / 8] |= (uint8_t)(1U << index % 8);
}

static bool is_sound(struct reviewing *reviewing, struct batch *batch) {
    const struct stage *stage = &reviewing->stage->stage;
    return spill_is_sound(&reviewing->review.hoard.spill, stage, batch) &&
           spill_is_sound(&reviewing->review.summary.spill, stage, batch);
}

/* The output: the conclusion's batch, and then each block that has a mark. */

struct replay {
    struct spliterator base;
    struct reviewing *reviewing;
    size_t next;
};

#define CONCLUSION UINT64_MAX

static enum pull claim(struct spliterator *source, struct lane *lane) {
    struct replay *replay = (struct replay *)source;
    const struct review *review = &replay->reviewing->review;
    while (replay->next < review->hoard.count && !review->marks[replay->next])
        replay->next++;
    lane->claim.begin = source->next_number == 0 ? CONCLUSION : replay->next++;
    return source->next_number == 0 || lane->claim.begin < review->hoard.count ? PULL_READY
                                                                               : PULL_END;
}

static void load_conclusion(struct reviewing *reviewing, struct batch *batch) {
    const struct batch *result = &reviewing->result;
    for (size_t i = 0; i < result->count; i++)
        batch_append(batch, result->records[i]);
    for (size_t i = 0; i < result->note_count; i++)
        batch_note(batch, result->notes[i]);
}

static void load(struct spliterator *source, struct lane *lane) {
    struct reviewing *reviewing = ((struct replay *)source)->reviewing;
    struct review *review = &reviewing->review;
    struct batch *batch = lane->batch;
    if (lane->claim.begin == CONCLUSION) {
        load_conclusion(reviewing, batch);
        return;
    }
    size_t index = lane->claim.begin;
    bool *marks = ARENA_ARRAY(&batch->arena, bool, review->hoard.blocks[index].count);
    for (size_t i = 0; i < review->hoard.blocks[index].count; i++)
        marks[i] = review->marks[index][i / 8] >> i % 8 & 1;
    hoard_unpack(hoard_read(&review->hoard, index, &batch->block), marks, batch);
    is_sound(reviewing, batch);
}

/* The stage. */

static void *open_review(const struct stage *stage, struct run *run) {
    struct reviewing *reviewing = memory_zeroed(1, sizeof *reviewing);
    struct review *review = &reviewing->review;
    reviewing->stage = (const struct review_stage *)stage;
    review->run = run;
    review->state = memory_zeroed(1, reviewing->stage->reviewer.state_size);
    hoard_init(&review->hoard, run->budget, run->memory_share / 2);
    hoard_init(&review->summary, run->budget, run->memory_share / 8);
    return reviewing;
}

static enum flow take(struct sink *sink, struct batch *batch) {
    struct reviewing *reviewing = sink->shared;
    reviewing->stage->reviewer.take(sink_local(sink), batch, &reviewing->review);
    batch_settle(batch);
    batch_keep_range(batch, 0, 0);
    is_sound(reviewing, batch);
    return FLOW_CONTINUE;
}

static struct spliterator *finish(void *shared) {
    static const struct spliterator_type type = {.claim = claim, .load = load};
    struct reviewing *reviewing = shared;
    struct review *review = &reviewing->review;
    const struct reviewer *reviewer = &reviewing->stage->reviewer;
    hoard_seal(&review->hoard);
    hoard_seal(&review->summary);
    review->marks = memory_zeroed(review->hoard.count, sizeof *review->marks);
    void *local = closure_open(&reviewer->closure);
    reviewer->conclude(local, &reviewing->result, review);
    closure_close(&reviewer->closure, local);
    is_sound(reviewing, &reviewing->result);
    batch_settle(&reviewing->result);
    struct replay *replay = spliterator_create(&type, sizeof *replay, SOURCE_ORDERED);
    replay->reviewing = reviewing;
    return &replay->base;
}

static void close_review(void *shared) {
    struct reviewing *reviewing = shared;
    struct review *review = &reviewing->review;
    for (size_t i = 0; review->marks && i < review->hoard.count; i++)
        free(review->marks[i]);
    free((void *)review->marks);
    free(review->state);
    hoard_release(&review->hoard);
    hoard_release(&review->summary);
    batch_release(&reviewing->result);
    free(reviewing);
}

struct stage *review_stage(struct pipeline *pipeline, struct reviewer reviewer) {
    static const struct sink_type worker = {.accept = take};
    static const struct stage_type type = {.kind = STAGE_BARRIER,
                                           .strategy = "hoard in parallel, then go through it all",
                                           .spills = true,
                                           .worker = &worker,
                                           .open = open_review,
                                           .finish = finish,
                                           .close = close_review};
    flags_t flags = reviewer.selects ? CLEARS(SIZED) : CLEARS_CONTENT | SETS(ORDERED);
    struct review_stage *stage =
        pipeline_append(pipeline, &type, sizeof *stage, flags, reviewer.closure);
    stage->reviewer = reviewer;
    return &stage->stage;
}
