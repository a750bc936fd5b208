/* What a log's line says of itself. */
#include "cli/lang/functions.h"
#include "cli/lang/log_names.h"
#include "cli/logs/bare_line.h"
#include "cli/logs/envelopes.h"
#include "cli/logs/exceptions.h"
#include "cli/logs/outline.h"
#include "cli/logs/route.h"
#include "cli/values/ansi.h"
#include "core/base/scan.h"

static struct value run_level(const struct call *call) {
    return frame_level(call->frame, call->arguments[0]);
}

static struct value run_exception(const struct call *call) {
    struct frame *frame = call->frame;
    struct slice message = frame_entry(frame, PART_MESSAGE, NULL)->message;
    struct slice type = exception_of_entry(&frame->recogniser, record_text(frame->record), message);
    return type.size > 0 ? value_of_text(type) : MISSING;
}

static enum type prepare_exception(struct compiler *compiler, struct expr *call) {
    compiler->scope->asks_of_log |= compiler->shape->is_source;
    compiler->scope->entry_parts |= compiler->shape->is_source ? PART_MESSAGE : 0;
    call->reads_text = true;
    return TYPE_TEXT;
}

/* A pattern names the entry's exception: after it, unless its own words do. */
static bool take_exception(struct slice *pattern, struct value thrown) {
    if (thrown.kind != VALUE_TEXT)
        return true;
    size_t size = strlen(" ()") + thrown.size;
    struct slice end = slice_after(*pattern, pattern->size - size_min(size, pattern->size));
    bool is_after = slice_take(&end, SLICE(" (")) && slice_take(&end, value_bytes(thrown)) &&
                    slice_equal(end, SLICE(")"));
    pattern->size -= is_after ? size : 0;
    return is_after || memmem(pattern->bytes, pattern->size, thrown.bytes, thrown.size);
}

static struct value run_fits(const struct call *call) {
    struct frame *frame = call->frame;
    struct slice message = call_text(call, 0);
    struct slice pattern = call_text(call, 1);
    struct slice bare = pattern;
    bool has_exception =
        take_exception(&bare, frame->code->scope->joins_lines ? run_exception(call) : MISSING);
    size_t mark = frame->scratch.size;
    bool is_request = route_write_request(&frame->scratch, message);
    if (!is_request)
        outline_write(&frame->scratch, message);
    struct slice outline = slice_after(buffer_slice(&frame->scratch), mark);
    frame->scratch.size = mark;
    return value_of_boolean(is_request ? slice_equal(outline, pattern)
                                       : has_exception && (outline_fits(outline, bare) ||
                                                           outline_fits(outline, pattern)));
}

static struct value run_clean(const struct call *call) {
    struct frame *frame = call->frame;
    size_t mark = frame->scratch.size;
    for (struct slice text = call_text(call, 0); text.size > 0;) {
        buffer_append(&frame->scratch, line_clean(take_until(&text, '\n'), frame->arena));
        buffer_append(&frame->scratch, text.size > 0 ? SLICE("\n") : SLICE(""));
    }
    return value_of_text(frame_take(frame, mark));
}

static struct value run_format(const struct call *call) {
    return value_of_text(log_format_name(frame_entry(call->frame, ALL_PARTS, NULL)->format));
}

static const struct function functions[] = {
    {"level", "v", 0, TYPE_LEVEL, TROUBLES, run_level, prepare_log_name, "level or level(x)",
     "the record's level, or a text read as one"},
    {"message", "", 0, TYPE_TEXT, 0, NULL, prepare_log_name, "message",
     "what the program said, without the header"},
    {"exception", "", 0, TYPE_TEXT, VARIES, run_exception, prepare_exception, "exception",
     "the type of the exception that the entry reports"},
    {"fits", "tt", 2, TYPE_BOOLEAN, VARIES, run_fits, NULL, "fits(s, pattern)",
     "whether s is of a pattern that 'patterns' gave"},
    {"clean", "t", 1, TYPE_TEXT, 0, run_clean, NULL, "clean(s)",
     "as a terminal showed it, without a CI runner's stamp"},
    {"format", "", 0, TYPE_TEXT, VARIES, run_format, NULL, "format",
     "json, logfmt, clf, syslog, log for another line with a time, or text"},
};

const struct function_family log_functions = {functions, COUNT_OF(functions)};
