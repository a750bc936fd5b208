/* A line is read from the outside in: each envelope hands what it wraps to read_layer again. */
#include "cli/logs/layers.h"

#include "cli/formats/clf.h"
#include "cli/formats/escapes.h"
#include "cli/formats/logfmt.h"
#include "cli/formats/syslog.h"
#include "cli/logs/access_header.h"
#include "cli/logs/diagnostic.h"
#include "cli/logs/envelopes.h"
#include "cli/logs/header.h"
#include "cli/logs/iso_header.h"
#include "cli/logs/known_times.h"
#include "cli/logs/levels.h"
#include "cli/logs/names.h"
#include "cli/logs/pairs.h"
#include "cli/values/ansi.h"

enum { MOST_LAYERS = 4 };

static void read_layer(struct layer *layer, struct slice text);

static void add_context(struct entry *entry, struct slice text) {
    while (text.size > 0 && ascii_is_one_of(text.bytes[0], " \t|]-:,>"))
        text = slice_after(text, 1);
    while (text.size > 0 && ascii_is_one_of(text.bytes[text.size - 1], " \t|[-:,<."))
        text.size--;
    text.size -= slice_ends(text, SLICE("]")) && !slice_has(text, '[');
    if (text.size > 0 && entry->context_count < MOST_CONTEXTS)
        entry->contexts[entry->context_count++] = text;
}

static bool is_done(struct layer *layer) {
    return layer->parts == PART_TIME && layer->entry->time_fit != TIME_ABSENT;
}

void layer_read_inside(struct layer *layer, struct slice text) {
    layer->entry->message = text;
    if (++layer->depth < MOST_LAYERS && !is_done(layer))
        read_layer(layer, text);
}

static void read_timed_inside(struct layer *layer, struct slice text) {
    layer->is_timed = true;
    layer_read_inside(layer, text);
}

static void read_written_time(struct layer *layer, struct slice written) {
    entry_read_time(layer->recogniser, written, layer->entry);
}

/* Takes over what the fields of one layer have said. */
static void adopt_fields(struct layer *layer, struct picker *picker, enum log_format format) {
    struct entry *entry = layer->entry;
    const struct entry *said = picker->entry;
    picker_finish(picker);
    if (entry->time_fit == TIME_ABSENT) {
        entry->time_fit = said->time_fit;
        entry->time = said->time;
        entry->written_time = said->written_time;
    }
    if (said->level && !(entry->level && picker_has_only_status(picker)))
        entry->level = said->level;
    entry->message = said->message.bytes ? said->message : entry->message;
    entry->message_is_fields = !said->message.bytes;
    entry->format = format;
    entry->field_sources++;
    memcpy(entry->sources, said->sources, sizeof entry->sources);
}

static bool read_json(struct layer *layer, struct slice text) {
    struct recogniser *recogniser = layer->recogniser;
    struct json_scanner *json = recogniser->json;
    json->unwanted = ~(picker_filter() | wanted_bit(SLICE("stream")) |
                       (recogniser->fields ? wanted_filter(recogniser->fields->wanted) : 0));
    if (!json_scan_object(json, text))
        return false;
    struct entry said = {0};
    struct picker picker = {recogniser, layer->parts, &said};
    picker_offer_members(&picker, text);
    struct slice wrapped = picker_may_be_docker(&picker)
                               ? envelope_of_docker(json, &(struct envelope){0}, recogniser->arena)
                               : (struct slice){0};
    if (recogniser->fields && !(wrapped.bytes && recogniser->only_structured))
        fields_add_members(recogniser->fields, json->members, json->member_count,
                           json->has_escaped_names);
    adopt_fields(layer, &picker, LOG_JSON);
    if (!wrapped.bytes && picker_found_envelope(&picker)) {
        wrapped = picker_message(&picker);
        wrapped.size -= slice_ends(wrapped, SLICE("\n"));
    }
    layer->is_printable = layer->is_unmarked; /* an escape may have stood for a control byte */
    if (wrapped.bytes)
        layer_read_inside(layer, wrapped);
    return true;
}

static bool read_logfmt(struct layer *layer, struct slice text) {
    struct picker picker = {layer->recogniser, layer->parts, &(struct entry){0}};
    if (!pairs_read_logfmt(text, &picker))
        return false;
    adopt_fields(layer, &picker, LOG_LOGFMT);
    return true;
}

bool layer_read_clf(struct layer *layer, struct slice text) {
    struct clf_line line;
    int status = 0;
    if (layer->is_unmarked || !slice_has(text, '"') || !clf_split(text, &line))
        return false;
    if (layer->parts & PART_TIME)
        read_written_time(layer, line.time);
    if (take_number(&(struct slice){line.status.bytes, line.status.size}, 3, 3, &status))
        layer->entry->level = level_of_number(SCALE_STATUS, status);
    layer->entry->format = LOG_CLF;
    layer->entry->field_sources++;
    layer->entry->message = slice_between(line.request.bytes - 1, slice_end(text));
    if (layer->parts & PART_REST)
        add_context(layer->entry, slice_between(text.bytes, line.time.bytes));
    if (!layer->recogniser->fields || layer->recogniser->only_structured)
        return true;
    /* The line's own parts come last, so that no pair hides one. */
    struct slice last = line.agent.bytes     ? line.agent
                        : line.referer.bytes ? line.referer
                                             : line.bytes;
    struct slice tail = slice_between(slice_end(last), slice_end(text));
    take_char(&tail, '"');
    struct field_writer *fields = layer->recogniser->fields;
    clf_add_fields(&line, fields);
    if (slice_has(tail, '=') && pairs_add_loose(tail, layer->recogniser))
        clf_add_fields(&line, fields);
    return true;
}

/* `text` is where the header started. */
static void adopt_header(struct layer *layer, struct slice text, const struct header *header) {
    struct entry *entry = layer->entry;
    if (layer->parts & PART_TIME)
        entry_set_time(entry, layer->recogniser->calendar, header->fit, &header->time,
                       header->written_time);
    if (header->level)
        entry->level = header->level;
    entry->message = header->rest;
    if (!(layer->parts & PART_REST))
        return;
    if (entry->format == LOG_TEXT && header->fit != TIME_ABSENT)
        entry->format = LOG_PLAIN;
    bool level_leads = header->written_time.size == 0 ||
                       (header->written_level.size > 0 &&
                        header->written_level.bytes < header->written_time.bytes);
    const struct slice known[] = {level_leads ? header->written_level : header->written_time,
                                  level_leads ? header->written_time : header->written_level};
    const char *at = text.bytes;
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (known[i].size > 0 && known[i].bytes < header->rest.bytes) {
            add_context(entry, slice_between(at, known[i].bytes));
            at = slice_end(known[i]);
        }
    }
    add_context(entry, slice_between(at, header->rest.bytes));
}

/* The innermost text: it may open with a tag, and hold pairs. */
static void read_message(struct layer *layer, bool has_level, bool is_bare) {
    struct header tag;
    struct slice message = ascii_trim(layer->entry->message);
    if (!has_level && layer->parts & PART_LEVEL) {
        bool is_tagged =
            header_by_layout(message, is_bare ? AS_FAILURE_OR_TAG : AS_TAG, ORDER_UNKNOWN, &tag);
        enum level level = is_tagged                                 ? tag.level
                           : is_bare && failure_is_named_in(message) ? LEVEL_ERROR
                                                                     : pairs_find_level(message);
        if (level)
            layer->entry->level = level;
    }
    if (layer->recogniser->fields && !layer->recogniser->only_structured)
        layer->entry->field_sources += (size_t)pairs_add_loose(message, layer->recogniser) +
                                       diagnostic_add_fields(layer->recogniser->fields, message);
}

static void read_header(struct layer *layer, struct slice text, struct header *header) {
    if (header->is_unended &&
        (layer->parts & (PART_MESSAGE | PART_REST) || layer->recogniser->fields))
        header->rest = header_pass_end(header->rest);
    adopt_header(layer, text, header);
    read_message(layer, header->level, false);
}

void layer_adopt_syslog(struct layer *layer, const struct syslog_line *line) {
    struct entry *entry = layer->entry;
    struct recogniser *recogniser = layer->recogniser;
    struct header header;
    if (layer->parts & PART_TIME)
        read_written_time(layer, line->time);
    if (line->severity.size > 0)
        entry->level = level_of_word(arena_copy(recogniser->arena, line->severity));
    entry->format = LOG_SYSLOG;
    entry->field_sources++;
    add_context(entry, line->host);
    bool has_pid = line->pid.size > 0 && line->pid.bytes[-1] == '[';
    add_context(entry,
                has_pid ? slice_between(line->app.bytes, slice_end(line->pid) + 1) : line->app);
    add_context(entry, line->data);
    if (recogniser->fields && !recogniser->only_structured) {
        syslog_add_data(line, recogniser->fields);
        syslog_add_fields(line, recogniser->fields);
    }
    if (header_by_layout(line->message, IN_SYSLOG, recogniser->calendar->order, &header))
        adopt_header(layer, line->message, &header);
    else
        read_timed_inside(layer, line->message);
}

bool may_name_process(struct slice text) {
    const char *bracket = memchr(text.bytes, '[', text.size);
    return bracket && bracket > text.bytes && !is_space_or_tab(bracket[-1]);
}

/* Whether what was taken for the host, or with none for the program, is an application's level. */
static bool starts_with_level(const struct syslog_line *line) {
    return level_word_is_shouted(line->host.size > 0 ? line->host : line->app) ||
           (level_of_word(line->host) && line->pid.size == 0 &&
            (line->app.size == 0 || level_word_is_plain(line->host)));
}

/* Any time and two words would fit, so only syslog's own times, or a process, count. */
static bool read_syslog(struct layer *layer, struct slice text, const struct header *timed) {
    bool has_own_time = !timed || starts_in_form(text, "??? ?9 99:99:99");
    bool has_likely_time = timed && (ascii_is_letter(text.bytes[0]) ||
                                     (timed->time.has_offset && byte_at(text, 10) == 'T' &&
                                      !slice_ends(timed->written_time, SLICE("Z"))));
    if (!has_own_time && !has_likely_time &&
        !may_name_process(slice_between(slice_end(timed->written_time), slice_end(text))))
        return false;
    struct syslog_line line;
    if (!syslog_split(text, &line) || (timed && starts_with_level(&line)))
        return false;
    if (!has_own_time &&
        !(line.app.size > 0 && line.host.size > 0 && (has_likely_time || line.pid.size > 0)))
        return false;
    layer_adopt_syslog(layer, &line);
    return true;
}

static bool starts_structure(struct slice text) {
    return starts_in_form(text, "{") || pairs_lead(text) || starts_in_form(text, "9999-99-99") ||
           starts_in_form(text, "[9999-99-99");
}

static void read_after_time(struct layer *layer, struct slice text, const struct header *timed) {
    if (layer->parts == PART_TIME) {
        adopt_header(layer, text, timed);
        return;
    }
    struct slice rest = timed->rest;
    take_char(&rest, ']');
    if (read_syslog(layer, text, timed))
        return;
    adopt_header(
        layer, text,
        &(struct header){
            timed->fit, timed->time, timed->written_time,
            .rest = slice_after(text, (size_t)(slice_end(timed->written_time) - text.bytes))});
    bool wraps = starts_structure(ascii_trim(slice_first(rest, 64)));
    /* Go's log puts a sentence straight after such a date. */
    bool may_be_prose = starts_in_form(text, "9999/99/99");
    struct header header = {0};
    if (!wraps && (header_by_layout(rest, AFTER_TIME, ORDER_UNKNOWN, &header) ||
                   header_after_time(rest, may_be_prose, &header))) {
        read_header(layer, rest, &header);
        return;
    }
    if (!wraps && header_goes_on(rest)) {
        adopt_header(layer, rest, &(struct header){.rest = header_pass_end(rest)});
        rest = layer->entry->message;
    }
    take_char(&rest, ' ');
    layer->is_prose = !slice_ends(timed->written_time, SLICE("Z"));
    read_timed_inside(layer, rest);
}

static enum time_fit take_leading_time(struct slice text, enum date_order order,
                                       struct header *header) {
    take_char(&text, '[');
    const char *begin = text.bytes;
    header->fit = time_take(&text, order, &header->time);
    header->written_time = slice_between(begin, text.bytes);
    header->level = LEVEL_NONE;
    header->written_level = empty_slice;
    header->rest = text;
    return header->fit;
}

/* Within a message, only a level shows that a later time is not just being spoken
 * of. */
static bool has_prefixed_header(struct layer *layer, struct slice text, bool may_have_time,
                                struct header *header) {
    return header_with_prefix(text, may_have_time, layer->recogniser->calendar->order, header) &&
           (header->level || !layer->is_timed);
}

struct slice line_as_shown(struct slice line) {
    if (!slice_has(line, '\r') || slice_has(line, '\n'))
        return line;
    struct slice draft = ansi_last_draft(line);
    struct header header;
    bool would_lose_time = take_leading_time(line, ORDER_UNKNOWN, &header) == TIME_FITS &&
                           take_leading_time(draft, ORDER_UNKNOWN, &header) != TIME_FITS;
    return would_lose_time || access_header_is_in(slice_between(line.bytes, draft.bytes)) ? line
                                                                                          : draft;
}

/* As dd writes: "1073741824 bytes copied". */
static bool is_count(const struct header *header) {
    static const char *const units[] = {" bytes", " blocks", " records", " rows",
                                        " lines", " files",  " packets", " total"};
    for (size_t i = 0; i < COUNT_OF(units) && header->time.is_epoch; i++)
        if (slice_starts(header->rest, slice_of(units[i])))
            return true;
    return false;
}

static bool read_envelope(struct layer *layer, struct slice text) {
    struct envelope envelope;
    if (!envelope_take(&text, &envelope))
        return false;
    if (envelope.time.size > 0) {
        if (layer->parts & PART_TIME)
            read_written_time(layer, envelope.time);
        if (layer->entry->format == LOG_TEXT)
            layer->entry->format = LOG_PLAIN;
    }
    add_context(layer->entry, envelope.name);
    layer_read_inside(layer, text);
    return true;
}

/* The short cut, for a line in an envelope or in colours. */
static bool read_iso_inside(struct layer *layer, struct slice text) {
    struct entry *entry = layer->entry;
    struct entry inner;
    bool wants_time = entry->time_fit == TIME_ABSENT && layer->parts & PART_TIME;
    if (layer->parts & PART_REST || layer->recogniser->fields)
        return false;
    if (!iso_header_read(layer->recogniser, text, wants_time ? PART_TIME : 0, &inner))
        return layer->parts == PART_TIME && iso_lead_read(layer->recogniser, text, entry);
    entry->level = inner.level;
    if (wants_time) {
        entry->time_fit = inner.time_fit;
        entry->time = inner.time;
        entry->written_time = inner.written_time;
    }
    if (layer->parts & PART_MESSAGE)
        entry->message = header_pass_end(inner.message);
    return true;
}

/* One that does not start with its time. */
static bool read_other_header(struct layer *layer, struct slice text) {
    struct header header;
    bool may_have_time = time_may_be_within(text) && time_of_day_may_be_within(text);
    if (!may_have_time && layer_wants_only_time(layer))
        return false;
    if (!header_by_layout(text, may_have_time ? AT_START : AT_TIMELESS_START,
                          layer->recogniser->calendar->order, &header) &&
        !has_prefixed_header(layer, text, may_have_time, &header))
        return false;
    struct slice timed = header.fit == TIME_ABSENT
                             ? empty_slice
                             : slice_between(header.written_time.bytes, slice_end(text));
    if (header.level || !ascii_is_letter(byte_at(timed, 0)) || !read_syslog(layer, timed, &header))
        read_header(layer, text, &header);
    return true;
}

static void read_layer(struct layer *layer, struct slice text) {
    struct entry *entry = layer->entry;
    enum date_order order = layer->recogniser->calendar->order;
    if (!starts_in_form(text, "{")) {
        text = layer->is_printable ? text : ansi_strip(text, layer->recogniser->arena);
        if (read_envelope(layer, text))
            return;
        text = layer->is_printable ? text : line_as_shown(text);
    }
    entry->message = text;
    if (read_iso_inside(layer, text) || (starts_as_klog(text) && read_other_header(layer, text)))
        return;
    bool is_indented = take_blanks(&text);
    /* Such as the frames of a stack trace, which are most of the lines that say nothing. */
    if (is_indented && starts_in_form(text, "at ") && !layer->recogniser->fields)
        return;
    if ((starts_in_form(text, "{") && read_json(layer, text)) ||
        (starts_in_form(text, "<9") && read_syslog(layer, text, NULL)))
        return;
    struct header header;
    if (take_leading_time(text, order, &header) != TIME_FITS &&
        (read_logfmt(layer, text) || layer_read_clf(layer, text)))
        return;
    /* Within a message, a number that starts a sentence is no time, unless a level follows it. */
    if (header.fit != TIME_ABSENT &&
        ((!layer->is_timed && !is_count(&header)) ||
         (header.time.has_clock && !header.time.is_epoch) || level_follows(header.rest))) {
        read_after_time(layer, text, &header);
        return;
    }
    if (is_indented || !read_other_header(layer, text))
        read_message(layer, false, !layer->is_prose);
}

void layer_read_line(struct layer *layer, struct slice text) {
    *layer->entry = (struct entry){0};
    text = slice_after(text, slice_span_of(text, '\0'));
    slice_take(&text, SLICE("\xef\xbb\xbf"));
    read_layer(layer, text);
}
