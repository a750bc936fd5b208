/* Small steps that the log formats share. Each removes what it reads from a padded text. */
#pragma once

#include "core/base/scan.h"

/* A string in double quotes, in which a backslash hides the next byte. `*inside` is still escaped.
 */
static inline bool quoted_take(struct slice *text, struct slice *inside) {
    if (!slice_starts(*text, SLICE("\"")))
        return false;
    for (size_t at = 1; at < text->size; at += text->bytes[at] == '\\' ? 2 : 1) {
        at += scan.first_mark(slice_after(*text, at));
        if (at < text->size && text->bytes[at] == '"') {
            *inside = (struct slice){text->bytes + 1, at - 1};
            *text = slice_after(*text, at + 1);
            return true;
        }
    }
    return false;
}
