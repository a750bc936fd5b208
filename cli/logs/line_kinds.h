/* What a line is to the entry before it. The answer depends on that line alone. */
#pragma once

#include "cli/logs/bare_line.h"
#include "cli/logs/iso_header.h"

enum line_kind {
    LINE_UNREAD,
    LINE_TIMED,     /* it has a time of its own */
    LINE_OBJECT,    /* of JSON */
    LINE_LEVELLED,  /* it has a level, and no time */
    LINE_PANIC,     /* likewise, and its message is on the next line */
    LINE_TRACEBACK, /* Python's */
    LINE_THROWN,    /* an exception's type and message */
    LINE_SECOND,    /* it has a header, and is part of its producer's last entry */
    LINE_FOLLOWING, /* blank, or part of a trace */
    LINE_INDENTED,
    LINE_PLAIN,
};

/* For a level that takes long to find, and matters only if the next line could continue the entry.
 */
#define LEVEL_UNREAD UINT8_MAX

struct line_class {
    uint64_t source; /* this and the next four as in bare_line */
    uint32_t part_mark, mark;
    bool is_stamped, is_part;
    bool is_level_line; /* it opens as java.util.logging's second line does */
    uint8_t kind, level;
};

void line_classify_slowly(struct recogniser *recogniser, struct slice line,
                          struct line_class *class);

/* LINE_TIMED or LINE_OBJECT for a few common kinds with no envelope, and LINE_UNREAD for others. */
enum line_kind line_plain_kind(struct slice line);

ALWAYS_INLINE bool line_plainly_starts_entry(struct slice line) {
    return iso_header_level_of(line) || line_plain_kind(line);
}

/* `class` starts zeroed. */
ALWAYS_INLINE void line_classify(struct recogniser *recogniser, struct slice line,
                                 struct line_class *class) {
    class->level = (uint8_t)iso_header_level_of(line);
    if (class->level)
        class->kind = LINE_TIMED;
    else
        line_classify_slowly(recogniser, line, class);
}
