/* Columns of a padded text, found without splitting it. */
#pragma once

#include "core/base/glance.h"

/* Column `number` counts from 1, or from the end if negative; 0 is the whole text. An empty
 * separator means runs of blanks, as in awk. False if there is no such column. */
bool column_find(struct slice text, struct slice separator, int64_t number, struct slice *column);

/* Removes the next run of non-blanks from the padded text, and returns it; empty if there is none.
 */
struct slice column_take_word(struct slice *text);

/* The word that a padded text starts with, if one glance shows its end. Else empty. */
ALWAYS_INLINE struct slice column_short_word(struct slice text) {
    return slice_first(text, glance_until(glance_among(glance_at(text.bytes), " \t\n")) % GLANCE);
}
