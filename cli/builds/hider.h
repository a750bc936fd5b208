/* Replacing the secrets of one record, through JSON's escapes and a terminal's colours. */
#pragma once

#include "cli/lang/frame.h"
#include "core/base/literals.h"

#define REDACTED "<redacted>"

/* It borrows all that it has. What it makes is in the frame's arena. */
struct hider {
    struct frame *frame;
    const struct literals *constants; /* to hide wherever they stand, or NULL */
    const struct slice *texts;        /* likewise, for this record */
    size_t text_count;
    const struct slice *cells; /* to hide where they stand alone */
    size_t cell_count;
    const struct regex *const *regexes;
    size_t regex_count;
    bool is_in_key; /* a private key began in an earlier record */
};

/* Each gives the padded text itself if it has no secret. */
struct slice hider_hide(const struct hider *hider, struct slice text);

/* For one valid value, which stays so. With `is_secret`, it is that of a name that says so. */
struct slice hider_hide_in_json(const struct hider *hider, struct slice json, bool is_secret);
