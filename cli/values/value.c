#include "cli/values/value.h"

#include <endian.h>
#include <math.h>

#include "cli/values/calendar.h"
#include "cli/values/json_text.h"
#include "cli/values/version.h"

struct slice level_name(enum level level) {
    static const char names[LEVEL_FATAL + 1 + PADDING / 8][8] = {
        "", "trace", "debug", "info", "notice", "warn", "error", "fatal"};
    static const unsigned char sizes[] = {0, 5, 5, 4, 6, 4, 5, 5};
    return (struct slice){(const char *)names + level * sizeof names[0], sizes[level]};
}

struct value value_of_real(double real) {
    return isfinite(real) ? (struct value){.real = real, .kind = VALUE_REAL} : MISSING;
}

struct value value_of_number(const struct number *number, struct arena *arena) {
    if (number->kind != NUMBER_HUGE)
        return number->kind == NUMBER_INTEGER ? value_of_integer(number->integer)
                                              : value_of_real(number->real);
    const char *digits =
        arena_printf(arena, "%s%.*s", number->real < 0 ? "-" : "", SLICE_ARGS(number->digits));
    return value_of_bytes(VALUE_NUMERAL, slice_of(digits));
}

__attribute__((noinline)) static struct value list_of_json(struct slice json, struct arena *arena) {
    struct value *items = NULL;
    size_t count = 0;
    for (struct slice element; json_next_element(&json, &element);)
        ARENA_PUSH(arena, items, count, value_of_json(element, arena));
    return value_of_list(items, count);
}

struct value value_of_json(struct slice json, struct arena *arena) {
    switch (json.bytes[0]) {
    case '"':
        return value_of_text(json_unescape((struct slice){json.bytes + 1, json.size - 2}, arena));
    case '{':
        return value_of_bytes(VALUE_OBJECT, json);
    case '[':
        return list_of_json(json, arena);
    case 't':
    case 'f':
        return value_of_boolean(json.bytes[0] == 't');
    case 'n':
        return (struct value){.kind = VALUE_NULL};
    default:
        return value_of_bytes(VALUE_NUMERAL, json);
    }
}

static void write_list(struct buffer *out, struct value list) {
    buffer_push(out, '[');
    for (size_t i = 0; i < list.size; i++) {
        if (i > 0)
            buffer_push(out, ',');
        value_write_json(out, list.items[i]);
    }
    buffer_push(out, ']');
}

void value_write(struct buffer *out, struct value value) {
    switch (value.kind) {
    case VALUE_MISSING:
        break;
    case VALUE_NULL:
        buffer_append(out, SLICE("null"));
        break;
    case VALUE_BOOLEAN:
        buffer_append(out, value.integer ? SLICE("true") : SLICE("false"));
        break;
    case VALUE_INTEGER:
        number_write_integer(out, value.integer);
        break;
    case VALUE_REAL:
        number_write_real(out, value.real);
        break;
    case VALUE_LEVEL:
        buffer_append_padded(out, level_name((enum level)value.integer));
        break;
    case VALUE_NUMERAL:
    case VALUE_VERSION:
    case VALUE_TEXT:
        buffer_append_padded(out, value_bytes(value));
        break;
    case VALUE_TIME:
        instant_write(out, value_instant(value));
        break;
    case VALUE_LIST:
        write_list(out, value);
        break;
    case VALUE_OBJECT:
        json_write_compact(out, value_bytes(value));
        break;
    }
}

void value_write_json(struct buffer *out, struct value value) {
    struct number number;
    if (value.kind == VALUE_TEXT || value.kind == VALUE_VERSION) {
        json_write_string(out, value_bytes(value));
    } else if (value.kind == VALUE_MISSING) {
        buffer_append(out, SLICE("null"));
    } else if (value.kind == VALUE_TIME || value.kind == VALUE_LEVEL) {
        buffer_push(out, '"');
        value_write(out, value);
        buffer_push(out, '"');
    } else if (value.kind == VALUE_NUMERAL && !json_allows_number(value_bytes(value)) &&
               value_read_number(value, &number)) {
        number_write(out, &number);
    } else {
        value_write(out, value);
    }
}

enum spelling value_spelling(struct value value) {
    if (value.kind == VALUE_TEXT)
        return SPELLED_TEXT;
    if (value_is_number(value))
        return SPELLED_NUMBER;
    return value.kind == VALUE_MISSING   ? SPELLED_MISSING
           : value.kind == VALUE_VERSION ? SPELLED_VERSION
           : value.kind == VALUE_LEVEL   ? SPELLED_LEVEL
           : value.kind == VALUE_TIME    ? SPELLED_TIME
                                         : SPELLED_JSON;
}

struct value value_of_any_spelled(enum spelling spelling, struct slice text, struct arena *arena) {
    struct instant instant;
    switch (spelling) {
    case SPELLED_TEXT:
        return value_of_text(text);
    case SPELLED_NUMBER:
        return value_of_bytes(VALUE_NUMERAL, text);
    case SPELLED_TIME:
        return calendar_read(&(struct calendar){0}, text, &instant) == TIME_FITS
                   ? value_of_instant(instant)
                   : MISSING;
    case SPELLED_VERSION:
        return version_is_valid(text) ? value_of_bytes(VALUE_VERSION, text) : MISSING;
    case SPELLED_LEVEL:
        for (enum level level = LEVEL_TRACE; level <= LEVEL_FATAL; level++)
            if (slice_equal(text, level_name(level)))
                return value_of_level(level);
        return MISSING;
    case SPELLED_JSON:
        return value_of_json(text, arena);
    default:
        return MISSING;
    }
}

/* Ends the text that starts at `begin` with two zeros, after putting a one behind each zero in it.
 */
static void terminate_text_key(struct buffer *out, size_t begin) {
    size_t zeros = 0;
    if (slice_has(slice_after(buffer_slice(out), begin), '\0'))
        for (size_t i = begin; i < out->size; i++)
            zeros += out->bytes[i] == '\0';
    char *from = buffer_reserve(out, zeros);
    out->size += zeros;
    for (char *to = from + zeros; to > from;) {
        if (*--from == '\0')
            *--to = '\1';
        *--to = *from;
    }
    buffer_append(out, SLICE("\0\0"));
}

void value_write_sort_key(struct buffer *out, struct value value, bool descending, bool bytewise) {
    size_t begin = out->size + 1;
    struct number number;
    if (value_is_absent(value)) {
        buffer_push(out, SORTS_AS_ABSENT);
    } else if (!(bytewise && value.kind == VALUE_TEXT) && value_read_number(value, &number)) {
        buffer_push(out, SORTS_AS_NUMBER);
        number_write_key(out, &number);
    } else if (value.kind == VALUE_TIME) {
        uint64_t seconds = htobe64((uint64_t)value.integer ^ (uint64_t)1 << 63);
        uint32_t nanos = htobe32(value.size);
        buffer_push(out, SORTS_AS_TIME);
        buffer_write(out, &seconds, sizeof seconds);
        buffer_write(out, &nanos, sizeof nanos);
    } else if (value.kind == VALUE_LEVEL) {
        buffer_write(out, (char[]){SORTS_AS_TIME, '\xfe', (char)value.integer}, 3);
    } else if (value.kind == VALUE_VERSION) {
        buffer_write(out, (char[]){SORTS_AS_TIME, '\xff'}, 2);
        version_write_key(out, value_bytes(value));
    } else {
        buffer_push(out, SORTS_AS_TEXT);
        value_write(out, value);
        terminate_text_key(out, begin);
    }
    for (size_t at = begin; descending && at < out->size; at += GLANCE) {
        glance inverted = ~glance_at(out->bytes + at);
        memcpy(out->bytes + at, &inverted, GLANCE);
    }
}
