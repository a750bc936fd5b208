/* The stages that set the pace: delay, replay, throttle and window. */
#include "cli/plan/builder.h"
#include "core/base/clock.h"
#include "core/ops/timed.h"

static void key_by_time(struct frame *frame, struct slice *keys,
                        bool (*read)(struct frame *, struct value, int64_t *)) {
    size_t i = 0;
    for (int64_t time; frame_at(frame, i); i++) {
        if (read(frame, expr_evaluate(frame->code->exprs[0], frame), &time))
            buffer_write(&frame->keys, &time, sizeof time);
        keys[i].size = frame->keys.size;
    }
    frame_cut_keys(frame, keys, i);
}

static bool read_span(struct frame *frame, struct value value, int64_t *span) {
    struct number seconds;
    bool read = frame_number(frame, value, &seconds);
    *span = read ? span_of_seconds(seconds.real) : 0;
    return read;
}

static bool read_microseconds(struct frame *frame, struct value value, int64_t *time) {
    struct instant instant;
    bool read = frame_instant(frame, value, &instant);
    *time = read ? (int64_t)(instant_nanos(instant) / 1000) : 0;
    return read;
}

static void key_by_span(void *local, struct batch *batch, struct slice *keys) {
    key_by_time(frame_start(local, batch), keys, read_span);
}

static void key_by_instant(void *local, struct batch *batch, struct slice *keys) {
    key_by_time(frame_start(local, batch), keys, read_microseconds);
}

static void lower_delay(const struct node *node, struct pipeline *pipeline) {
    delay_stage(pipeline, (struct key_maker){node->closure, key_by_span});
}

static void build_delay(struct builder *builder) {
    struct expr *given = builder_value(builder);
    struct expr *seconds = compile_value(
        &builder->compiler, expr_make_call(builder->script, "duration", given, given->place));
    builder_describe(builder, lower_delay, builder_closure(builder, seconds, EFFECTS_VISIBLE),
                     ACROSS_RECORDS);
}

const struct stage_row stage_delay = {
    .name = "delay",
    .build = build_delay,
    .usage = "delay SECONDS",
    .summary = "releases each record that long after it arrived",
    .example = "delay 100ms",
    .purpose = TO_PACE,
};

static void lower_replay(const struct node *node, struct pipeline *pipeline) {
    replay_stage(pipeline, (struct key_maker){node->closure, key_by_instant},
                 *(const double *)node->details);
}

static void build_replay(struct builder *builder) {
    struct stage_option options[] = {{"speed", NULL}, {0}};
    builder_leading_options(builder, options);
    struct closure times = builder_closure(builder, builder_value(builder), EFFECTS_VISIBLE);
    builder_options(builder, options);
    double *speed = ARENA_NEW(builder->arena, double);
    *speed = builder_rate(builder, options[0].value, 1);
    builder_describe(builder, lower_replay, times, ACROSS_RECORDS)->details = speed;
}

const struct stage_row stage_replay = {
    .name = "replay",
    .build = build_replay,
    .usage = "replay TIME [speed=1]",
    .summary = "releases the records at the pace of their own times",
    .example = "replay .ts speed=60",
    .purpose = TO_PACE,
};

static void lower_throttle(const struct node *node, struct pipeline *pipeline) {
    throttle_stage(pipeline, node->span);
}

static void build_throttle(struct builder *builder) {
    struct stage_option options[] = {{"per", NULL}, {0}};
    double records = builder_rate(builder, builder_constant(builder), 0);
    builder_options(builder, options);
    double seconds = (double)builder_span(builder, options[0].value, SECONDS) / (double)SECONDS;
    builder_describe(builder, lower_throttle, (struct closure){0}, ACROSS_RECORDS)->span =
        span_of_seconds(seconds / records);
}

const struct stage_row stage_throttle = {
    .name = "throttle",
    .build = build_throttle,
    .usage = "throttle N [per=1s]",
    .summary = "spaces the records evenly, and drops none",
    .example = "throttle 20",
    .purpose = TO_PACE,
};

static void lower_window(const struct node *node, struct pipeline *pipeline) {
    window_stage(pipeline, node->span, node->count > 0);
}

static void build_window(struct builder *builder) {
    struct stage_option options[] = {{"empty", NULL}, {0}};
    struct node *node = builder_describe(builder, lower_window, (struct closure){0},
                                         ACROSS_RECORDS | RUNS_ONCE_ONLY);
    node->span = builder_span(builder, builder_constant(builder), 0);
    builder_options(builder, options);
    node->count = builder_flag(builder, options[0].value);
}

const struct stage_row stage_window = {
    .name = "window",
    .build = build_window,
    .usage = "window D [empty=true]",
    .summary = "runs the rest of the pipeline afresh for each period of D",
    .example = "window 10s | top 5 $7",
    .purpose = TO_PACE,
};
