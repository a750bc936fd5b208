/* Sources, batches and evaluation, with no language in front of them. */
#include "core/ops/ops.h"
#include "core/sched/pool.h"
#include "core/store/item.h"
#include "core/store/stored.h"
#include "core/stream/evaluate.h"
#include "core/stream/segment.h"
#include "core/stream/sink.h"
#include "tests/unit/check.h"

enum { RECORDS = 50000 };

/* Record i has the origin i, and i % 1000 as its text. */
static struct spine numbers;
static struct item_ref refs[RECORDS];

static int make_numbers(void **state) {
    (void)state;
    struct buffer text = {0};
    for (size_t i = 0; i < RECORDS; i++, text.size = 0) {
        buffer_printf(&text, "%03zu", i % 1000);
        struct item item = {buffer_slice(&text), i, record_of(buffer_slice(&text), i)};
        refs[i].packed = spine_reserve(&numbers, item_size_bound(&item));
        item_append(&numbers, &item);
    }
    buffer_release(&text);
    return 0;
}

static int drop_numbers(void **state) {
    (void)state;
    spine_release(&numbers);
    return 0;
}

static bool expect_next_origins(void *next, struct batch *batch) {
    for (size_t i = 0; i < batch->count; i++)
        assert_int_equal(batch->records[i].origin, (*(uint64_t *)next)++);
    return true;
}

static void split_and_walk(struct spliterator *source, size_t depth, uint64_t *next) {
    assert_true(source->characteristics & SOURCE_SIZED);
    uint64_t size = spliterator_estimate(source);
    uint64_t end = *next + size;
    struct spliterator *prefix = depth > 0 ? spliterator_split(source) : NULL;
    if (prefix) {
        assert_int_equal(spliterator_estimate(prefix), size / 2);
        split_and_walk(prefix, depth - 1, next);
        split_and_walk(source, depth - 1, next);
    } else {
        spliterator_for_each(source, expect_next_origins, next);
        spliterator_destroy(source);
    }
    assert_int_equal(*next, end);
}

TEST(arrays_and_spines_split_in_exact_halves) {
    uint64_t next = 0;
    split_and_walk(array_source(refs, RECORDS), 5, &next);
    assert_int_equal(next, RECORDS);
    next = 7;
    split_and_walk(spine_source(&numbers, 7), 5, &next);
    assert_int_equal(next, RECORDS);
}

TEST(notes_keep_their_places_and_go_with_their_records) {
    struct batch batch = {0};
    for (uint64_t i = 0; i < 5; i++)
        batch_append(&batch, record_of(empty_slice, i));
    batch_note(&batch, (struct note){.position = 3, .origin = 3});
    batch_settle(&batch);
    batch_note(&batch, (struct note){.position = 1, .origin = 1});
    batch_fail(&batch, 4, 4, "broken");
    batch_settle(&batch);
    assert_int_equal(batch.count, 4);
    assert_true(batch_failed(&batch));
    batch_keep(&batch, (bool[]){true, false, true, true});
    assert_int_equal(batch.notes[1].position, 2);
    batch_truncate(&batch, 2, 2);
    assert_false(batch_failed(&batch));
    assert_int_equal(batch.note_count, 1);
    assert_int_equal(batch.notes[0].origin, 1);
    batch_release(&batch);
}

struct outcome {
    struct buffer origins;
    size_t notes;
    bool succeeded;
};

static enum flow collect_origins(struct sink *sink, struct batch *batch) {
    for (size_t i = 0; i < batch->count; i++)
        buffer_printf(&((struct outcome *)sink->run->context)->origins, "%ju ",
                      (uintmax_t)batch->records[i].origin);
    return FLOW_CONTINUE;
}

static void count_notes(void *outcome, const struct batch *batch) {
    ((struct outcome *)outcome)->notes += batch->note_count;
}

static struct plan plan_collecting(struct pipeline *pipeline) {
    static const struct sink_type sink = {.accept = collect_origins};
    static const struct stage_type type = {STAGE_TERMINAL, "collect", .ordered = &sink};
    pipeline_append(pipeline, &type, sizeof(struct stage), 0, (struct closure){0});
    optimize(pipeline);
    return plan_make(pipeline);
}

static void check_evaluation(void (*build)(struct pipeline *), const char *origins, size_t notes,
                             bool succeeds) {
    for (size_t threads = 1; threads <= 8; threads *= 2) {
        struct arena arena = {0};
        struct spliterator *source = array_source(refs, RECORDS);
        struct pipeline pipeline;
        pipeline_init(&pipeline, &arena, source->characteristics);
        build(&pipeline);
        struct plan plan = plan_collecting(&pipeline);
        struct outcome outcome = {0};
        struct run run = {
            .pool = pool_create(threads),
            .clock = &monotonic_clock,
            .budget = &(struct budget){threads == 4 ? 1 << 16 : 1 << 28, .spill_directory = "/tmp"},
            .report = count_notes,
            .context = &outcome};
        assert_int_equal(evaluate(&plan, source, &run), succeeds);
        assert_slice(buffer_slice(&outcome.origins), origins);
        assert_int_equal(outcome.notes, notes);
        buffer_release(&outcome.origins);
        pool_destroy(run.pool);
        spliterator_destroy(source);
        arena_release(&arena);
    }
}

static void build_distinct(struct pipeline *pipeline) {
    skip_stage(pipeline, 20500);
    distinct_stage(pipeline, (struct key_maker){0});
    last_stage(pipeline, 2);
}

TEST(distinct_keeps_the_earliest_on_any_number_of_threads) {
    check_evaluation(build_distinct, "21498 21499 ", 0, true);
}

static void build_sort(struct pipeline *pipeline) {
    limit_stage(pipeline, 30000);
    sorted_stage(pipeline, (struct key_maker){0});
    skip_stage(pipeline, 28);
    limit_stage(pipeline, 4);
}

TEST(a_limit_flushes_a_stable_sort_which_obeys_another) {
    check_evaluation(build_sort, "28000 29000 1 1001 ", 0, true);
}

static void fail_at_40000(void *local, struct batch *batch) {
    (void)local;
    for (size_t i = 0; i < batch->count; i++)
        if (batch->records[i].origin == 40000)
            batch_fail(batch, i, 40000, "broken");
}

static void build_failure(struct pipeline *pipeline) {
    peek_stage(pipeline, (struct mapper){{.effects = EFFECTS_VISIBLE}, fail_at_40000});
    skip_stage(pipeline, 39998);
}

static void build_failure_not_reached(struct pipeline *pipeline) {
    build_failure(pipeline);
    limit_stage(pipeline, 2);
}

TEST(an_error_counts_only_if_its_record_is_reached) {
    check_evaluation(build_failure, "39998 39999 ", 1, false);
    check_evaluation(build_failure_not_reached, "39998 39999 ", 0, true);
}

TEST(a_wrapped_segment_is_a_source_that_can_be_pulled) {
    struct arena arena = {0};
    struct spliterator *source = array_source(refs, RECORDS);
    struct pipeline pipeline;
    pipeline_init(&pipeline, &arena, source->characteristics);
    limit_stage(&pipeline, 9000);
    struct plan plan = plan_collecting(&pipeline);
    struct run run = {.pool = pool_create(1), .budget = ample_budget()};
    struct spliterator *wrapped = segment_wrap(source, plan.segments, NULL, &run, false);
    uint64_t next = 0;
    spliterator_for_each(wrapped, expect_next_origins, &next);
    assert_int_equal(next, 9000);
    assert_true(spliterator_estimate(source) > RECORDS / 2);
    spliterator_destroy(wrapped);
    spliterator_destroy(source);
    pool_destroy(run.pool);
    arena_release(&arena);
}

static enum pull give_one_and_pause(struct spliterator *source, struct lane *lane) {
    if (source->next_number > 0)
        return PULL_LATER;
    batch_append(lane->batch, record_of(empty_slice, 1));
    return PULL_READY;
}

/* Plays a second thread, which runs while the first is busy with its record. */
static void let_the_flush_pass(void *wrapped, struct batch *batch) {
    if (batch->count == 0)
        return;
    struct lane other = {1, batch_create()};
    assert_int_equal(spliterator_advance(*(struct spliterator **)wrapped, &other), PULL_READY);
    assert_true(other.batch->flush);
    batch_destroy(other.batch);
}

TEST(a_batch_that_a_flush_overtakes_is_flushed_too) {
    static const struct spliterator_type pausing = {.claim = give_one_and_pause};
    struct arena arena = {0};
    struct spliterator *source = spliterator_create(&pausing, sizeof *source, 0);
    struct spliterator *wrapped = NULL;
    struct pipeline pipeline;
    pipeline_init(&pipeline, &arena, source->characteristics);
    peek_stage(&pipeline, (struct mapper){{&wrapped}, let_the_flush_pass});
    limit_stage(&pipeline, 9);
    struct plan plan = plan_collecting(&pipeline);
    struct run run = {.pool = pool_create(2), .budget = ample_budget()};
    wrapped = segment_wrap(source, plan.segments, NULL, &run, false);
    struct lane lane = {0, batch_create()};
    assert_int_equal(spliterator_advance(wrapped, &lane), PULL_READY);
    assert_int_equal(lane.batch->count, 1);
    assert_true(lane.batch->flush);
    batch_destroy(lane.batch);
    spliterator_destroy(wrapped);
    spliterator_destroy(source);
    pool_destroy(run.pool);
    arena_release(&arena);
}

#define WITH_NUMBERS(test) cmocka_unit_test_setup_teardown(test, make_numbers, drop_numbers)

enum { AHEAD = 50 };

static enum pull give_many_and_pause(struct spliterator *source, struct lane *lane) {
    if (source->next_number > AHEAD)
        return PULL_LATER;
    batch_append(lane->batch, record_of(empty_slice, 1));
    return PULL_READY;
}

/* Plays a second thread, which takes all the other batches while the first is busy. */
static void run_ahead(void *wrapped, struct batch *batch) {
    if (batch->number > 0)
        return;
    struct lane other = {1, batch_create()};
    assert_int_equal(spliterator_advance(*(struct spliterator **)wrapped, &other), PULL_LATER);
    batch_destroy(other.batch);
}

TEST(a_slow_lane_does_not_hold_up_the_others_at_a_barrier) {
    static const struct spliterator_type pausing = {.claim = give_many_and_pause};
    struct arena arena = {0};
    struct spliterator *source = spliterator_create(&pausing, sizeof *source, SOURCE_ORDERED);
    struct spliterator *wrapped = NULL;
    struct pipeline pipeline;
    pipeline_init(&pipeline, &arena, source->characteristics);
    peek_stage(&pipeline, (struct mapper){{&wrapped}, run_ahead});
    const struct stage *count = count_stage(&pipeline, (struct mapper){0});
    struct plan plan = plan_collecting(&pipeline);
    struct run run = {.pool = pool_create(2), .budget = ample_budget(), .window_share = SIZE_MAX};
    void *shared = count->type->open(count, &run);
    wrapped = segment_wrap(source, plan.segments, shared, &run, false);
    struct lane lane = {0, batch_create()};
    for (uint64_t i = 0; i <= AHEAD + 1; i++) {
        assert_int_equal(spliterator_advance(wrapped, &lane), PULL_READY);
        assert_true(source->paused);
        assert_int_equal(lane.batch->flush, i > AHEAD);
    }
    batch_destroy(lane.batch);
    spliterator_destroy(wrapped);
    count->type->close(shared);
    spliterator_destroy(source);
    pool_destroy(run.pool);
    arena_release(&arena);
}

RUN_TESTS(cmocka_unit_test(a_slow_lane_does_not_hold_up_the_others_at_a_barrier),
          cmocka_unit_test(a_batch_that_a_flush_overtakes_is_flushed_too),
          WITH_NUMBERS(arrays_and_spines_split_in_exact_halves),
          cmocka_unit_test(notes_keep_their_places_and_go_with_their_records),
          WITH_NUMBERS(distinct_keeps_the_earliest_on_any_number_of_threads),
          WITH_NUMBERS(a_limit_flushes_a_stable_sort_which_obeys_another),
          WITH_NUMBERS(an_error_counts_only_if_its_record_is_reached),
          WITH_NUMBERS(a_wrapped_segment_is_a_source_that_can_be_pulled))
