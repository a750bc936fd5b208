/* An entry's parts, and the memory that finding them takes. */
#pragma once

#include "cli/formats/fields.h"
#include "cli/formats/json.h"
#include "cli/values/calendar.h"

enum log_format { LOG_TEXT, LOG_PLAIN, LOG_JSON, LOG_LOGFMT, LOG_CLF, LOG_SYSLOG };

/* Padded. */
struct slice log_format_name(enum log_format format);

/* The parts of an entry. Those that are not asked for may be left unread. */
enum { PART_TIME = 1, PART_LEVEL = 2, PART_MESSAGE = 4, PART_REST = 8, ALL_PARTS = 15 };

enum { MOST_CONTEXTS = 6 };

/* Its slices are of the line, or in the recogniser's arena. */
struct entry {
    enum time_fit time_fit;
    struct instant time;
    struct slice written_time; /* without a fit, it may be a time of day alone */
    enum level level;
    struct slice message;

    size_t field_sources; /* how many of its layers had fields to give */

    /* PART_REST. */
    enum log_format format;
    bool message_is_fields; /* no field is the message, so all of them stand for it */
    struct slice
        contexts[MOST_CONTEXTS]; /* what else its headers say: a host, a thread, a logger */
    size_t context_count;
    struct slice sources[3]; /* the names of the fields that gave the time, level and message */
};

/* Some parts of one text's entry, in brief; see readings.h. */
struct brief_entry {
    struct slice text, written_time, message;
    struct instant time;
    uint8_t parts, time_fit, level;
    bool has_stamp; /* the time is still to be read from `written_time` */
};

static inline struct brief_entry entry_in_brief(const struct entry *entry, struct slice text,
                                                unsigned parts) {
    return (struct brief_entry){
        text,           entry->written_time,      entry->message,       entry->time,
        (uint8_t)parts, (uint8_t)entry->time_fit, (uint8_t)entry->level};
}

/* Of the entry, only the time, the level and the message then hold. */
static inline void entry_take_brief(struct entry *entry, const struct brief_entry *brief) {
    entry->time_fit = brief->time_fit;
    entry->time = brief->time;
    entry->written_time = brief->written_time;
    entry->level = brief->level;
    entry->message = brief->message;
    entry->message_is_fields = false;
}

/* One thread's. Zero it, and set what comes before `marks`, which it borrows. */
struct recogniser {
    struct calendar *calendar;
    struct json_scanner *json;
    struct arena *arena;
    struct field_writer *fields; /* if not NULL, gets the fields of each format that is met */

    bool only_structured;   /* and then only those of JSON and logfmt that the line is all about */
    unsigned parts_to_keep; /* that a reading takes along, as later stages will ask for them */

    struct buffer marks;
    struct brief_entry reading; /* that was last taken */
    struct {
        char written[sizeof "2026-10-10T13:55" - 1];
        uint64_t zone;
        int64_t seconds;
    } minute; /* that was last worked out */
    struct {
        size_t size;
        char written[40];
        struct instant instant;
        bool lacked_year;
    } last_time; /* likewise, in any spelling */
    struct {
        size_t size;
        char written[32];
    } last_date; /* that was seen to lead up to a clock */
};

void recogniser_release(struct recogniser *recogniser);

/* For the rest of this room. An envelope is read first, so its time stays, and its level gives way.
 */
void entry_set_time(struct entry *entry, struct calendar *calendar, enum time_fit fit,
                    const struct written_time *time, struct slice written);
