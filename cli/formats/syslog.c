#include "cli/formats/syslog.h"

#include "cli/formats/columns.h"
#include "cli/formats/quoted.h"

enum { NO_PRIORITY = -1, HIGHEST_PRIORITY = 191, SEVERITIES = 8 };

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

static void add_priority(struct field_writer *fields, int64_t priority) {
    static const char *const facilities[] = {
        "kern",   "user",   "mail",     "daemon", "auth",   "syslog", "lpr",    "news",
        "uucp",   "cron",   "authpriv", "ftp",    "ntp",    "audit",  "alert",  "clock",
        "local0", "local1", "local2",   "local3", "local4", "local5", "local6", "local7"};
    static const char *const severities[SEVERITIES] = {"emerg",   "alert",  "crit", "err",
                                                       "warning", "notice", "info", "debug"};
    add_part(fields, SLICE("facility"), slice_of(facilities[priority / SEVERITIES]));
    add_part(fields, SLICE("severity"), slice_of(severities[priority % SEVERITIES]));
}

static bool is_time(struct slice text) {
    struct instant instant;
    return slice_has(text, ':') && instant_read(text, &(struct calendar){.year = 2000}, &instant);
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

static bool read_rfc5424(struct slice text, struct field_writer *fields) {
    struct slice time = take_until(&text, ' ');
    add_part(fields, SLICE("time"), time);
    add_part(fields, SLICE("host"), take_until(&text, ' '));
    add_part(fields, SLICE("app"), take_until(&text, ' '));
    add_pid(fields, take_until(&text, ' '));
    take_until(&text, ' ');
    if (!(slice_equal(time, SLICE("-")) || is_time(time)) || !skip_structured_data(&text))
        return false;
    slice_take(&text, SLICE(" "));
    slice_take(&text, SLICE("\xef\xbb\xbf"));
    fields_add(fields, SLICE("msg"), SPELLED_TEXT, text);
    return true;
}

/* The tag is "app:" or "app[pid]:". A line without one is all message. */
static struct slice take_tag(struct slice text, struct field_writer *fields) {
    struct slice rest = text;
    struct slice tag = column_take_word(&rest);
    if (!slice_ends(tag, SLICE(":"))) {
        slice_take(&text, SLICE(" "));
        return text;
    }
    tag.size--;
    if (slice_ends(tag, SLICE("]")) && slice_has(tag, '[')) {
        add_part(fields, SLICE("app"), take_until(&tag, '['));
        add_pid(fields, slice_first(tag, tag.size - 1));
    } else {
        add_part(fields, SLICE("app"), tag);
    }
    slice_take(&rest, SLICE(" "));
    return rest;
}

static bool read_rfc3164(struct slice text, struct field_writer *fields) {
    enum { MOST_WORDS_OF_TIME = 4 };
    struct slice time = column_take_word(&text);
    for (int words = 1; words < MOST_WORDS_OF_TIME && text.size > 0 && !slice_has(time, ':');
         words++)
        time = slice_between(time.bytes, slice_end(column_take_word(&text)));
    struct slice after_host = text;
    struct slice host = column_take_word(&after_host);
    if (host.size == 0 || slice_starts(time, SLICE("[")) || !is_time(time))
        return false;
    add_part(fields, SLICE("time"), time);
    /* A message to the local daemon has no host. */
    if (!slice_ends(host, SLICE(":")) || slice_ends(host, SLICE("::"))) {
        add_part(fields, SLICE("host"), host);
        text = after_host;
    }
    fields_add(fields, SLICE("msg"), SPELLED_TEXT, take_tag(text, fields));
    return true;
}

bool syslog_read(struct slice text, struct field_writer *fields) {
    struct number priority = number_of_integer(NO_PRIORITY);
    if (slice_take(&text, SLICE("<")) &&
        (!number_read(take_until(&text, '>'), &priority) || priority.kind != NUMBER_INTEGER ||
         priority.integer < 0 || priority.integer > HIGHEST_PRIORITY))
        return false;
    bool versioned = priority.integer != NO_PRIORITY && slice_take(&text, SLICE("1 "));
    if (!(versioned ? read_rfc5424(text, fields) : read_rfc3164(text, fields)))
        return false;
    if (priority.integer != NO_PRIORITY)
        add_priority(fields, priority.integer);
    return true;
}
