#include "cli/output/findings.h"

#include "cli/output/colors.h"
#include "cli/output/grid.h"
#include "cli/output/rendering.h"
#include "cli/values/utf8.h"

static const struct output_style *style_of(const struct frame *frame) {
    return &((const struct output *)frame->code)->style;
}

static struct value cell(struct frame *frame, const char *name) {
    struct field field;
    return fields_find(frame->record, slice_of(name), &field)
               ? value_of_spelled(field.spelling, field.text, frame->arena)
               : MISSING;
}

static double number_in(struct frame *frame, const char *name) {
    struct number number = {0};
    value_read_number(cell(frame, name), &number);
    return number.real;
}

static void paint(const struct frame *frame, struct buffer *out, const char *color) {
    buffer_append(out, slice_of(style_of(frame)->color ? color : ""));
}

static void write_time(struct frame *frame, struct buffer *out, struct instant time,
                       bool with_date) {
    struct civil civil = calendar_civil(&frame->calendar, time.seconds);
    if (with_date)
        buffer_printf(out, "%04d-%02d-%02d ", civil.year, civil.month, civil.day);
    buffer_printf(out, "%02d:%02d:%02d", civil.hour, civil.minute, civil.second);
}

static void write_share(struct frame *frame, struct buffer *out, const char *label,
                        const char *name, const char *color) {
    enum { BAR = 20 };

    double share = number_in(frame, name);
    size_t length = size_max((size_t)(share * BAR * 8 / 100), share > 0);
    buffer_printf(out, "\n  %-7s", label);
    paint(frame, out, color);
    grid_write_bar(out, length, style_of(frame)->utf8);
    paint(frame, out, COLOR_OFF);
    buffer_printf(out, "%*s%5.*s%%", (int)(BAR - (length + 7) / 8 + 1), "",
                  SLICE_ARGS(frame_text(frame, cell(frame, name))));
}

/* The cause has a line of its own and is never cut, so that it can be copied. */
static void write_cause(struct frame *frame, struct buffer *out) {
    paint(frame, out, COLOR_HEADER);
    utf8_write_harmless(out, frame_text(frame, cell(frame, "cause")));
    paint(frame, out, COLOR_OFF);
    write_share(frame, out, "chosen", "share", color_of_level(LEVEL_ERROR));
    buffer_printf(out, "  %.0f records", number_in(frame, "count"));
    write_share(frame, out, "rest", "rest", COLOR_BAR);
    struct value first = cell(frame, "first");
    struct value last = cell(frame, "last");
    if (first.kind != VALUE_TIME)
        return;
    struct civil begin = calendar_civil(&frame->calendar, first.integer);
    struct civil end = calendar_civil(&frame->calendar, last.integer);
    paint(frame, out, COLOR_DIM);
    buffer_append(out, SLICE("\n  from "));
    write_time(frame, out, value_instant(first), true);
    buffer_append(out, SLICE(" to "));
    write_time(frame, out, value_instant(last),
               begin.day != end.day || last.integer - first.integer >= 86400);
    paint(frame, out, COLOR_OFF);
}

const struct output_format view_of_causes = {
    .name = "causes", .lower = lower_lines, .write_line = write_cause};

static void write_trend(struct frame *frame, struct buffer *out, struct slice trend) {
    static const char *const blocks[TREND_TOP + 1] = {"·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    for (size_t i = 0; i < trend.size; i++) {
        size_t height = size_min((size_t)(trend.bytes[i] - '0'), TREND_TOP);
        if (style_of(frame)->utf8)
            buffer_append(out, slice_of(blocks[height]));
        else
            buffer_push(out, "._,-~=+*#"[height]);
    }
}

static void write_change(struct frame *frame, struct buffer *out) {
    struct value level = cell(frame, "level");
    struct value time = cell(frame, "time");
    const char *color = level.kind == VALUE_LEVEL ? color_of_level((enum level)level.integer) : "";
    paint(frame, out, COLOR_HEADER);
    buffer_printf(out, "%-5.*s", SLICE_ARGS(frame_text(frame, cell(frame, "change"))));
    paint(frame, out, color);
    if (level.kind == VALUE_LEVEL)
        buffer_printf(out, "%.*s ", SLICE_ARGS(frame_text(frame, level)));
    paint(frame, out, COLOR_OFF);
    utf8_write_harmless(out, frame_text(frame, cell(frame, "pattern")));
    buffer_append(out, SLICE("\n     "));
    paint(frame, out, COLOR_BAR);
    struct slice trend = frame_text(frame, cell(frame, "trend"));
    write_trend(frame, out, trend);
    paint(frame, out, COLOR_OFF);
    buffer_printf(out, "%s%g to %g%s", trend.size > 0 ? "  " : "", number_in(frame, "before"),
                  number_in(frame, "after"), trend.size > 0 ? " a minute" : " records");
    if (time.kind == VALUE_TIME) {
        buffer_append(out, SLICE(", at "));
        write_time(frame, out, value_instant(time), true);
    }
}

const struct output_format view_of_changes = {
    .name = "changes", .lower = lower_lines, .write_line = write_change};
