#include "cli/logs/entry.h"

struct slice log_format_name(enum log_format format) {
    static const char names[][PADDING + sizeof "syslog"] = {"text",   "log", "json",
                                                            "logfmt", "clf", "syslog"};
    return slice_of(names[format]);
}

void recogniser_release(struct recogniser *recogniser) {
    buffer_release(&recogniser->marks);
}

void entry_set_time(struct entry *entry, struct calendar *calendar, enum time_fit fit,
                    const struct written_time *time, struct slice written) {
    if (entry->time_fit != TIME_ABSENT || written.size == 0)
        return;
    entry->written_time = written;
    entry->time_fit =
        fit == TIME_FITS && !calendar_resolve(calendar, time, &entry->time) ? TIME_UNCLEAR : fit;
}
