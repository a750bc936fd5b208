/* A short cut for the commonest header: an ISO time, a space, a level in capitals and a space. It
 * gives what the long way gives, which a test holds it to. */
#pragma once

#include "cli/logs/entry.h"
#include "cli/logs/levels.h"
#include "cli/values/cursor.h"

/* Whether eight bytes have the digits and the marks of a form. */
ALWAYS_INLINE bool iso_header_fits(const char *at, const char *lowest, const char *room) {
    const uint64_t tops = 0x8080808080808080;
    uint64_t above = word_at(at) ^ word_at(lowest);
    return (((above + (~tops - word_at(room))) | above) & tops) == 0;
}

/* `decimals` are the digits after the seconds. */
bool iso_header_resolve(struct recogniser *recogniser, const char *time, struct slice decimals,
                        bool in_utc, struct instant *instant);

ALWAYS_INLINE enum level iso_header_level(const char *at) {
    return memcmp(at, " INFO ", 6) == 0                                      ? LEVEL_INFO
           : memcmp(at, " DEBUG ", 7) == 0                                   ? LEVEL_DEBUG
           : memcmp(at, " WARN ", 6) == 0 || memcmp(at, " WARNING ", 9) == 0 ? LEVEL_WARN
           : memcmp(at, " ERROR ", 7) == 0                                   ? LEVEL_ERROR
           : memcmp(at, " TRACE ", 7) == 0                                   ? LEVEL_TRACE
                                                                             : LEVEL_NONE;
}

struct iso_time {
    struct slice decimals, rest;
    bool in_utc;
};

ALWAYS_INLINE bool iso_time_split(struct slice text, struct iso_time *time) {
    enum { TIME_SIZE = sizeof "2026-10-10 13:55:36" - 1 };
    const char *at = text.bytes;
    if (text.size < TIME_SIZE || !iso_header_fits(at, "2000-00-", "\0\t\t\t\0\1\t\0") ||
        !starts_in_form(slice_after(text, 8), "99") || !ascii_is_one_of(at[10], " T") ||
        !iso_header_fits(at + 11, "00:00:00", "\2\t\0\5\t\0\5\t"))
        return false;
    time->rest = slice_after(text, TIME_SIZE);
    bool has_point = take_one_of(&time->rest, ".,");
    time->decimals =
        slice_first(time->rest, has_point ? count_while(time->rest, ascii_is_digit) : 0);
    time->rest = slice_after(time->rest, time->decimals.size);
    time->in_utc = take_char(&time->rest, 'Z');
    return !has_point || time->decimals.size > 0;
}

/* For a text that is such a time and no more. */
static inline bool iso_time_read(struct recogniser *recogniser, struct slice text,
                                 struct instant *instant) {
    struct iso_time time;
    return iso_time_split(text, &time) && time.rest.size == 0 &&
           iso_header_resolve(recogniser, text.bytes, time.decimals, time.in_utc, instant);
}

/* Sets only the time and the level. */
ALWAYS_INLINE bool iso_header_read(struct recogniser *recogniser, struct slice text, unsigned parts,
                                   struct entry *entry) {
    enum { LONGEST_LEVEL = sizeof "WARNING" + 1 };
    struct iso_time time;
    if (!iso_time_split(text, &time))
        return false;
    entry->level = time.rest.size >= LONGEST_LEVEL ? iso_header_level(time.rest.bytes) : LEVEL_NONE;
    /* Seven decimals are those of a CI runner, around a line that is not a header. */
    if (!entry->level || time.decimals.size == 7)
        return false;
    entry->time_fit = TIME_FITS;
    entry->written_time = slice_between(text.bytes, time.rest.bytes);
    return !(parts & PART_TIME) ||
           iso_header_resolve(recogniser, text.bytes, time.decimals, time.in_utc, &entry->time);
}
