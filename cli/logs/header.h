/* The header of a plain line: whatever stands before what the program said. */
#pragma once

#include "cli/values/cursor.h"
#include "cli/values/time_text.h"
#include "cli/values/value.h"

/* Zeroed, it has nothing. Its slices are of the line. */
struct header {
    enum time_fit fit;
    struct written_time time;
    struct slice written_time; /* without a fit, a time of day alone */
    enum level level;
    struct slice written_level;
    struct slice rest; /* the message */
    bool is_unended;   /* `rest` still needs header_pass_end, which takes long */
};

/* Each of these reads the first line of a padded text, and is false if that has no such header. */

/* layouts.c: the headers of particular producers. A tag opens a message, and is part of it.
 * AT_TIMELESS_START is AT_START for a text that is known to have no time. */
enum layout_place {
    AT_START,
    AT_TIMELESS_START,
    AFTER_TIME,
    IN_SYSLOG,
    AS_TAG,
    AS_FAILURE_OR_TAG,
    IN_TRACE,
    AS_EXIT
};
bool header_by_layout(struct slice text, enum layout_place place, enum date_order order,
                      struct header *header);

bool layout_may_fit(struct slice text, enum layout_place place); /* quick, and may err to yes */

/* header.c: the general shape, which is names, numbers, brackets and separators around a time and a
 * level, and no prose. The first takes what follows a time, and needs a level. */
bool header_after_time(struct slice text, bool may_be_prose, struct header *header);
bool header_with_prefix(struct slice text, bool may_have_time, enum date_order order,
                        struct header *header);

/* Whether it opens with two plain words, so that it has no header of that shape, and no envelope
 * or fields lead it. */
bool opens_as_sentence(struct slice text);

/* For a text with no marks: whether it is so plainly prose that it has no header and no time. */
static inline bool is_sentence(struct slice text) {
    return opens_as_sentence(text) && !layout_may_fit(text, AT_START);
}

/* Whether it starts as the header of klog and glog does, which Kubernetes writes. */
ALWAYS_INLINE bool starts_as_klog(struct slice text) {
    return starts_in_form(text, "?9999 99:99:99.999999 ") && ascii_is_one_of(text.bytes[0], "IWEF");
}

/* Passes the thread, the logger and the separators that end a header. */
struct slice header_pass_end(struct slice text);

/* Whether what follows a time is set off as more of a header, though it has no level. */
bool header_goes_on(struct slice text);

/* layouts.c: whether a line that fits no layout of AS_FAILURE_OR_TAG has, anywhere, words that only
 * a failure prints. */
bool failure_is_named_in(struct slice text);
