/* The framer copies JSON text, and puts VALUE_END after each value of a sequence, or each element
 * of a top-level array. It keeps every LF, so that lines can still be counted. It never fails:
 * where the text is broken it ends the value early or makes up one that is not valid.
 *
 * What it writes does not depend on how the text was cut, but for the marks. One thread at a time.
 */
#pragma once

#include "cli/formats/json.h"

enum {
    VALUE_END = 0x1e, /* it is valid nowhere in JSON, and RFC 7464 has it between values already */

    /* One of these comes before each object or array. */
    MARK_COMPACT = '\t', /* it has no blanks outside its strings */
    MARK_UNSURE = ' ',

    MOST_FRAMED_FOR_EACH = 5, /* bytes written for one that is read */
};

enum json_place { BETWEEN_VALUES, IN_SCALAR, IN_CONTAINER, IN_STRING, IN_ESCAPE, IN_WRECK };

struct json_framer {
    char *out; /* the caller's, with room */
    bool stops_at_fault, has_faulted;

    enum json_place place;
    bool in_array; /* at the top level */
    char previous; /* the last byte that was not blank, or within a string */
    size_t depth;  /* within the value */
    char closers[JSON_MAX_DEPTH + 1];
    bool line_is_blank; /* so far */
    size_t indent, value_indent;
};

#define FRAMER_AT_START ((struct json_framer){.line_is_blank = true})

/* Takes padded text up to the first end of a value that is past `enough`. Returns how much. */
size_t json_frame(struct json_framer *framer, struct slice text, size_t enough);

/* When there is no more. It may be called again. */
void json_frame_end(struct json_framer *framer);
