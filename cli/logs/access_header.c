#include "cli/logs/access_header.h"

#include "cli/logs/known_times.h"
#include "cli/values/cursor.h"

/* The size of the text's first word, if that is digits and three dots; or else zero. */
static size_t size_of_address(struct slice text) {
    size_t size = 0;
    uint64_t dots = 0;
    for (size_t word = 0; word < 2 && size == 8 * word; word++) {
        uint64_t bytes = le64toh(word_at(text.bytes + size));
        uint64_t own_dots = ascii_equal_bytes(bytes, '.');
        uint64_t others = ascii_at_least(bytes ^ '0' * EACH_BYTE, 10) & ~own_dots;
        dots += (own_dots & (others - 1) & ~others) >> 7;
        size += others ? (size_t)__builtin_ctzll(others) / 8 : 8;
    }
    return dots * EACH_BYTE >> 56 == 3 ? size : 0;
}

struct slice access_header_after_client(struct slice text) {
    size_t address = ascii_is_digit(byte_at(text, 0)) ? size_of_address(text) : 0;
    text = slice_after(text, address);
    return address > 0 && slice_take(&text, SLICE(" - - [")) && starts_in_form(text, "99/")
               ? text
               : empty_slice;
}

bool access_header_read_time(struct recogniser *recogniser, struct slice text,
                             struct entry *entry) {
    if (!starts_in_form(slice_after(text, strlen("14/Mar/2026:09:00:03")), " ?9999] \""))
        return false;
    entry->time_fit = TIME_ABSENT;
    entry->level = LEVEL_NONE;
    entry_read_time(recogniser, slice_first(text, strlen("14/Mar/2026:09:00:03 +0000")), entry);
    return entry->time_fit == TIME_FITS;
}
