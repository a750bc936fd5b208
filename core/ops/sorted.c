/* sorted: a barrier around a sorter. */
#include <stdlib.h>

#include "core/base/memory.h"
#include "core/ops/strategies.h"
#include "core/store/sorter.h"

struct sorting {
    const struct stage *stage;
    struct spill spill;
    struct sorter *sorter;
};

static void *sorted_open(const struct stage *stage, struct run *run) {
    struct sorting *sorting = memory_allocate(sizeof *sorting);
    sorting->stage = stage;
    spill_init(&sorting->spill, run->budget);
    sorting->sorter = sorter_create((struct sorter_options){
        .pool = run->pool,
        .lanes = pool_parallelism(run->pool),
        .memory = run->memory_share,
        .spill = &sorting->spill,
        .limit = stage->demand,
        .unique = ((const struct keyed_stage *)stage)->unique,
    });
    return sorting;
}

static enum flow sorted_begin(struct sink *sink, uint64_t size) {
    struct sorting *sorting = sink->shared;
    if (size != UNKNOWN_SIZE)
        sorter_expect(sorting->sorter, sink->lane, size / pool_parallelism(sink->run->pool));
    return FLOW_CONTINUE;
}

/* Under a limit of N, no key above all of a batch's last N can be reached. That matters when the
 * latest of a log are wanted, as each record then beats all before it. NULL if there is no such
 * bound. */
static const struct slice *highest_reachable(const struct keyed_stage *stage,
                                             const struct slice *keys, size_t count) {
    uint64_t limit = stage->stage.demand;
    const struct slice *highest = NULL;
    for (size_t i = count - limit; limit < count / 2 && !stage->unique && i < count; i++)
        if (!highest || slice_compare(keys[i], *highest) > 0)
            highest = &keys[i];
    return highest;
}

static enum flow sorted_accept(struct sink *sink, struct batch *batch) {
    struct sorting *sorting = sink->shared;
    const struct slice *keys = key_each(sink, batch);
    /* Where only the text is seen, that is all to keep, and equal texts need no order. */
    bool is_bare = sink->stage->only_text_is_seen;
    const struct keyed_stage *stage = (const struct keyed_stage *)sink->stage;
    bool has_ties = !is_bare || stage->keys;
    const struct slice *highest = highest_reachable(stage, keys, batch->count);
    for (size_t i = 0; i < batch->count; i++) {
        const struct record *record = &batch->records[i];
        /* Under a limit most are turned away, and need no item made. */
        if (sorter_admits(sorting->sorter, sink->lane, keys[i]) &&
            (!highest || slice_compare(keys[i], *highest) <= 0))
            sorter_add(
                sorting->sorter, sink->lane,
                &(struct item){keys[i], has_ties ? sequence_of(batch, i) : 0,
                               is_bare ? record_of(record_text(record), NO_ORIGIN) : *record});
    }
    batch_keep_range(batch, 0, 0);
    spill_is_sound(&sorting->spill, sink->stage, batch);
    return FLOW_CONTINUE;
}

static struct spliterator *sorted_finish(void *shared) {
    struct sorting *sorting = shared;
    sorter_finish(sorting->sorter);
    return sorter_source(sorting->sorter, sorting->stage);
}

static void sorted_close(void *shared) {
    struct sorting *sorting = shared;
    sorter_destroy(sorting->sorter);
    spill_release(&sorting->spill);
    free(sorting);
}

static const struct sink_type sorted_sink = {.begin = sorted_begin, .accept = sorted_accept};

#define SORTING_STRATEGY(description)                                                             \
    {                                                                                             \
        .kind = STAGE_BARRIER, .strategy = (description), .spills = true, .worker = &sorted_sink, \
        .open = sorted_open, .finish = sorted_finish, .close = sorted_close                       \
    }

const struct stage_type sorted_type =
    SORTING_STRATEGY("collect into spined buffers, sort with fork/join");
const struct stage_type sorted_bounded_type = SORTING_STRATEGY("keep only what can be reached");

struct stage *sorted_stage(struct pipeline *pipeline, struct key_maker key_maker) {
    flags_t flags = SETS(ORDERED) | (key_maker.keys ? CLEARS(SORTED) : SETS(SORTED));
    struct keyed_stage *stage =
        pipeline_append(pipeline, &sorted_type, sizeof *stage, flags, key_maker.closure);
    stage->keys = key_maker.keys;
    return &stage->stage;
}
