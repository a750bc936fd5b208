#include "cli/logs/known_times.h"

#include "cli/logs/iso_header.h"

void recogniser_forget_times(struct recogniser *recogniser) {
    recogniser->minute.written[0] = '\0';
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
    }
}
