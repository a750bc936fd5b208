/* What a line is to the entry before it. Its full class depends on that line alone. */
#pragma once

#include "cli/logs/bare_line.h"
#include "cli/logs/envelopes.h"
#include "cli/logs/iso_header.h"

enum line_kind {
    LINE_UNREAD,
    LINE_TIMED,     /* it has a time of its own */
    LINE_OBJECT,    /* of JSON */
    LINE_UNTIMED,   /* LINE_LEVELLED or LINE_PLAIN, in a rough class */
    LINE_HEADED,    /* LINE_LEVELLED or LINE_TIMED in an envelope, likewise */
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

/* It fits in two registers. */
struct line_class {
    uint64_t source; /* this and the next four as in bare_line */
    uint32_t mark;
    bool is_short : 1, is_stamped : 1, is_part : 1;
    bool is_level_line : 1; /* it opens as java.util.logging's second line does */
    uint8_t kind, level;
};

static inline bool line_never_continues(struct line_class class) {
    return class.kind == LINE_TIMED || class.kind == LINE_OBJECT || class.kind == LINE_HEADED;
}

static inline bool line_is_untimed(struct line_class class) {
    return class.kind == LINE_UNTIMED || class.kind == LINE_LEVELLED || class.kind == LINE_PLAIN;
}

/* Whether an entry that starts so takes in no untimed line, unless that is part of a traceback. So
 * a rough class is likely to do for the next line. */
static inline bool line_invites_rough(struct line_class class) {
    return class.kind != LINE_TIMED && class.kind != LINE_PANIC;
}

/* The parts of line_class_of. The last takes no short cut. */
struct line_class line_class_slowly(struct recogniser *recogniser, struct slice line,
                                    bool is_rough);
struct line_class line_class_after_github_stamp(struct recogniser *recogniser, struct slice line,
                                                bool is_rough);
struct line_class line_class_the_long_way(struct recogniser *recogniser, struct slice line,
                                          bool is_rough);

/* LINE_TIMED or LINE_OBJECT for a few common kinds with no envelope, and LINE_UNREAD for others. */
enum line_kind line_plain_kind(struct recogniser *recogniser, struct slice line);

ALWAYS_INLINE bool line_plainly_starts_entry(struct recogniser *recogniser, struct slice line) {
    return iso_header_level_of(line) || line_plain_kind(recogniser, line);
}

/* A rough class spares the search for a level, which takes long. Among untimed lines it is enough,
 * as each of those starts an entry. It is also enough for a wrapped line that a level heads, which
 * starts one with a time or without. */
ALWAYS_INLINE struct line_class line_class_of(struct recogniser *recogniser, struct slice line,
                                              bool is_rough) {
    if (starts_with_github_stamp(line))
        return line_class_after_github_stamp(recogniser, line, is_rough);
    return iso_header_level_of(line)
               ? (struct line_class){.kind = LINE_TIMED, .level = LEVEL_UNREAD}
               : line_class_slowly(recogniser, line, is_rough);
}
