/* -o github: a workflow annotation for each record. Each is one line that starts with a command of
 * ours, so the runner takes all the rest of it as text. */
#include <stdlib.h>

#include "cli/logs/bare_line.h"
#include "cli/logs/diagnostic.h"
#include "cli/logs/names.h"
#include "cli/output/rendering.h"
#include "cli/values/cursor.h"

enum { SHOWN_OF_EACH = 10 };

static const char *const commands[] = {"notice", "warning", "error"};

ALWAYS_INLINE glance_test plain_in_message(glance seen) {
    return ~glance_among(seen, "%\r\n");
}

ALWAYS_INLINE glance_test plain_in_property(glance seen) {
    return plain_in_message(seen) & ~glance_among(seen, ":,");
}

ALWAYS_INLINE void write_escaped(struct buffer *out, struct slice text,
                                 glance_test (*plain)(glance)) {
    for (; text.size > 0; text = slice_after(text, 1)) {
        buffer_append(out, take_run(&text, plain));
        if (text.size > 0)
            buffer_escape(out, "%", text.bytes[0], 'A');
    }
}

/* GitHub knows a file by its path within the repository. */
static void write_place(struct buffer *out, const struct diagnostic *place) {
    const char *workspace = getenv("GITHUB_WORKSPACE");
    struct slice file = place->file;
    struct slice inside = file;
    if (workspace && workspace[0] && slice_take(&inside, slice_of(workspace)) &&
        take_char(&inside, '/'))
        file = inside;
    slice_take(&file, SLICE("./"));
    buffer_append(out, SLICE(" file="));
    write_escaped(out, file, plain_in_property);
    buffer_printf(out, ",line=%.*s", SLICE_ARGS(place->line));
    if (place->column.size > 0)
        buffer_printf(out, ",col=%.*s", SLICE_ARGS(place->column));
}

static void write_annotation(struct frame *frame, struct buffer *out) {
    struct value level = expr_evaluate(frame->code->exprs[ROLE_LEVEL], frame);
    size_t severity = level.kind == VALUE_LEVEL
                          ? (size_t)(level.integer >= LEVEL_WARN) + (level.integer >= LEVEL_ERROR)
                          : 0;
    for (struct slice lines = record_text(frame->record); lines.size > 0;) {
        buffer_append(&frame->scratch, line_clean(take_until(&lines, '\n'), frame->arena));
        buffer_push(&frame->scratch, '\n');
    }
    struct slice text = ascii_trim(frame_take(frame, 0));
    struct slice untagged = text;
    if (slice_take(&untagged, SLICE("[ERROR] ")) || slice_take(&untagged, SLICE("[WARNING] ")))
        text = untagged;
    buffer_printf(out, "::%s", commands[severity]);
    struct diagnostic place;
    if (diagnostic_find(text, &place)) {
        write_place(out, &place);
        if (place.file.bytes == text.bytes && place.rest.size > 0)
            text = slice_between(place.rest.bytes, slice_end(text));
    }
    buffer_append(out, SLICE("::"));
    write_escaped(out, text, plain_in_message);
}

struct counting_sink {
    struct sink sink;
    size_t counts[COUNT_OF(commands)];
};

static enum flow count_and_write(struct sink *sink, struct batch *batch) {
    size_t *counts = ((struct counting_sink *)sink)->counts;
    for (struct slice lines = buffer_slice(&batch->bytes); lines.size > 0;) {
        char letter = byte_at(take_until(&lines, output_of(sink)->style.terminator), strlen("::"));
        size_t severity = letter == 'e' ? 2 : letter == 'w';
        if (counts[severity]++ == SHOWN_OF_EACH)
            batch_warn(
                batch,
                "there are more than %d %ss, and GitHub shows only that many for a step; the rest are in its log",
                SHOWN_OF_EACH, commands[severity]);
    }
    return write_rendered(sink, batch);
}

static struct stage *lower_github(struct pipeline *pipeline, struct output *output) {
    static const struct sink_type writing = {.size = sizeof(struct counting_sink),
                                             .accept = count_and_write};
    static const struct stage_type type = {STAGE_TERMINAL, "render in parallel, write in order",
                                           .worker = &output_rendering_lines, .ordered = &writing};
    return output_append(pipeline, &type, output);
}

const struct output_format output_github = {
    .name = "github", .lower = lower_github, .reads_log = true, .write_line = write_annotation};
