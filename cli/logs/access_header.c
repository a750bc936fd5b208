#include "cli/logs/access_header.h"

#include "cli/logs/known_times.h"
#include "cli/values/cursor.h"
#include "core/base/scan.h"

/* The size of the text's first word, if that is digits and three dots, and holds no year; or else
 * zero. */
static size_t size_of_address(struct slice text) {
    glance seen = glance_at(text.bytes);
    uint32_t digits = glance_bits(glance_between(seen, '0', '9'));
    uint32_t dots = glance_bits((glance_test)(seen == '.'));
    size_t size = (size_t)__builtin_ctz(~(digits | dots));
    uint32_t years = digits & digits >> 1 & digits >> 2 & digits >> 3 & glance_first_bits(size);
    dots &= glance_first_bits(size);
    dots &= dots - 1;
    dots &= dots - 1;
    return dots && !(dots & (dots - 1)) && !years ? size : 0;
}

struct slice access_header_after_client(struct slice text) {
    size_t address = ascii_is_digit(byte_at(text, 0)) ? size_of_address(text) : 0;
    text = slice_after(text, address);
    return address > 0 && slice_take(&text, SLICE(" - - [")) && starts_in_form(text, "99/")
               ? text
               : empty_slice;
}

bool access_header_is_in(struct slice text) {
    size_t end = scan.find_text(text, SLICE("] \""));
    size_t size = strlen("14/Mar/2026:09:00:03 +0000");
    return end < text.size && end > size && text.bytes[end - size - 1] == '[' &&
           starts_in_form(slice_after(text, end - size), "99/?\?\?/9999:99:99:99 ?9999");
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
