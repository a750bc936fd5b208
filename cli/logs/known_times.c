#include "cli/logs/known_times.h"

#include "cli/logs/iso_header.h"

void recogniser_forget_times(struct recogniser *recogniser) {
    recogniser->minute.written[0] = '\0';
    recogniser->last_time.size = 0;
}

void recogniser_forget_year(struct recogniser *recogniser) {
    if (recogniser->last_time.lacked_year)
        recogniser->last_time.size = 0;
}

void entry_read_time(struct recogniser *recogniser, struct slice text, struct entry *entry) {
    if (entry->time_fit != TIME_ABSENT || text.size == 0)
        return;
    bool is_known = slice_equal(
        text, (struct slice){recogniser->last_time.written, recogniser->last_time.size});
    if (is_known || iso_time_read(recogniser, text, &entry->time)) {
        if (is_known)
            entry->time = recogniser->last_time.instant;
        entry->time_fit = TIME_FITS;
        entry->written_time = text;
        return;
    }
    struct written_time time;
    enum time_fit fit =
        time_take(&(struct slice){text.bytes, text.size}, recogniser->calendar->order, &time);
    entry_set_time(entry, recogniser->calendar, fit, &time, text);
    if (entry->time_fit == TIME_FITS && !recogniser->calendar->comes_twice &&
        text.size <= sizeof recogniser->last_time.written) {
        memcpy(recogniser->last_time.written, text.bytes, recogniser->last_time.size = text.size);
        recogniser->last_time.instant = entry->time;
        recogniser->last_time.lacked_year = recogniser->calendar->lacked_year;
    }
}

/* Behind one date, any digits make a clock. */
bool starts_with_date_and_clock(struct recogniser *recogniser, struct slice text) {
    struct slice date = {recogniser->last_date.written, recogniser->last_date.size};
    take_char(&text, '[');
    if (date.size > 0 && slice_starts(text, date) &&
        starts_in_form(slice_after(text, date.size), "99:99:99"))
        return true;
    struct slice rest = text;
    struct written_time time;
    bool is_like_epoch = leading_epoch_digits(text) > 0; /* which takes long to read */
    if (is_like_epoch || time_take(&rest, ORDER_UNKNOWN, &time) == TIME_ABSENT || !time.has_clock ||
        time.is_epoch)
        return false;
    struct slice written = slice_between(text.bytes, rest.bytes);
    for (size_t size = 1; size < size_min(written.size, sizeof recogniser->last_date.written);
         size++) {
        if (!ascii_is_digit(written.bytes[size - 1]) &&
            starts_in_form(slice_after(written, size), "99:99:99")) {
            memcpy(recogniser->last_date.written, written.bytes, recogniser->last_date.size = size);
            break;
        }
    }
    return true;
}
