/* -o pretty: any log, laid out for reading. */
#include "cli/output/rendering.h"

#include <stdio.h>
#include <stdlib.h>

#include "cli/formats/quoted.h"
#include "cli/lang/log_names.h"
#include "cli/logs/exceptions.h"
#include "cli/output/colors.h"
#include "cli/output/highlight.h"
#include "cli/output/labels.h"
#include "cli/output/pretty.h"
#include "cli/values/cursor.h"
#include "cli/values/utf8.h"
#include "core/base/memory.h"
#include "core/base/scan.h"

enum { NARROW = 100, DEEPEST = 4, INDENT = 4 };

struct printer {
    struct frame frame;
    const struct output_style *style;
    struct buffer *out;
    const struct entry *entry;
    const bool *marks;  /* of the record's text, or NULL if nothing is highlighted */
    struct slice plain; /* that text, if none of it needs escaping, unescaping or highlighting */
    struct labels labels;
    struct buffer path;  /* of the field in hand */
    struct buffer below; /* values of several lines, which come last */
    int64_t second;      /* that `clock` shows */
    char clock[sizeof "2026-10-10 13:55:36." + PADDING];
};

static void *open_printer(void *code) {
    struct printer *printer = memory_zeroed(1, sizeof *printer);
    frame_init(&printer->frame, code);
    printer->style = &((const struct output *)code)->style;
    printer->second = INT64_MIN;
    return printer;
}

static void close_printer(void *local) {
    struct printer *printer = local;
    frame_release(&printer->frame);
    buffer_release(&printer->labels.label);
    buffer_release(&printer->path);
    buffer_release(&printer->below);
    free(printer);
}

ALWAYS_INLINE void paint(struct printer *printer, const char *color) {
    if (printer->style->color)
        buffer_append(printer->out, slice_of(color));
}

static bool is_narrow(const struct printer *printer) {
    return printer->style->terminal_width > 0 && printer->style->terminal_width < NARROW;
}

/* A stack trace needs its tabs and line breaks. After a break that the log's own text does not
 * have, a line is indented, so that it cannot pass for an entry. */
static void write_harmless(struct buffer *out, struct slice text, bool is_verbatim) {
    while (text.size > 0) {
        size_t size = scan.first_unprintable(text);
        buffer_append_padded(out, slice_first(text, size));
        if (size == text.size)
            return;
        text = slice_after(text, size);
        for (size = 0; size < text.size && !ascii_is_one_of(text.bytes[size], " \t\n");)
            size++;
        utf8_write_harmless(out, slice_first(text, size));
        buffer_append(out, slice_first(slice_after(text, size), 1));
        if (!is_verbatim && byte_at(text, size) == '\n')
            buffer_repeat(out, SLICE(" "), INDENT);
        text = slice_after(text, size + 1);
    }
}

static void write_with_care(struct printer *printer, struct slice text, const char *color) {
    struct slice whole = record_text(printer->frame.record);
    bool is_inside = slice_is_within(text, whole);
    bool is_verbatim = is_inside && !printer->frame.code->shape->has_header;
    if (!printer->marks) {
        write_harmless(printer->out, text, is_verbatim);
        return;
    }
    const bool *marks = is_inside ? printer->marks + (text.bytes - whole.bytes)
                                  : highlight_marks(&printer->frame, text);
    for (size_t begin = 0, end = 0; begin < text.size; begin = end) {
        while (end < text.size && marks[end] == marks[begin])
            end++;
        paint(printer, marks[begin] ? COLOR_OFF COLOR_MATCH : "");
        write_harmless(printer->out, (struct slice){text.bytes + begin, end - begin}, is_verbatim);
        paint(printer, marks[begin] ? COLOR_OFF : "");
        paint(printer, marks[begin] ? color : "");
    }
}

ALWAYS_INLINE bool is_plain(const struct printer *printer, struct slice text) {
    return (uintptr_t)text.bytes - (uintptr_t)printer->plain.bytes < printer->plain.size;
}

/* `color` is that around it, which a match must put back. */
ALWAYS_INLINE void write_text(struct printer *printer, struct slice text, const char *color) {
    if (is_plain(printer, text))
        buffer_append_padded(printer->out, text);
    else
        write_with_care(printer, text, color);
}

static void write_time(struct printer *printer, struct instant time) {
    if (time.seconds != printer->second) {
        struct civil civil = calendar_civil(&printer->frame.calendar, time.seconds);
        snprintf(printer->clock, sizeof printer->clock, "%04d-%02d-%02d %02d:%02d:%02d.",
                 civil.year, civil.month, civil.day, civil.hour, civil.minute, civil.second);
        printer->second = time.seconds;
    }
    uint32_t millis = time.nanos / 1000000;
    const char digits[] = {(char)('0' + millis / 100), (char)('0' + millis / 10 % 10),
                           (char)('0' + millis % 10)};
    paint(printer, COLOR_DIM);
    buffer_append_padded(printer->out, slice_after(slice_of(printer->clock),
                                                   is_narrow(printer) ? strlen("2026-") : 0));
    buffer_write(printer->out, digits, sizeof digits);
    paint(printer, COLOR_OFF);
    buffer_push(printer->out, ' ');
}

static void write_level(struct printer *printer, enum level level) {
    static const char names[][sizeof "ERROR"] = {"     ", "TRACE", "DEBUG", "INFO ",
                                                 "NOTE ", "WARN ", "ERROR", "FATAL"};
    paint(printer, level ? color_of_level(level) : "");
    buffer_write(printer->out, names[level], sizeof *names - 1);
    paint(printer, level ? COLOR_OFF : "");
    buffer_push(printer->out, ' ');
}

static void write_label(struct printer *printer) {
    uint64_t origin = printer->frame.record->origin;
    struct slice label = origin == NO_ORIGIN
                             ? empty_slice
                             : labels_get(&printer->labels, printer->style->catalog,
                                          origin_input(origin), is_narrow(printer) ? 12 : 24);
    if (label.size == 0)
        return;
    paint(printer, color_of_series(origin_input(origin)));
    buffer_append(printer->out, label);
    paint(printer, COLOR_OFF);
    buffer_push(printer->out, ' ');
}

static void write_below(struct printer *printer, struct slice text) {
    struct buffer *out = printer->out;
    printer->out = &printer->below;
    buffer_printf(printer->out, "\n%*s", INDENT / 2, "");
    paint(printer, COLOR_DIM);
    utf8_write_harmless(printer->out, buffer_slice(&printer->path));
    buffer_push(printer->out, ':');
    paint(printer, COLOR_OFF);
    while (text.size > 0) {
        struct slice line = take_until(&text, '\n');
        line.size -= slice_ends(line, SLICE("\r"));
        buffer_printf(printer->out, "\n%*s", INDENT, "");
        write_text(printer, line, "");
    }
    printer->out = out;
}

ALWAYS_INLINE bool is_shown_already(const struct printer *printer) {
    for (enum role role = ROLE_TIME; role < ROLES; role++)
        if (slice_equal(printer->entry->sources[role], buffer_slice(&printer->path)) &&
            printer->path.size > 0 && !printer->frame.code->scope->replacements[role])
            return true;
    return false;
}

ALWAYS_INLINE void write_pair(struct printer *printer, struct slice text, bool has_plain_path) {
    struct buffer *out = printer->out;
    bool is_quoted = padded_has(text, ' ') && !ascii_is_one_of(text.bytes[0], "[{");
    buffer_push(out, ' ');
    paint(printer, COLOR_KEY);
    if (has_plain_path)
        buffer_append_padded(out, buffer_slice(&printer->path));
    else
        write_harmless(out, buffer_slice(&printer->path), false);
    buffer_push(out, '=');
    paint(printer, COLOR_OFF COLOR_DIM);
    if (is_quoted)
        buffer_push(out, '"');
    write_text(printer, text, COLOR_DIM);
    if (is_quoted)
        buffer_push(out, '"');
    paint(printer, COLOR_OFF);
}

ALWAYS_INLINE struct slice unescaped(struct printer *printer, struct slice text) {
    return is_plain(printer, text) ? text : json_unescape(text, printer->frame.arena);
}

static void write_members(struct printer *printer, struct slice object, size_t depth,
                          bool has_plain_path);

ALWAYS_INLINE void write_field(struct printer *printer, const struct field *field, size_t depth,
                               bool has_plain_path) {
    size_t known = printer->path.size;
    buffer_append_padded(&printer->path, field->name);
    has_plain_path &= is_plain(printer, field->name);
    struct slice text = field->text;
    bool is_json = field->spelling == SPELLED_JSON;
    if (is_json && text.bytes[0] == '{' && text.size > strlen("{}") && depth < DEEPEST) {
        write_members(printer, text, depth + 1, has_plain_path);
    } else if (!is_shown_already(printer)) {
        if (is_json && text.bytes[0] == '"')
            text = unescaped(printer, (struct slice){text.bytes + 1, text.size - 2});
        if (is_plain(printer, text) || !slice_has(text, '\n'))
            write_pair(printer, text, has_plain_path);
        else
            write_below(printer, text);
    }
    printer->path.size = known;
}

static void write_members(struct printer *printer, struct slice object, size_t depth,
                          bool has_plain_path) {
    buffer_push(&printer->path, '.');
    for (struct json_member member; json_next_member(&object, &member);)
        write_field(printer,
                    &(struct field){unescaped(printer, member.name), member.value, SPELLED_JSON},
                    depth, has_plain_path);
}

/* The fields that say what went wrong come first. Objects, such as a request's headers, come last,
 * and under any trace, which they would push out of sight. */
enum field_rank { RANK_ERROR, RANK_PLAIN, RANK_OBJECT };

ALWAYS_INLINE enum field_rank rank_of(const struct field *field) {
    if (exception_may_be_in(field->name))
        return RANK_ERROR;
    return field->spelling == SPELLED_JSON && field->text.bytes[0] == '{' ? RANK_OBJECT
                                                                          : RANK_PLAIN;
}

static void write_ranked(struct printer *printer, const struct record *record, unsigned ranks) {
    size_t cursor = 0;
    for (struct field field; fields_next(record, &cursor, &field);)
        if (ranks >> rank_of(&field) & 1)
            write_field(printer, &field, 0, true);
}

/* Most records have no error, and need only this one pass. False, with nothing written, for one
 * that has. */
static bool write_in_order(struct printer *printer, const struct record *record) {
    size_t mark = printer->out->size;
    size_t cursor = 0;
    for (struct field field; record->extra_size > 0 && fields_next(record, &cursor, &field);
         write_field(printer, &field, 0, true)) {
        if (rank_of(&field) == RANK_ERROR) {
            printer->out->size = mark;
            printer->below.size = 0;
            return false;
        }
    }
    return true;
}

static void flush_below(struct printer *printer) {
    buffer_append(printer->out, buffer_slice(&printer->below));
    printer->below.size = 0;
}

static void write_fields(struct printer *printer, const struct record *record, bool after_message) {
    struct buffer *out = printer->out;
    if (after_message)
        buffer_push(out, ' ');
    else
        out->size--;
    size_t mark = out->size;
    bool has_trace = false;
    if (!write_in_order(printer, record)) {
        write_ranked(printer, record, 1 << RANK_ERROR);
        has_trace = printer->below.size > 0;
        write_ranked(printer, record, 1U << RANK_PLAIN | (has_trace ? 0 : 1U << RANK_OBJECT));
    }
    out->size -= after_message && out->size == mark;
    flush_below(printer);
    if (!has_trace)
        return;
    buffer_append(out, SLICE("\n "));
    mark = out->size;
    write_ranked(printer, record, 1 << RANK_OBJECT);
    out->size -= out->size == mark ? strlen("\n ") : 0;
    flush_below(printer);
}

/* A logger's name says most at its end. */
static struct slice shorten_context(struct slice context) {
    enum { LONGEST = 20 };
    const char *dot = memrchr(context.bytes, '.', context.size);
    if (context.size > LONGEST && dot && ascii_is_letter(context.bytes[0]) &&
        ascii_is_upper(dot[1]))
        context = slice_between(dot + 1, slice_end(context));
    return slice_between(context.bytes, utf8_after(context, LONGEST).bytes);
}

static void write_contexts(struct printer *printer, bool is_brief) {
    for (size_t i = 0; i < printer->entry->context_count; i++) {
        struct slice context = printer->entry->contexts[i];
        struct slice shown = is_brief ? shorten_context(context) : context;
        paint(printer, COLOR_DIM);
        write_text(printer, shown, COLOR_DIM);
        buffer_append(printer->out, slice_end(shown) < slice_end(context) ? SLICE("~") : SLICE(""));
        paint(printer, COLOR_OFF);
        buffer_push(printer->out, ' ');
    }
}

/* Reads the record in hand, and returns one that has the fields to show. */
static struct record read_entry(struct printer *printer) {
    struct frame *frame = &printer->frame;
    struct record shown = *frame->record;
    bool has_own = frame->code->shape->feeds_names || frame->code->shape->form == FORM_ROW;
    fields_begin(&frame->fields, record_text(&shown), NULL, frame->arena);
    frame->recogniser.fields = has_own ? NULL : &frame->fields;
    frame->recogniser.only_structured = true;
    printer->entry =
        frame_entry(frame, ALL_PARTS, has_own ? &(struct wanted_names){.all = true} : NULL);
    frame->recogniser.fields = NULL;
    if (!has_own)
        fields_end(&frame->fields, &shown, FIT);
    return shown;
}

void pretty_write(struct printer *printer, struct buffer *out, bool is_brief) {
    printer->out = out;
    struct frame *frame = &printer->frame;
    struct expr *const *names = frame->code->exprs;
    struct record shown = read_entry(printer);
    const struct entry *entry = printer->entry;
    struct value time = expr_evaluate(names[ROLE_TIME], frame);
    struct value level = expr_evaluate(names[ROLE_LEVEL], frame);
    bool highlights = printer->style->color && frame->code->shape->sought_count > 0;
    printer->marks = highlights ? highlight_marks(frame, record_text(&shown)) : NULL;
    struct slice text = record_text(&shown);
    bool needs_care =
        printer->marks || scan.first_unprintable(text) < text.size || slice_has(text, '\\');
    printer->plain = needs_care ? empty_slice : text;
    bool is_structured =
        entry->sources[ROLE_MESSAGE].size > 0 || entry->sources[ROLE_LEVEL].size > 0;
    if (time.kind != VALUE_TIME && entry->written_time.size == 0 && !is_structured) {
        write_text(printer, record_text(&shown), "");
        return;
    }
    if (time.kind == VALUE_TIME) {
        write_time(printer, value_instant(time));
    } else if (entry->written_time.size > 0) {
        write_text(printer, entry->written_time, "");
        buffer_push(printer->out, ' ');
    }
    write_level(printer, level.kind == VALUE_LEVEL ? (enum level)level.integer : LEVEL_NONE);
    write_label(printer);
    if (!frame->code->shape->feeds_names)
        write_contexts(printer, is_brief);
    bool has_message = !entry->message_is_fields || frame->code->scope->replacements[ROLE_MESSAGE];
    struct slice message =
        has_message ? frame_text(frame, expr_evaluate(names[ROLE_MESSAGE], frame)) : empty_slice;
    message.size -= slice_ends(message, SLICE("\n"));
    write_text(printer, message, "");
    write_fields(printer, &shown, message.size > 0);
}

static enum flow render(struct sink *sink, struct batch *batch) {
    struct printer *printer = sink_local(sink);
    struct frame *frame = frame_start(&printer->frame, batch);

    batch->bytes.size = 0;
    printer->second = INT64_MIN;
    for (size_t i = 0; frame_at(frame, i); i++) {
        pretty_write(printer, &batch->bytes, false);
        buffer_push(printer->out, printer->style->terminator);
    }
    batch->handover = printer->second != INT64_MIN ? batch : NULL;
    return FLOW_CONTINUE;
}

/* The handover says whether the batch shows a time. */
static enum flow write_under_title(struct sink *sink, struct batch *batch) {
    const struct output *output = output_of(sink);
    const struct calendar *calendar = &output->code.scope->calendar;
    if (batch->handover && output->style.terminal_width > 0 && !calendar_is_utc(calendar) &&
        !output->columns->are_written) {
        struct buffer titled = {0};
        write_zone_title(calendar, output->style.color, &titled);
        buffer_append(&titled, buffer_slice(&batch->bytes));
        buffer_replace(&batch->bytes, buffer_slice(&titled));
        buffer_release(&titled);
        output->columns->are_written = true;
    }
    return write_rendered(sink, batch);
}

struct closure pretty_closure(struct output *output) {
    /* A line that cannot be read is shown as it is, so there is nothing to report. */
    output->code.muted = true;
    return (struct closure){output, open_printer, close_printer, EFFECTS_MAY_FAIL};
}

static struct stage *lower_pretty(struct pipeline *pipeline, struct output *pretty) {
    static const struct sink_type rendering = {.accept = render};
    static const struct sink_type writing = {.accept = write_under_title};
    static const struct stage_type type = {STAGE_TERMINAL, "render in parallel, write in order",
                                           .worker = &rendering, .ordered = &writing};

    return pipeline_append(pipeline, &type, sizeof(struct stage), 0, pretty_closure(pretty));
}

const struct output_format output_pretty = {
    .name = "pretty", .lower = lower_pretty, .reads_log = true};
