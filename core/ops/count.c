/* count: the sum of the batches' sizes, or the size that the source already knew. */
#include <inttypes.h>
#include <stdlib.h>

#include "core/base/memory.h"
#include "core/ops/strategies.h"
#include "core/store/stored.h"

struct count_stage {
    struct stage stage;
    mapper_fn *finish;
};

struct tally {
    const struct count_stage *stage;
    atomic_uint_least64_t count;
    struct spine result;
};

static void *count_open(const struct stage *stage, struct run *run) {
    (void)run;
    struct tally *tally = memory_zeroed(1, sizeof *tally);
    tally->stage = (const struct count_stage *)stage;
    return tally;
}

static enum flow count_accept(struct sink *sink, struct batch *batch) {
    ((struct tally *)sink->shared)->count += batch->count + batch->uncut;
    sink->received += batch->uncut;
    batch_keep_range(batch, 0, 0);
    return FLOW_CONTINUE;
}

static enum flow take_known_size(struct sink *sink, uint64_t size) {
    if (size == UNKNOWN_SIZE)
        return FLOW_CONTINUE;
    ((struct tally *)sink->shared)->count = size;
    sink->received = size;
    return FLOW_STOP;
}

static struct spliterator *count_finish(void *shared) {
    struct tally *tally = shared;
    const struct closure *closure = &tally->stage->stage.closure;
    struct batch batch = {0};
    struct slice digits = slice_of(arena_printf(&batch.arena, "%" PRIu64, (uint64_t)tally->count));
    batch_append(&batch, record_of(digits, NO_ORIGIN));
    if (tally->stage->finish) {
        void *local = closure_open(closure);
        tally->stage->finish(local, &batch);
        closure_close(closure, local);
    }
    item_append(&tally->result, &(struct item){empty_slice, 0, batch.records[0]});
    batch_release(&batch);
    return spine_source(&tally->result, 0);
}

static void count_close(void *shared) {
    spine_release(&((struct tally *)shared)->result);
    free(shared);
}

static const struct sink_type adding_sink = {.accept = count_accept};
static const struct sink_type sized_sink = {.begin = take_known_size, .accept = count_accept};

const struct stage_type count_type = {.kind = STAGE_BARRIER,
                                      .strategy = "add up the batches",
                                      .worker = &adding_sink,
                                      .open = count_open,
                                      .finish = count_finish,
                                      .close = count_close};
const struct stage_type count_sized_type = {.kind = STAGE_BARRIER,
                                            .strategy =
                                                "answer from the size, as the input is SIZED",
                                            .ordered = &sized_sink,
                                            .open = count_open,
                                            .finish = count_finish,
                                            .close = count_close};

struct stage *count_stage(struct pipeline *pipeline, struct mapper finish) {
    struct count_stage *stage =
        pipeline_append(pipeline, &count_type, sizeof *stage, CLEARS_CONTENT, finish.closure);
    stage->finish = finish.apply;
    stage->stage.ignores_order = true;
    return &stage->stage;
}
