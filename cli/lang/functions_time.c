/* The functions on times. */
#include <time.h>

#include "cli/lang/functions.h"
#include "cli/lang/log_names.h"
#include "cli/values/quantity.h"
#include "cli/values/time_format.h"

/* Every zone is a whole number of these from UTC. */
#define QUARTER_HOUR (INT64_C(900) * NANOS_PER_SECOND)

static struct value run_time(const struct call *call) {
    struct frame *frame = call->frame;
    struct instant instant;
    if (call->expr->count == 1)
        return frame_instant(frame, call->arguments[0], &instant) ? value_of_instant(instant)
                                                                  : MISSING;
    struct slice text = frame_text(frame, call->arguments[0]);
    if (time_read_format(text, call_text(call, 1), frame_reading(frame), &instant))
        return value_of_instant(instant);
    frame_trouble(frame, TROUBLE_NOT_TIME, text);
    return MISSING;
}

static struct value run_now(const struct call *call) {
    (void)call;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return value_of_instant((struct instant){now.tv_sec, (uint32_t)now.tv_nsec});
}

static enum type prepare_now(struct compiler *compiler, struct expr *call) {
    (void)call;
    compiler->scope->reads_present = true;
    return TYPE_TIME;
}

static struct value run_bucket(const struct call *call) {
    struct number width;
    bool is_text = call->arguments[1].kind == VALUE_TEXT;
    if (!(is_text && quantity_read_duration(call_text(call, 1), &width)) &&
        !frame_number(call->frame, call->arguments[1], &width))
        return MISSING;
    struct instant instant = value_instant(call->arguments[0]);
    struct calendar named;
    struct calendar *calendar = call->expr->prepared
                                    ? memcpy(&named, call->expr->prepared, sizeof named)
                                    : &call->frame->calendar;
    __int128 step = seconds_to_nanos(&width);
    return step > 0 && calendar_floor(calendar, step, &instant) ? value_of_instant(instant)
                                                                : MISSING;
}

static enum type prepare_bucket(struct compiler *compiler, struct expr *call) {
    const struct expr *width = call->operands[1];
    struct number seconds;
    if (width->is_constant && value_read_number(width->constant, &seconds) &&
        seconds_to_nanos(&seconds) <= 0)
        script_fail(compiler->script, width->place,
                    "a bucket must be longer than zero, such as 5m");
    compiler->scope->needs_zone |=
        call->count == 2 &&
        !(width->is_constant && value_read_number(width->constant, &seconds) &&
          seconds_to_nanos(&seconds) > 0 && QUARTER_HOUR % seconds_to_nanos(&seconds) == 0);
    if (call->count > 2) {
        struct calendar *calendar = ARENA_NEW(compiler->script->arena, struct calendar);
        if (!calendar_set_zone(calendar, arena_string(compiler->script->arena,
                                                      value_bytes(call->operands[2]->constant))))
            script_fail(
                compiler->script, call->operands[2]->place,
                "expected a zone such as \"UTC\", \"+02:00\" or \"Europe/Berlin\" (names need tzdata)");
        call->prepared = calendar;
    }
    return TYPE_TIME;
}

static struct value run_format_time(const struct call *call) {
    struct frame *frame = call->frame;
    size_t mark = frame->scratch.size;
    time_write_format(&frame->scratch, value_instant(call->arguments[0]), call_text(call, 1),
                      &frame->calendar);
    return value_of_text(frame_take(frame, mark));
}

static enum type prepare_format_time(struct compiler *compiler, struct expr *call) {
    (void)call;
    compiler->scope->needs_zone = true;
    return TYPE_TEXT;
}

static struct value run_epoch(const struct call *call) {
    struct number seconds = nanos_to_seconds(instant_nanos(value_instant(call->arguments[0])));
    return value_of_number(&seconds, call->frame->arena);
}

static const struct function functions[] = {
    {"time", "vt", 0, TYPE_TIME, TROUBLES, run_time, prepare_log_name,
     "time or time(x[, strptime format])",
     "the record's time, or that at the start of a text or of an epoch number"},
    {"now", "", 0, TYPE_TIME, VARIES, run_now, prepare_now, "now()", "the present time"},
    {"bucket", "wvc", 2, TYPE_TIME, TROUBLES, run_bucket, prepare_bucket,
     "bucket(t, duration[, zone])", "the start of the period of that length that holds t"},
    {"format_time", "wt", 2, TYPE_TEXT, GROWS, run_format_time, prepare_format_time,
     "format_time(t, strftime format)", "a time as text, on your clock"},
    {"epoch", "w", 1, TYPE_NUMBER, 0, run_epoch, NULL, "epoch(t)", "the seconds since 1970"},
};

const struct function_family time_functions = {functions, COUNT_OF(functions)};
