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

/* Sets only the time and the level. */
ALWAYS_INLINE bool iso_header_read(struct recogniser *recogniser, struct slice text, unsigned parts,
                                   struct entry *entry) {
    enum { TIME_SIZE = sizeof "2026-10-10 13:55:36" - 1, LONGEST_LEVEL = sizeof "WARNING" + 1 };
    const char *at = text.bytes;
    if (text.size < TIME_SIZE + LONGEST_LEVEL ||
        !iso_header_fits(at, "2000-00-", "\0\t\t\t\0\1\t\0") ||
        !starts_in_form(slice_after(text, 8), "99") || !ascii_is_one_of(at[10], " T") ||
        !iso_header_fits(at + 11, "00:00:00", "\2\t\0\5\t\0\5\t"))
        return false;
    struct slice rest = slice_after(text, TIME_SIZE);
    struct slice decimals =
        take_one_of(&rest, ".,") ? take_while(&rest, ascii_is_digit) : slice_first(rest, 0);
    bool in_utc = take_char(&rest, 'Z');
    entry->level = rest.size >= LONGEST_LEVEL ? iso_header_level(rest.bytes) : LEVEL_NONE;
    /* Seven decimals are those of a CI runner, around a line that is not a header. */
    if (!entry->level || decimals.size == 7 ||
        (decimals.size == 0 && decimals.bytes != at + TIME_SIZE))
        return false;
    entry->time_fit = TIME_FITS;
    entry->written_time = slice_between(at, rest.bytes);
    return !(parts & PART_TIME) ||
           iso_header_resolve(recogniser, at, decimals, in_utc, &entry->time);
}
