/* The values of the language. A value is two words and borrows its bytes, which are padded. */
#pragma once

#include "cli/values/instant.h"
#include "cli/values/json_text.h"

enum value_kind {
    VALUE_MISSING,
    VALUE_NULL,
    VALUE_BOOLEAN,
    VALUE_INTEGER,
    VALUE_REAL,    /* finite */
    VALUE_NUMERAL, /* a number that keeps the digits it came with */
    VALUE_TEXT,
    VALUE_TIME,
    VALUE_VERSION, /* held as its text */
    VALUE_LEVEL,
    VALUE_LIST,
    VALUE_OBJECT, /* held as valid JSON */
};

enum level {
    LEVEL_NONE,
    LEVEL_TRACE,
    LEVEL_DEBUG,
    LEVEL_INFO,
    LEVEL_NOTICE,
    LEVEL_WARN,
    LEVEL_ERROR,
    LEVEL_FATAL
};

/* Padded. */
struct slice level_name(enum level level);

struct value {
    union {
        const char *bytes;
        const struct value *items;
        int64_t integer; /* also a boolean, a level, and a time's seconds */
        double real;
    };
    uint32_t size; /* of the bytes or items; a time's nanoseconds */
    enum value_kind kind;
};

#define MISSING ((struct value){.kind = VALUE_MISSING})

static inline struct value value_of_bytes(enum value_kind kind, struct slice bytes) {
    return (struct value){.bytes = bytes.bytes, .size = (uint32_t)bytes.size, .kind = kind};
}

static inline struct value value_of_text(struct slice text) {
    return value_of_bytes(VALUE_TEXT, text);
}

static inline struct value value_of_boolean(bool truth) {
    return (struct value){.integer = truth, .kind = VALUE_BOOLEAN};
}

static inline struct value value_of_integer(int64_t integer) {
    return (struct value){.integer = integer, .kind = VALUE_INTEGER};
}

static inline struct value value_of_instant(struct instant instant) {
    return (struct value){.integer = instant.seconds, .size = instant.nanos, .kind = VALUE_TIME};
}

static inline struct value value_of_level(enum level level) {
    return level ? (struct value){.integer = level, .kind = VALUE_LEVEL} : MISSING;
}

static inline struct value value_of_list(const struct value *items, size_t count) {
    return (struct value){.items = items, .size = (uint32_t)count, .kind = VALUE_LIST};
}

/* Missing if it is not finite. */
struct value value_of_real(double real);
struct value value_of_number(const struct number *number, struct arena *arena);

/* `json` is one valid value with no space around it. */
struct value value_of_json(struct slice json, struct arena *arena);

static inline struct slice value_bytes(struct value value) {
    return (struct slice){value.bytes, value.size};
}

static inline struct instant value_instant(struct value value) {
    return (struct instant){value.integer, value.size};
}

static inline bool value_is_absent(struct value value) {
    return value.kind <= VALUE_NULL;
}

static inline bool value_is_number(struct value value) {
    return value.kind >= VALUE_INTEGER && value.kind <= VALUE_NUMERAL;
}

static inline bool value_is_true(struct value value) {
    if (value.kind == VALUE_BOOLEAN)
        return value.integer;
    return value.kind == VALUE_TEXT
               ? value.size > 0 && !ascii_equal_caseless(value_bytes(value), SLICE("false"))
               : !value_is_absent(value);
}

/* Whether it is a number, or text that reads as one. */
ALWAYS_INLINE bool value_read_number(struct value value, struct number *number) {
    if (value.kind == VALUE_TEXT || value.kind == VALUE_NUMERAL)
        return number_read_padded(value_bytes(value), number);
    if (value.kind == VALUE_INTEGER)
        *number = number_of_integer(value.integer);
    else if (value.kind == VALUE_REAL)
        *number = number_of_real(value.real);
    else
        return false;
    return true;
}

/* The text that a value prints as. */
void value_write(struct buffer *out, struct value value);

/* Compact, with null for missing. Invalid UTF-8 passes through. */
void value_write_json(struct buffer *out, struct value value);

/* A value that has been put aside as its kind and its text. Any JSON, as written, may stand for
 * the text of a list or an object. The letters are part of the format of partial states. */
enum spelling {
    SPELLED_MISSING = 'm',
    SPELLED_TEXT = 't',
    SPELLED_NUMBER = 'n',
    SPELLED_TIME = 'i',
    SPELLED_JSON = 'j',
    SPELLED_VERSION = 'v',
    SPELLED_LEVEL = 'l',
};

enum spelling value_spelling(struct value value);
struct value value_of_any_spelled(enum spelling spelling, struct slice text, struct arena *arena);

ALWAYS_INLINE struct value value_of_spelled(enum spelling spelling, struct slice text,
                                            struct arena *arena) {
    if (spelling == SPELLED_TEXT)
        return value_of_text(text);
    if (spelling == SPELLED_JSON && ascii_is_digit(text.bytes[0]))
        return value_of_bytes(VALUE_NUMERAL, text);
    if (spelling == SPELLED_JSON && text.bytes[0] == '"')
        return value_of_text(json_unescape((struct slice){text.bytes + 1, text.size - 2}, arena));
    return value_of_any_spelled(spelling, text, arena);
}

/* The first byte of a sort key, which states hold. Levels and versions come after all times. */
enum { SORTS_AS_NUMBER = 1, SORTS_AS_TIME, SORTS_AS_TEXT, SORTS_AS_ABSENT };

/* Appends bytes that order values as `sorted by` does. No key is the start of another. */
void value_write_sort_key(struct buffer *out, struct value value, bool descending, bool bytewise);
