/* limit, skip and last: the stages that go by a record's position. */
#include <stdlib.h>

#include "core/base/memory.h"
#include "core/ops/strategies.h"
#include "core/store/stored.h"

struct countdown_sink {
    struct sink sink;
    uint64_t left;
};

static uint64_t count_of(const struct stage *stage) {
    return ((const struct slice_stage *)stage)->count;
}

static enum flow skip_begin(struct sink *sink, uint64_t size) {
    (void)size;
    ((struct countdown_sink *)sink)->left = count_of(sink->stage);
    return FLOW_CONTINUE;
}

static enum flow skip_accept(struct sink *sink, struct batch *batch) {
    struct countdown_sink *skip = (struct countdown_sink *)sink;
    size_t skipped = size_min(skip->left, batch->count);
    skip->left -= skipped;
    batch_keep_range(batch, skipped, batch->count);
    return FLOW_CONTINUE;
}

static enum flow limit_begin(struct sink *sink, uint64_t size) {
    skip_begin(sink, size);
    return count_of(sink->stage) == 0 ? FLOW_STOP : FLOW_CONTINUE;
}

static enum flow limit_accept(struct sink *sink, struct batch *batch) {
    struct countdown_sink *limit = (struct countdown_sink *)sink;
    if (batch->count < limit->left) {
        limit->left -= batch->count;
        return FLOW_CONTINUE;
    }
    batch_truncate(batch, limit->left, limit->left);
    return FLOW_STOP;
}

static const struct sink_type skip_sink = {
    .size = sizeof(struct countdown_sink), .begin = skip_begin, .accept = skip_accept};
static const struct sink_type limit_sink = {
    .size = sizeof(struct countdown_sink), .begin = limit_begin, .accept = limit_accept};

const struct stage_type skip_type = {
    .kind = STAGE_LAZY, .strategy = "count off batches", .ordered = &skip_sink};
const struct stage_type limit_type = {
    .kind = STAGE_LAZY, .strategy = "count off batches, then cancel", .ordered = &limit_sink};

/* The last N records are always within these two: `older` is dropped when `newer` has N. */
struct tail {
    uint64_t wanted;
    struct spine older, newer;
    size_t newer_size, claim;
    struct budget *budget;
};

static void *last_open(const struct stage *stage, struct run *run) {
    struct tail *tail = memory_zeroed(1, sizeof *tail);
    tail->budget = run->budget;
    tail->wanted = count_of(stage);
    return tail;
}

static enum flow last_accept(struct sink *sink, struct batch *batch) {
    struct tail *tail = sink->shared;
    for (size_t i = batch->count - size_min(tail->wanted, batch->count); i < batch->count; i++) {
        if (tail->newer.items == tail->wanted) {
            spine_release(&tail->older);
            spine_adopt(&tail->older, &tail->newer);
            tail->newer_size = 0;
        }
        const struct record *record = &batch->records[i];
        tail->newer_size +=
            item_append(&tail->newer, &(struct item){record_text(record), 0, *record});
    }
    batch_keep_range(batch, 0, 0);
    stage_claim(sink->stage, sink->run, &tail->claim, tail->newer_size, batch);
    return FLOW_CONTINUE;
}

static struct spliterator *last_finish(void *shared) {
    struct tail *tail = shared;
    spine_adopt(&tail->older, &tail->newer);
    return spine_source(&tail->older,
                        tail->older.items - size_min(tail->wanted, tail->older.items));
}

static void last_close(void *shared) {
    struct tail *tail = shared;
    spine_release(&tail->older);
    spine_release(&tail->newer);
    budget_claim(tail->budget, &tail->claim, 0);
    free(tail);
}

static struct stage *append(struct pipeline *pipeline, const struct stage_type *type, flags_t flags,
                            uint64_t count) {
    struct slice_stage *stage =
        pipeline_append(pipeline, type, sizeof *stage, flags, (struct closure){0});
    stage->count = count;
    return &stage->stage;
}

struct stage *limit_stage(struct pipeline *pipeline, uint64_t count) {
    return append(pipeline, &limit_type, SETS(SHORT_CIRCUIT) | CLEARS(SIZED), count);
}

struct stage *skip_stage(struct pipeline *pipeline, uint64_t count) {
    return append(pipeline, &skip_type, CLEARS(SIZED), count);
}

struct stage *last_stage(struct pipeline *pipeline, uint64_t count) {
    static const struct sink_type ordered = {.accept = last_accept};
    static const struct stage_type type = {.kind = STAGE_BARRIER,
                                           .strategy = "keep the latest in a spined buffer",
                                           .ordered = &ordered,
                                           .open = last_open,
                                           .finish = last_finish,
                                           .close = last_close};
    return append(pipeline, &type, CLEARS_CONTENT, count);
}
