#include "cli/report/report.h"

#include <inttypes.h>

#include "cli/formats/clf.h"
#include "cli/formats/columns.h"
#include "cli/formats/syslog.h"
#include "cli/logs/levels.h"
#include "cli/values/cursor.h"
#include "cli/values/utf8.h"
#include "core/base/clock.h"

enum { MOST_BROKEN_NAMED = 10 };

static void write_place(struct report *report, const char *before, uint64_t origin,
                        const char *after) {
    if (origin == NO_ORIGIN)
        return;
    const struct scope *scope = report->ledger.scope;
    buffer_printf(&report->text, "%s%.*s", before,
                  SLICE_ARGS(scope->input_name(scope->inputs, origin_input(origin))));
    if (origin_line(origin) > 0 && origin_line(origin) < UNCOUNTED_LINES)
        buffer_printf(&report->text, ":%" PRIu64, origin_line(origin));
    buffer_append(&report->text, slice_of(after));
}

static void send_lines(struct report *report, struct buffer *lines) {
    if (lines->size > 0)
        report->receiver->tell(report->receiver->context, buffer_slice(lines));
    lines->size = 0;
}

static void send_text(struct report *report) {
    struct buffer line = {0};
    message_write(&line, buffer_slice(&report->text), report->receiver->colors_messages);
    send_lines(report, &line);
    buffer_release(&line);
    report->text.size = 0;
}

void report_say(struct report *report, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&report->text, format, arguments);
    va_end(arguments);
    send_text(report);
}

static void tell(struct report *report, uint64_t origin, struct slice message) {
    write_place(report, "", origin, ": ");
    buffer_append(&report->text, message);
    send_text(report);
}

void report_remarks(struct report *report, struct catalog *catalog, bool needs_some, bool is_gate) {
    bool is_strict = report->ledger.scope->strict;
    for (struct remark remark; catalog_remark(catalog, report->remarks_told, &remark);
         report->remarks_told++) {
        bool is_error = remark.kind == REMARK_ERROR ||
                        (remark.kind == REMARK_EMPTY && needs_some) ||
                        (remark.kind < REMARK_NOTICE && is_strict);
        report->has_error |= is_error;
        report->left_unread |= remark.kind == REMARK_NOT_READ;
        if (is_error || (remark.kind == REMARK_NOT_READ && is_gate) ||
            (remark.text && !report->quiet))
            report_say(report, "%s%s%s", remark.name ? remark.name : "", remark.name ? ": " : "",
                       remark.text);
    }
}

static bool has_other_fields(struct slice line) {
    struct clf_line access;
    struct syslog_line syslog;
    return slice_has(line, '=') || clf_split(line, &access) || syslog_split(line, &syslog);
}

static const char *advice_on_json(struct slice line) {
    line = ascii_trim(line);
    if (slice_starts(line, SLICE("[{")) || slice_equal(line, SLICE("[")) ||
        slice_starts(line, SLICE("[ {")))
        return "; it looks like one big array, which --json reads";
    if (slice_equal(line, SLICE("{")))
        return "; it looks pretty-printed, which --json reads";
    if (slice_starts(line, SLICE("{")))
        return "";
    if (slice_has(column_take_word(&(struct slice){line.bytes, line.size}), '='))
        return "; it looks like logfmt: try 'parse logfmt' first";
    if (memmem(line.bytes, line.size, "{\"", 2))
        return "; 'parse json' finds an object that ends a line";
    return has_other_fields(line) ? "; 'parse' finds the fields of other formats" : "";
}

static const char *advice_on(enum trouble kind, const struct trouble_entry *entry) {
    enum { NEAR_TOP = 4 };
    if (kind == TROUBLE_NOT_CSV && origin_line(entry->origin) <= NEAR_TOP)
        return "; if there is a title above the header, 'skip' it";
    struct slice rest =
        slice_after(ascii_trim(entry->example), slice_starts(entry->example, SLICE("-")));
    if (kind == TROUBLE_NOT_NUMBER && take_while(&rest, ascii_is_digit).size > 0 &&
        (starts_in_form(rest, ",9") || starts_in_form(rest, ".999,9") ||
         starts_in_form(rest, ".999.999")))
        return "; num(x, \".\") reads 1,200.5 and num(x, \",\") reads 1.200,5";
    return kind == TROUBLE_NOT_JSON ? advice_on_json(entry->example) : "";
}

static void write_example(struct report *report, struct slice example) {
    enum { LONGEST_EXAMPLE = 40 };
    struct slice left_out = utf8_after(example, LONGEST_EXAMPLE);
    buffer_append(&report->text, SLICE(": \""));
    buffer_append(&report->text, slice_between(example.bytes, left_out.bytes));
    buffer_append(&report->text, left_out.size > 0 ? SLICE("...\"") : SLICE("\""));
}

static void tell_trouble(struct report *report, enum trouble kind, const char *when) {
    const struct trouble_entry *entry = &report->ledger.troubles[kind];
    const struct trouble_wording *wording = trouble_wording(kind);
    bool one = entry->count == 1;
    buffer_printf(&report->text, "%" PRIu64 " %s%s not %s%s", entry->count, wording->subject,
                  one ? " was" : "s were", one ? wording->one : wording->many, when);
    write_place(report, " (first: ", entry->origin, ")");
    if (strcmp(wording->subject, "line") != 0 && entry->example.size > 0)
        write_example(report, entry->example);
    if (wording->advice)
        buffer_printf(&report->text, "; %s", wording->advice);
    buffer_append(&report->text, slice_of(advice_on(kind, entry)));
    if (kind == TROUBLE_NOT_NUMBER && level_word_is_plain(entry->example) &&
        level_of_word(entry->example))
        buffer_printf(
            &report->text,
            "; for a level that is written as a number, write level == \"%.*s\", with no dot",
            SLICE_ARGS(entry->example));
    send_text(report);
    report->told[kind] = entry->count;
}

static const char *advice_on_column(const struct scope *scope, const struct field_use *use) {
    struct slice separator = scope->separator;
    if (use->shape->has_header)
        return " (after 'parse csv', use the header's name, as in .total)";
    if (use->shape->form == FORM_ROW)
        return " (the row has fewer values)";
    if (separator.size > 1 &&
        (slice_has(separator, '[') || slice_has(separator, '\\') || slice_has(separator, '+') ||
         slice_has(separator, '|') || slice_has(separator, '*')))
        return " (-F is a literal text, not a regex; split(line, /regex/)[0] takes one)";
    return separator.size == 0 ? " (columns are split at blanks; -F names another separator)" : "";
}

static void tell_misleading_orders(struct report *report) {
    static const char *const wordings[MEANINGS][2] = {
        [MEANS_TIME] = {"times", "time("},
        [MEANS_DURATION] = {"durations", "duration("},
        [MEANS_SIZE] = {"sizes", "size("},
        [MEANS_GROUPED_NUMBER] = {"numbers with separators", "num("}};
    const struct ledger *ledger = &report->ledger;
    for (size_t i = 0; i < ledger->scope->field_use_count; i++) {
        enum meaning meaning = ordering_verdict(ledger->fields[i].evidence);
        if (meaning == MEANINGS || !wordings[meaning][0])
            continue;
        struct slice written = ledger->scope->field_uses[i]->written;
        buffer_printf(&report->text, "%.*s was ordered by its bytes, but holds %s",
                      SLICE_ARGS(written), wordings[meaning][0]);
        write_place(report, " (first: ", ledger->fields[i].origin, ")");
        write_example(report, ledger->fields[i].example);
        buffer_printf(&report->text, "; write %s%.*s%s", wordings[meaning][1], SLICE_ARGS(written),
                      meaning == MEANS_GROUPED_NUMBER ? ", \".\"), or \",\" for a decimal comma"
                                                      : ")");
        send_text(report);
        report->has_error |= ledger->scope->strict;
    }
}

static void tell_unfound_fields(struct report *report, bool so_far) {
    struct ledger *ledger = &report->ledger;
    for (size_t i = 0; i < ledger->scope->field_use_count; i++) {
        if (ledger->fields[i].found || !ledger->fields[i].missed ||
            (so_far && report->told_fields[i]))
            continue;
        const struct field_use *use = ledger->scope->field_uses[i];
        struct slice meant = use->kind == USE_FIELD ? ledger_suggest(ledger, use) : empty_slice;
        buffer_printf(&report->text, "%.*s was in no record%s", SLICE_ARGS(use->written),
                      so_far ? " so far" : "");
        if (use->kind == USE_COLUMN)
            buffer_append(&report->text, slice_of(advice_on_column(ledger->scope, use)));
        else if (use->kind == USE_LOG_NAME)
            buffer_printf(&report->text, " (" ADVICE_ON_LAYOUT("%.*s") ")",
                          SLICE_ARGS(use->written));
        else if (meant.size > 0)
            buffer_printf(&report->text, " (did you mean .%.*s?)", SLICE_ARGS(meant));
        else if (!use->shape->parsed && ledger->sample_count == 0)
            buffer_printf(&report->text, " (with no 'parse', the text is read as JSON)");
        else if (use->is_skippable)
            buffer_printf(&report->text, " that got as far as that part of the expression");
        send_text(report);
        report->told_fields[i] = true;
        report->has_error |= ledger->scope->strict && !so_far;
    }
}

static void tell_new_trouble(struct job *reminder) {
    struct report *report = (struct report *)reminder;
    pthread_mutex_lock(&report->lock);
    for (int kind = 0; kind < TROUBLE_KINDS; kind++)
        if (report->ledger.troubles[kind].count > 0 && report->told[kind] == 0)
            tell_trouble(report, (enum trouble)kind, " so far");
    tell_unfound_fields(report, true);
    pthread_mutex_unlock(&report->lock);
}

static bool has_new_trouble(const struct report *report) {
    const struct ledger *ledger = &report->ledger;
    for (int kind = 0; kind < TROUBLE_KINDS; kind++)
        if (ledger->troubles[kind].count > 0 && report->told[kind] == 0)
            return true;
    for (size_t i = 0; i < ledger->scope->field_use_count; i++)
        if (ledger->fields[i].missed && !ledger->fields[i].found && !report->told_fields[i])
            return true;
    return false;
}

/* A pipe that pauses may be about to end, and then the report at the end is soon enough. */
static void remind_if_live(struct report *report) {
    const int64_t patience = 200 * MILLISECONDS;
    if (report->quiet || report->reminder.active || !has_new_trouble(report) ||
        !scheduler_start(report->scheduler))
        return;
    scheduler_once(report->scheduler, &report->reminder,
                   clock_now(scheduler_clock(report->scheduler)) + patience);
}

void report_init(struct report *report, const struct scope *scope, struct scheduler *scheduler,
                 const struct receiver *receiver, bool quiet) {
    *report = (struct report){.reminder.run = tell_new_trouble,
                              .scheduler = scheduler,
                              .receiver = receiver,
                              .quiet = quiet};
    pthread_mutex_init(&report->lock, NULL);
    ledger_init(&report->ledger, scope);
    report->told_fields = arena_zeroed(&report->ledger.arena, scope->field_use_count);
}

void report_release(struct report *report) {
    ledger_release(&report->ledger);
    buffer_release(&report->text);
    pthread_mutex_destroy(&report->lock);
}

/* A file that is not what it was said to be has an error on every line. */
static bool is_one_error_too_many(struct report *report, const struct note *note) {
    return note->kind == NOTE_ERROR && !note->fatal && note->origin != NO_ORIGIN &&
           origin_line(note->origin) > 0 && ++report->broken_records > MOST_BROKEN_NAMED;
}

static void take_note(struct report *report, const struct note *note) {
    if (note->kind == NOTE_LINE) {
        buffer_append(&report->text, note->text);
        buffer_push(&report->text, '\n');
        return;
    }
    ledger_enter(&report->ledger, note);
    report->cut_off |= note->fatal;
    report->has_error |= note->kind == NOTE_ERROR || (note->fatal && note->kind != NOTE_ABANDONED);
    report->has_error |= note->kind == NOTE_CR_ENDED && report->ledger.scope->strict;
    report->job_failed |= note->kind == NOTE_JOB_FAILED;
    bool is_message =
        note->kind == NOTE_ERROR || note->kind == NOTE_JOB_FAILED ||
        ((note->kind == NOTE_WARNING || note->kind == NOTE_NOT_READ) && !report->quiet);
    report->left_unread |= note->kind == NOTE_NOT_READ;
    if ((!is_message && !(note->fatal && note->kind >= NOTE_TROUBLE)) ||
        is_one_error_too_many(report, note))
        return;
    send_lines(report, &report->text);
    if (is_message)
        tell(report, note->origin, note->text);
    else
        tell_trouble(report, (enum trouble)(note->kind - NOTE_TROUBLE), "");
}

void report_notes(void *context, const struct batch *batch) {
    struct report *report = context;
    if (batch->note_count == 0 && !batch->flush)
        return;
    pthread_mutex_lock(&report->lock);
    for (size_t i = 0; i < batch->note_count; i++)
        take_note(report, &batch->notes[i]);
    send_lines(report, &report->text);
    if (batch->flush)
        remind_if_live(report);
    pthread_mutex_unlock(&report->lock);
}

void report_trouble(struct report *report, bool conclusive) {
    scheduler_cancel(report->scheduler, &report->reminder);
    if (report->broken_records > MOST_BROKEN_NAMED)
        report_say(report, "and %" PRIu64 " more like those",
                   report->broken_records - MOST_BROKEN_NAMED);
    for (int kind = 0; kind < TROUBLE_KINDS && !report->quiet; kind++)
        if (report->ledger.troubles[kind].count > (report->cut_off ? report->told[kind] : 0))
            tell_trouble(report, (enum trouble)kind, "");
    if (conclusive && !report->cut_off && (!report->quiet || report->ledger.scope->strict)) {
        tell_unfound_fields(report, false);
        tell_misleading_orders(report);
    }
}

void report_doubt(struct report *report, const char *text) {
    if (!report->doubt)
        report->doubt = arena_string(&report->ledger.arena, slice_of(text));
    if (!report->quiet || report->ledger.scope->strict)
        report_say(report, "%s", text);
    report->has_error |= report->ledger.scope->strict;
}

bool report_gate_is_unsure(struct report *report, const struct gate *gate) {
    const struct ledger *ledger = &report->ledger;
    if (report->doubt && !report->has_error)
        report_say(report, "'%s' cannot pass, as %s", gate->label,
                   report->quiet ? report->doubt : "the zone of an input is in doubt");
    if (report->doubt || gate->found)
        return report->doubt != NULL;
    if (ledger->troubles[TROUBLE_STRAY_LEVEL].count > 0) {
        report_say(report, "'%s' cannot pass, as an entry seems to have a level that was not found",
                   gate->label);
        return true;
    }
    bool nothing = ledger->records_read > 0 && ledger->records_unreadable >= ledger->records_read;
    if (nothing && !report->has_error)
        report_say(report, "'%s' cannot pass, as no record could be read as the pipeline needs",
                   gate->label);
    else if (report->left_unread && !report->has_error)
        report_say(
            report,
            "'%s' cannot pass, as not everything was read; name the files that matter, or a pattern such as 'logs/**/*.log'",
            gate->label);
    return nothing || report->left_unread;
}

bool report_gate_passed(struct report *report, const struct gate *gate) {
    if (gate->found == gate->wants_one)
        return true;
    buffer_printf(&report->text, "'%s' failed: ", gate->label);
    if (gate->found)
        write_place(report, "", gate->record.origin, ": ");
    buffer_append(&report->text,
                  gate->found ? record_text(&gate->record) : SLICE("no record met it"));
    send_text(report);
    return false;
}
