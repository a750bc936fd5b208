/* The stages that use the clock, evaluated against the fake one. Each record is one letter, and is
 * traced with the time at which it came out. */
#include "core/ops/timed.h"

#include "core/sched/pool.h"
#include "core/stream/evaluate.h"
#include "core/stream/parcel.h"
#include "core/stream/sink.h"
#include "tests/unit/carried.h"

#define TICK SECONDS

static struct rig {
    struct arena arena;
    struct pipeline pipeline;
    struct plan plan;
    struct parcel_tap tap;
    struct spliterator *source;
    struct run run;
    pthread_t thread;
    atomic_size_t taken; /* by the evaluation, from the source */
} rig;

static void count_taken(void *local, struct batch *batch) {
    (void)local;
    rig.taken += batch->count;
}

static struct pipeline *new_pipeline(void) {
    rig = (struct rig){0};
    pipeline_init(&rig.pipeline, &rig.arena, SOURCE_ORDERED);
    peek_stage(&rig.pipeline, (struct mapper){.apply = count_taken});
    return &rig.pipeline;
}

static enum flow trace_records(struct sink *sink, struct batch *batch) {
    (void)sink;
    for (size_t i = 0; i < batch->count; i++) {
        note_down(batch->records[i].text[0]);
        note_down((char)('0' + fake_now / TICK));
    }
    return FLOW_CONTINUE;
}

static void ignore_notes(void *context, const struct batch *batch) {
    (void)context, (void)batch;
}

static void *evaluate_rig(void *unused) {
    evaluate(&rig.plan, rig.source, &rig.run);
    return unused;
}

static void start(void) {
    static const struct sink_type sink = {.accept = trace_records};
    static const struct stage_type type = {STAGE_TERMINAL, "trace", .ordered = &sink};
    pipeline_append(&rig.pipeline, &type, sizeof(struct stage), 0, (struct closure){0});
    rig.plan = plan_make(&rig.pipeline);
    rig.tap.channel = channel_create(SIZE_MAX / 2);
    rig.source = parcel_source(&rig.tap);
    rig.run = (struct run){.pool = pool_create(1),
                           .carrier = carrier,
                           .clock = &fake_clock,
                           .budget = ample_budget(),
                           .report = ignore_notes};
    pthread_create(&rig.thread, NULL, evaluate_rig, NULL);
}

/* Returns once the letters have arrived at the stage, and so have their time. */
static void feed(int64_t ticks, const char *letters) {
    fake_now = ticks * TICK;
    size_t taken = rig.taken + strlen(letters);
    for (const char *letter = letters; *letter; letter++)
        channel_put(rig.tap.channel,
                    &parcel_of_text(PARCEL_RECORD, (struct slice){letter, 1}, 0)->message);
    while (rig.taken < taken || !rig.source->waiting)
        sched_yield();
}

static void expect(int64_t ticks, const char *expected) {
    await_events(ticks * TICK, strlen(expected));
    assert_trace(expected);
}

static void finish(const char *expected) {
    channel_close(rig.tap.channel);
    pthread_join(rig.thread, NULL);
    assert_trace(expected);
    spliterator_destroy(rig.source);
    channel_destroy(rig.tap.channel);
    pool_destroy(rig.run.pool);
    arena_release(&rig.arena);
}

static void key_by_text(void *local, struct batch *batch, struct slice *keys) {
    (void)local;
    for (size_t i = 0; i < batch->count; i++)
        keys[i] = record_text(&batch->records[i]);
}

/* "a" stands for one unit, "b" for two, and so on. */
static void key_by_letter(void *unit, struct batch *batch, struct slice *keys) {
    for (size_t i = 0; i < batch->count; i++) {
        int64_t time = (batch->records[i].text[0] - 'a' + 1) * *(const int64_t *)unit;
        keys[i] = arena_copy(&batch->arena, (struct slice){(const char *)&time, sizeof time});
    }
}

TEST(delay_releases_in_order_of_due_time) {
    delay_stage(new_pipeline(), (struct key_maker){{.code = &(int64_t){TICK}}, key_by_letter});
    start();
    feed(0, "eb");
    feed(1, "c");
    expect(2, "b2");
    expect(4, "b2c4");
    expect(5, "b2c4e5");
    finish("b2c4e5");
}

TEST(throttle_spaces_records_and_saves_up_no_burst) {
    throttle_stage(new_pipeline(), 2 * TICK);
    start();
    feed(0, "ab");
    expect(0, "a0");
    expect(2, "a0b2");
    feed(7, "cd");
    expect(7, "a0b2c7");
    expect(9, "a0b2c7d9");
    finish("a0b2c7d9");
}

TEST(debounce_waits_for_each_key_to_be_quiet) {
    debounce_stage(new_pipeline(), (struct key_maker){.keys = key_by_text}, 3 * TICK);
    start();
    feed(0, "ab");
    feed(2, "a");
    expect(3, "b3");
    expect(5, "b3a5");
    feed(6, "c");
    finish("b3a5c6");
}

TEST(distinct_within_forgets_a_key) {
    limit_by_stage(new_pipeline(), (struct key_maker){.keys = key_by_text}, 1, 3 * TICK);
    start();
    feed(0, "aa");
    expect(0, "a0");
    feed(2, "ab");
    expect(2, "a0b2");
    feed(3, "ba");
    finish("a0b2a3");
}

TEST(window_counts_afresh_and_skips_empty_periods) {
    window_stage(new_pipeline(), 2 * TICK, false);
    count_stage(&rig.pipeline, (struct mapper){0});
    start();
    feed(1, "ab");
    feed(2, "c");
    expect(3, "33");
    feed(8, "d");
    expect(9, "3319");
    finish("3319");
}

TEST(replay_keeps_the_pace_of_the_records) {
    replay_stage(new_pipeline(), (struct key_maker){{.code = &(int64_t){1000000}}, key_by_letter},
                 2);
    start();
    feed(1, "aei");
    expect(1, "a1");
    expect(3, "a1e3");
    expect(5, "a1e3i5");
    finish("a1e3i5");
}

RUN_TESTS(CARRIED(delay_releases_in_order_of_due_time),
          CARRIED(throttle_spaces_records_and_saves_up_no_burst),
          CARRIED(debounce_waits_for_each_key_to_be_quiet), CARRIED(distinct_within_forgets_a_key),
          CARRIED(window_counts_afresh_and_skips_empty_periods),
          CARRIED(replay_keeps_the_pace_of_the_records))
