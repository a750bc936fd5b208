/* Walking the pairs of logfmt, in place. It is inline, so that the walk can stay in registers. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/scan.h"

struct logfmt_pair {
    struct slice key;
    struct slice value; /* as written, with any quotes */
    bool has_value;     /* there was an equals sign */
    bool broken;        /* the closing quote is missing */
};

struct logfmt_walk {
    struct slice text;
    size_t at;
    const uint32_t *mark; /* the first from `at` on */
};

/* The text is padded. `scratch` is empty, and is not to be used while the walk lasts. */
static inline struct logfmt_walk logfmt_start(struct slice text, struct buffer *scratch) {
    uint32_t *marks = (void *)buffer_reserve(scratch, (text.size + MARK_SLACK) * sizeof *marks);
    scan.pair_marks(text, marks);
    return (struct logfmt_walk){text, 0, marks};
}

ALWAYS_INLINE bool logfmt_is_blank(char byte) {
    return (unsigned char)byte <= ' ';
}

/* The text's end counts as a blank. */
ALWAYS_INLINE char logfmt_marked_byte(const struct logfmt_walk *walk) {
    return (char)(*walk->mark < walk->text.size ? walk->text.bytes[*walk->mark] : ' ');
}

/* From an opening quote to just after the closing one. False if there is none. */
ALWAYS_INLINE bool logfmt_pass_quoted(struct logfmt_walk *walk) {
    for (walk->mark++; *walk->mark < walk->text.size; walk->mark++) {
        if (logfmt_marked_byte(walk) == '"') {
            walk->at = *walk->mark++ + 1;
            return true;
        }
        if (logfmt_marked_byte(walk) == '\\' && walk->mark[1] == *walk->mark + 1 &&
            walk->mark[1] < walk->text.size)
            walk->mark++;
    }
    walk->at = walk->text.size;
    return false;
}

/* The next pair or bare word. Not to be called again once it has been false. */
ALWAYS_INLINE bool logfmt_next(struct logfmt_walk *walk, struct logfmt_pair *pair) {
    for (; *walk->mark == walk->at && logfmt_is_blank(logfmt_marked_byte(walk)); walk->mark++)
        if (walk->at++ == walk->text.size)
            return false;
    while (logfmt_marked_byte(walk) == '\\')
        walk->mark++;
    bool has_sign = logfmt_marked_byte(walk) == '=';
    pair->key = (struct slice){walk->text.bytes + walk->at, *walk->mark - walk->at};
    pair->has_value = has_sign && pair->key.size > 0;
    size_t value = *walk->mark + has_sign;
    walk->mark += has_sign;
    bool quoted = *walk->mark == value && logfmt_marked_byte(walk) == '"';
    pair->broken = quoted && !logfmt_pass_quoted(walk);
    if (!quoted) {
        while (!logfmt_is_blank(logfmt_marked_byte(walk)))
            walk->mark++;
        walk->at = *walk->mark;
    }
    pair->value = (struct slice){walk->text.bytes + value, walk->at - value};
    return true;
}
