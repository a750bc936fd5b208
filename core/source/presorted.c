/* A merge of more inputs than can be open at once. The sorter makes it, within the budget. */
#include <endian.h>

#include "core/base/memory.h"
#include "core/sched/pool.h"
#include "core/source/stamped.h"
#include "core/store/sorter.h"

struct presorted {
    struct spliterator base;
    const struct input_list *list;
    const struct merge_settings *settings;
    atomic_size_t next;
    size_t end;
    struct spill spill;
    struct sorter *sorter;
    struct spliterator *sorted;
};

/* One input on its way into the sorter. */
struct intake {
    struct presorted *all;
    size_t lane, input;
    void *local;
    struct progress progress;
    uint64_t sequence;
};

static void add(struct intake *intake, struct record record, struct rank rank) {
    uint64_t key[4 + PADDING / sizeof(uint64_t)];
    key[0] = htobe64((uint64_t)rank.stamp - (uint64_t)NO_STAMP);
    key[1] = htobe64(rank.tie);
    record_set_extra(&record, (struct slice){memcpy(&key[2], &rank, sizeof rank), sizeof rank});
    sorter_add(intake->all->sorter, intake->lane,
               &(struct item){{(const char *)key, 2 * sizeof *key}, intake->sequence++, record});
}

static bool add_batch(void *context, struct batch *batch) {
    struct intake *intake = context;
    struct rank *ranks = rank_batch(intake->all->settings, intake->local, intake->input, batch);
    progress_through(&intake->progress, batch, ranks);
    for (size_t i = 0; i < batch->count; i++)
        add(intake, batch->records[i], ranks[i]);
    return !spill_error(&intake->all->spill);
}

static void add_input(struct presorted *all, size_t lane, void *local, size_t index) {
    struct intake intake = {all, lane, index, local, progress_at_start(index)};
    struct spliterator *source = input_source(all->list, index);
    spliterator_for_each(source, add_batch, &intake);
    spliterator_destroy(source);
    struct batch last = {0};
    progress_end(&intake.progress, all->settings, &last);
    add_batch(&intake, &last);
    batch_release(&last);

    for (struct input_span members = all->list->members(all->list->context, index);
         members.first < members.end;)
        add_input(all, lane, local, members.first++);
}

static void add_inputs(void *context, size_t lane) {
    struct presorted *all = context;
    void *local = closure_open(&all->settings->stamps.closure);
    for (size_t index; !spill_error(&all->spill) && (index = all->next++) < all->end;)
        if (all->list->cost(all->list->context, index) > 0)
            add_input(all, lane, local, index);
    closure_close(&all->settings->stamps.closure, local);
}

static enum pull pull_sorted(struct spliterator *source, struct lane *lane) {
    return spliterator_advance(((struct presorted *)source)->sorted, lane);
}

static void release_presorted(struct spliterator *source) {
    struct presorted *all = (struct presorted *)source;
    spliterator_destroy(all->sorted);
    sorter_destroy(all->sorter);
    spill_release(&all->spill);
}

struct spliterator *presorted_source(const struct input_list *list, struct input_span span,
                                     const struct merge_settings *settings, const struct run *run,
                                     size_t memory) {
    static const struct spliterator_type type = {.claim = pull_sorted,
                                                 .release = release_presorted};
    static const struct stage as_named = {.label = "--by-time"};
    struct presorted *all =
        spliterator_create(&type, sizeof *all, SOURCE_ORDERED | SOURCE_CONCURRENT);
    all->list = list;
    all->settings = settings;
    all->next = span.first;
    all->end = span.end;
    spill_init(&all->spill, run->budget);
    size_t lanes = pool_parallelism(run->pool);
    all->sorter = sorter_create((struct sorter_options){.pool = run->pool,
                                                        .lanes = lanes,
                                                        .memory = memory,
                                                        .spill = &all->spill,
                                                        .limit = ALL_RECORDS});
    pool_for_each(run->pool, lanes, add_inputs, all);
    sorter_finish(all->sorter);
    all->sorted = sorter_source(all->sorter, &as_named);
    return &all->base;
}
