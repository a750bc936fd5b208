/* Reading times by what the recogniser remembers. Neighbouring records mostly have the same second,
 * or at least the same minute. */
#pragma once

#include "cli/logs/entry.h"

/* entry_set_time with the time that `text` starts with. */
void entry_read_time(struct recogniser *recogniser, struct slice text, struct entry *entry);

/* For when its calendar has changed. */
void recogniser_forget_times(struct recogniser *recogniser);

/* For when it goes on to another input, which may be of another year. */
void recogniser_forget_year(struct recogniser *recogniser);

/* Whether the padded text starts so, perhaps after a bracket. The time need not be valid. */
bool starts_with_date_and_clock(struct recogniser *recogniser, struct slice text);

/* How many digits the padded text starts with, if seconds or milliseconds since 1970 have that
 * many. Else zero. */
static inline size_t leading_epoch_digits(struct slice text) {
    size_t digits = glance_leading_digits(text.bytes);
    return digits == 10 || digits == 13 ? digits : 0;
}
