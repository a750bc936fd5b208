#include "cli/formats/syslog.h"

#include "cli/formats/quoted.h"
#include "cli/values/cursor.h"
#include "cli/values/time_text.h"
#include "core/base/scan.h"

enum { FACILITIES = 24, SEVERITIES = 8, NAME_SIZE = 16, PADDING_ROWS = PADDING / NAME_SIZE };

/* Each list goes on with other names that daemons write. */
static const char facilities[FACILITIES + 2 + PADDING_ROWS][NAME_SIZE] = {
    "kern",   "user",     "mail",   "daemon", "auth",   "syslog", "lpr",      "news",   "uucp",
    "cron",   "authpriv", "ftp",    "ntp",    "audit",  "alert",  "clock",    "local0", "local1",
    "local2", "local3",   "local4", "local5", "local6", "local7", "security", "console"};
static const char severities[SEVERITIES + 4 + PADDING_ROWS][NAME_SIZE] = {
    "emerg", "alert", "crit", "err",   "warning", "notice",
    "info",  "debug", "warn", "error", "panic",   "fatal"};

static bool is_among(struct slice word, const char (*names)[NAME_SIZE]) {
    for (; word.size > 0 && names[0][0]; names++)
        if (ascii_lower(word.bytes[0]) == names[0][0] &&
            ascii_equal_caseless(word, slice_of(names[0])))
            return true;
    return false;
}

static bool is_not_blank(char c) {
    return !ascii_is_space(c);
}

/* Passes "-", or elements such as [id key="a \] b"]. */
static bool skip_structured_data(struct slice *text) {
    if (slice_take(text, SLICE("-")))
        return true;
    if (!slice_starts(*text, SLICE("[")))
        return false;
    while (slice_starts(*text, SLICE("["))) {
        for (struct slice inside; !slice_take(text, SLICE("]"));) {
            if (text->size == 0 || (text->bytes[0] == '"' && !quoted_take(text, &inside)))
                return false;
            if (text->size > 0 && text->bytes[0] != ']' && text->bytes[0] != '"')
                *text = slice_after(*text, 1);
        }
    }
    return true;
}

static bool take_time(struct slice *text, struct slice *written) {
    struct written_time time;
    const char *begin = text->bytes;
    enum time_fit fit = time_take(text, ORDER_UNKNOWN, &time);
    *written = slice_between(begin, text->bytes);
    return fit == TIME_FITS && time.has_clock && (!time.is_epoch || slice_has(*written, '.'));
}

static bool split_rfc5424(struct slice text, struct syslog_line *line) {
    if (!(take_char(&text, '-') || take_time(&text, &line->time)) || !take_char(&text, ' '))
        return false;
    line->host = take_until(&text, ' ');
    line->app = take_until(&text, ' ');
    line->pid = take_until(&text, ' ');
    take_until(&text, ' ');
    const char *data = text.bytes;
    if (!skip_structured_data(&text))
        return false;
    line->data = *data == '[' ? slice_between(data, text.bytes) : empty_slice;
    take_char(&text, ' ');
    slice_take(&text, SLICE("\xef\xbb\xbf"));
    line->message = text;
    return true;
}

/* daemon.info, as BusyBox has it, or <auth.info>, as the BSDs do. */
static bool take_named_priority(struct slice *text, struct syslog_line *line) {
    struct slice rest = *text;
    bool bracketed = take_char(&rest, '<');
    struct slice facility = take_while(&rest, ascii_is_word);
    struct slice severity =
        take_char(&rest, '.') ? take_while(&rest, ascii_is_letter) : empty_slice;
    int numbers[2] = {0};
    if (bracketed &&
        take_number(&(struct slice){facility.bytes, facility.size}, 1, 2, &numbers[0]) &&
        numbers[0] < FACILITIES && severity.size == 0 && take_number(&rest, 1, 1, &numbers[1]) &&
        numbers[1] < SEVERITIES) {
        facility = slice_of(facilities[numbers[0]]);
        severity = slice_of(severities[numbers[1]]);
    }
    if (!is_among(severity, severities) || !is_among(facility, facilities) ||
        (bracketed && !take_char(&rest, '>')) || !take_blanks(&rest))
        return false;
    line->facility = facility;
    line->severity = severity;
    *text = rest;
    return true;
}

ALWAYS_INLINE glance_test app_bytes(glance seen) {
    return ~(glance_between(seen, '\t', '\r') | glance_among(seen, " :[]{}\"=<,"));
}

static bool is_spaced_app_byte(char c) {
    return ascii_is_word(c) || ascii_is_one_of(c, " .-");
}

/* "app:", "app[pid]:" or "app[pid]". Only with the pid and the colon may the name have spaces. */
ALWAYS_INLINE bool take_tag(struct slice *text, struct syslog_line *line) {
    enum { LONGEST_SPACED = 48 };
    struct slice rest = *text;
    struct slice app = take_run(&rest, app_bytes);
    bool spaced = starts_in_form(rest, " ");
    if (spaced) {
        rest = *text;
        app = take_while(&rest, is_spaced_app_byte);
    }
    for (struct slice more = rest;
         !spaced && take_char(&more, ':') && take_run(&more, app_bytes).size > 0; rest = more)
        app = slice_between(app.bytes, more.bytes);
    struct slice pid = take_char(&rest, '[') ? take_run(&rest, app_bytes) : empty_slice;
    bool has_pid = pid.size > 0 && take_char(&rest, ']');
    bool has_colon = take_char(&rest, ':');
    bool is_process =
        has_pid && (spaced || !has_colon) && count_while(pid, ascii_is_digit) == pid.size;
    bool ends = take_char(&rest, ' ') || rest.size == 0;
    bool fits = spaced ? is_process && has_colon && app.size <= LONGEST_SPACED &&
                             !slice_ends(app, SLICE(" "))
                : pid.size > 0 ? has_pid && (has_colon || (is_process && ends))
                               : has_colon && ends;
    if (!fits || app.size == 0)
        return false;
    line->app = app;
    line->pid = pid;
    *text = rest;
    return true;
}

static bool is_host(struct slice word) {
    for (size_t i = 0; i < word.size; i++)
        if (!ascii_is_word(word.bytes[i]) && !ascii_is_one_of(word.bytes[i], ".-:/@%") &&
            (unsigned char)word.bytes[i] < 0x80)
            return slice_equal(word, SLICE("(none)"));
    return !slice_ends(word, SLICE(":")) || slice_ends(word, SLICE("::"));
}

/* F5 puts the severity before the tag. */
static void take_severity_and_tag(struct slice *text, struct syslog_line *line) {
    struct slice rest = *text;
    struct slice word = take_while(&rest, ascii_is_lower);
    if (is_among(word, severities) && take_blanks(&rest) && take_tag(&rest, line)) {
        line->severity = word;
        *text = rest;
    } else {
        take_tag(text, line);
    }
}

static bool split_rfc3164(struct slice text, struct syslog_line *line) {
    take_blanks(&text);
    if (!take_time(&text, &line->time))
        return false;
    take_char(&text, ':');
    if (!take_blanks(&text) || text.size == 0)
        return false;
    bool is_local = !starts_in_form(text, "<");
    is_local &= take_named_priority(&text, line);
    struct slice rest = text;
    struct slice host = take_while(&rest, is_not_blank);
    /* What an application writes has its level there, or its thread in brackets. */
    if (!line->severity.size &&
        ((ascii_is_upper(byte_at(host, 0)) &&
          is_among(slice_first(host, host.size - slice_ends(host, SLICE(":"))), severities)) ||
         ascii_is_one_of(byte_at(host, 0), "[|(")) &&
        !slice_equal(host, SLICE("(none)")))
        return false;
    /* A message to the local daemon has no host. */
    if (!is_local && is_host(host)) {
        line->host = host;
        text = rest;
        take_char(&text, ' ');
        take_named_priority(&text, line);
    }
    rest = text;
    take_blanks(&rest);
    take_severity_and_tag(&rest, line);
    line->message = line->app.size > 0 ? rest : text;
    return true;
}

static void clear(struct syslog_line *line) {
    *line = (struct syslog_line){empty_slice, empty_slice, empty_slice, empty_slice,
                                 empty_slice, empty_slice, empty_slice, empty_slice};
}

ALWAYS_INLINE glance_test usual_host_bytes(glance seen) {
    return glance_between(seen, 'a', 'z') | glance_between(seen, '0', '9') |
           glance_among(seen, "-.");
}

/* A word that follows the clock may be its half of the day, a zone, a year or a priority. */
static bool may_be_no_host(struct slice word) {
    size_t letters =
        size_min(glance_until(~glance_between(glance_at(word.bytes), 'a', 'z')), word.size);
    struct slice start = slice_first(word, letters);
    return letters <= 1 || slice_equal(start, SLICE("am")) || slice_equal(start, SLICE("pm")) ||
           slice_equal(start, SLICE("utc")) ||
           (padded_has(word, '.') && is_among(take_until(&word, '.'), facilities));
}

ALWAYS_INLINE bool take_time_and_host(struct slice *text, struct syslog_line *line) {
    size_t size = time_size_in_syslog(*text);
    if (size == 0)
        return false;
    line->time = (struct slice){text->bytes, size};
    *text = slice_after(*text, size + 1);
    line->host = take_run(text, usual_host_bytes);
    return !may_be_no_host(line->host) && take_char(text, ' ');
}

bool syslog_split_time(struct slice text, struct syslog_line *line) {
    return take_time_and_host(&text, line);
}

bool syslog_split_usual(struct slice text, struct syslog_line *line) {
    if (!take_time_and_host(&text, line) || !take_tag(&text, line))
        return false;
    line->message = text;
    line->facility = line->severity = line->data = empty_slice;
    return !padded_has(line->app, ' ');
}

bool syslog_split(struct slice text, struct syslog_line *line) {
    text = slice_after(text, slice_span_of(text, '\0'));
    text.size -= slice_ends(text, SLICE("\n"));
    if (syslog_split_usual(text, line))
        return true;
    clear(line);
    int priority = -1;
    if (take_char(&text, '<') && (!take_number(&text, 1, 3, &priority) || !take_char(&text, '>') ||
                                  priority >= FACILITIES * SEVERITIES))
        return false;
    bool versioned = priority >= 0 && slice_take(&text, SLICE("1 "));
    if (!(versioned ? split_rfc5424(text, line) : split_rfc3164(text, line)))
        return false;
    if (priority >= 0) {
        line->facility = slice_of(facilities[priority / SEVERITIES]);
        line->severity = slice_of(severities[priority % SEVERITIES]);
    }
    return true;
}

static void add_part(struct field_writer *fields, struct slice name, struct slice part) {
    if (part.size > 0 && !slice_equal(part, SLICE("-")))
        fields_add(fields, name, SPELLED_TEXT, part);
}

static void add_pid(struct field_writer *fields, struct slice pid) {
    struct number number;
    if (number_read(pid, &number) && number.kind == NUMBER_INTEGER)
        fields_add(fields, SLICE("pid"), SPELLED_NUMBER, pid);
    else
        add_part(fields, SLICE("pid"), pid);
}

void syslog_add_fields(const struct syslog_line *line, struct field_writer *fields) {
    add_part(fields, SLICE("time"), line->time);
    add_part(fields, SLICE("host"), line->host);
    add_part(fields, SLICE("app"), line->app);
    add_pid(fields, line->pid);
    fields_add(fields, SLICE("msg"), SPELLED_TEXT, line->message);
    add_part(fields, SLICE("facility"), line->facility);
    add_part(fields, SLICE("severity"), line->severity);
}

/* RFC 5424 escapes three bytes, and leaves any other backslash as it is. */
static struct slice unescape_parameter(struct slice written, struct arena *arena) {
    char *bytes = arena_allocate(arena, written.size);
    size_t size = 0;
    for (size_t at = 0; at < written.size; at++) {
        at += written.bytes[at] == '\\' && ascii_is_one_of(byte_at(written, at + 1), "\"\\]");
        bytes[size++] = written.bytes[at];
    }
    return (struct slice){bytes, size};
}

void syslog_add_data(const struct syslog_line *line, struct field_writer *fields) {
    for (struct slice data = line->data, value; data.size > 0;) {
        take_until(&data, ' ');
        struct slice name = take_until(&data, '=');
        const char *space = memrchr(name.bytes, ' ', name.size);
        if (!starts_in_form(data, "\"") || !quoted_take(&data, &value))
            return;
        fields_add(fields, space ? slice_between(space + 1, slice_end(name)) : name, SPELLED_TEXT,
                   unescape_parameter(value, fields->arena));
    }
}
