/* A short cut for the commonest header: an ISO time, a space, a level in capitals and a space. It
 * gives what the long way gives, which a test holds it to. */
#pragma once

#include "cli/logs/entry.h"
#include "cli/logs/levels.h"
#include "cli/values/cursor.h"

/* Whether each of 16 bytes lies between those of two forms. */
ALWAYS_INLINE bool iso_header_fits(const char *at, const char *lowest, const char *highest) {
    glance base = glance_at(lowest);
    return glance_bits((glance_test)(glance_at(at) - base <= glance_at(highest) - base)) ==
           glance_first_bits(GLANCE);
}

struct iso_time {
    struct slice decimals; /* the digits after the seconds */
    struct slice zone;     /* nothing, Z, or such as +01:00 */
    struct slice rest;
};

/* False if there is no such time, or it needs the long way. */
bool iso_header_resolve(struct recogniser *recogniser, const char *time, struct slice decimals,
                        struct slice zone, struct instant *instant);

/* Levels take turns in a way that no branch can predict, so two bytes choose the one to try. An
 * empty row gives none. */
#define ISO_LEVEL_ROW(first, fifth) ((2 * (first) + (fifth)) & 15)

ALWAYS_INLINE enum level iso_header_take_level(struct slice *text) {
    const char *at = text->bytes;
    static const struct {
        char text[GLANCE];
        uint8_t size, level;
    } rows[16] = {[ISO_LEVEL_ROW('T', 'E')] = {" TRACE ", 7, LEVEL_TRACE},
                  [ISO_LEVEL_ROW('D', 'G')] = {" DEBUG ", 7, LEVEL_DEBUG},
                  [ISO_LEVEL_ROW('I', ' ')] = {" INFO ", 6, LEVEL_INFO},
                  [ISO_LEVEL_ROW('W', ' ')] = {" WARN ", 6, LEVEL_WARN},
                  [ISO_LEVEL_ROW('W', 'I')] = {" WARNING ", 9, LEVEL_WARN},
                  [ISO_LEVEL_ROW('E', 'R')] = {" ERROR ", 7, LEVEL_ERROR}};
    int row = ISO_LEVEL_ROW(at[1], at[5]);
    size_t same = glance_until((glance_test)(glance_at(at) != glance_at(rows[row].text)));
    if (same < rows[row].size || !rows[row].level)
        return LEVEL_NONE;
    *text = slice_after(*text, rows[row].size - 1U);
    return rows[row].level;
}

ALWAYS_INLINE bool iso_time_split(struct slice text, struct iso_time *time) {
    enum { TIME_SIZE = sizeof "2026-10-10 13:55:36" - 1 };
    const char *at = text.bytes;
    if (text.size < TIME_SIZE || !iso_header_fits(at, "2000-00-00 00:00", "2999-19-99T29:59") ||
        !iso_header_fits(at + 3, "0-00-00 00:00:00", "9-19-99T29:59:59") ||
        !ascii_is_one_of(at[10], " T"))
        return false;
    time->rest = slice_after(text, TIME_SIZE);
    bool has_point = take_one_of(&time->rest, ".,");
    size_t digits = glance_leading_digits(time->rest.bytes);
    time->decimals = slice_first(time->rest, has_point ? digits : 0);
    time->rest = slice_after(time->rest, time->decimals.size);
    time->zone = time->rest;
    if (!take_char(&time->rest, 'Z') && ascii_is_one_of(byte_at(time->rest, 0), "+-") &&
        starts_in_form(time->rest, "?99:99"))
        time->rest = slice_after(time->rest, strlen("+01:00"));
    time->zone.size -= time->rest.size;
    return !has_point || time->decimals.size > 0;
}

/* For a text that is such a time and no more. */
static inline bool iso_time_read(struct recogniser *recogniser, struct slice text,
                                 struct instant *instant) {
    struct iso_time time;
    return iso_time_split(text, &time) && time.rest.size == 0 &&
           iso_header_resolve(recogniser, text.bytes, time.decimals, time.zone, instant);
}

/* For a text that starts with such a time, and any header. Sets only the time. */
static inline bool iso_lead_read(struct recogniser *recogniser, struct slice text,
                                 struct entry *entry) {
    struct iso_time time;
    if (!iso_time_split(text, &time) || !is_space_or_tab(byte_at(time.rest, 0)) ||
        time_may_go_on(time.rest) ||
        !iso_header_resolve(recogniser, text.bytes, time.decimals, time.zone, &entry->time))
        return false;
    entry->time_fit = TIME_FITS;
    entry->written_time = slice_between(text.bytes, time.rest.bytes);
    return true;
}

/* Sets only the time and the level, and makes all that follows the level the message. */
ALWAYS_INLINE bool iso_header_read(struct recogniser *recogniser, struct slice text, unsigned parts,
                                   struct entry *entry) {
    enum { LONGEST_LEVEL = sizeof "WARNING" + 1 };
    struct iso_time time;
    /* Seven decimals are those of a CI runner, around a line that is not a header. */
    if (!iso_time_split(text, &time) || time.rest.size <= LONGEST_LEVEL || time.decimals.size == 7)
        return false;
    struct slice rest = time.rest;
    entry->level = iso_header_take_level(&rest);
    if (!entry->level && take_char(&rest, ' ')) /* Spring pads a short one in front */
        entry->level = iso_header_take_level(&rest);
    if (!entry->level)
        return false;
    entry->time_fit = TIME_FITS;
    entry->written_time = slice_between(text.bytes, time.rest.bytes);
    entry->message = rest;
    return !(parts & PART_TIME) ||
           iso_header_resolve(recogniser, text.bytes, time.decimals, time.zone, &entry->time);
}

/* None if the text has no such header. */
ALWAYS_INLINE enum level iso_header_level_of(struct slice text) {
    struct entry entry;
    return iso_header_read(NULL, text, 0, &entry) ? entry.level : LEVEL_NONE;
}
