#include "cli/logs/exceptions.h"

#include "cli/logs/bare_line.h"
#include "cli/values/cursor.h"
#include "cli/values/value.h"
#include "core/base/needles.h"
#include "core/base/once.h"
#include "core/base/scan.h"

ALWAYS_INLINE glance_test type_bytes(glance seen) {
    return glance_alphanumeric(seen) | glance_among(seen, "_.$");
}

static bool is_type_byte(char c) {
    return ascii_is_word(c) || c == '.' || c == '$';
}

static const char *const endings[] = {"Error", "Exception", "Throwable", "KeyboardInterrupt"};
static struct needles type_endings;

static bool is_named_like_one(struct slice type) {
#pragma GCC unroll 4
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (slice_ends(type, slice_of(endings[i])))
            return ascii_is_letter(type.bytes[0]);
    return false;
}

/* A colon, the line's end, or the code that Node and .NET put there. */
static bool ends_type(struct slice rest) {
    return ascii_trim(rest).size == 0 || starts_in_form(rest, ": ") ||
           slice_equal(rest, SLICE(":")) || starts_in_form(rest, " (0x") ||
           starts_in_form(rest, " [E");
}

static struct slice leading_type(struct slice line) {
    struct slice type = take_run(&line, type_bytes);
    return ascii_is_letter(byte_at(type, 0)) && ends_type(line) ? type : empty_slice;
}

struct slice exception_leading(struct slice line) {
    struct slice type = take_run(&line, type_bytes);
    return is_named_like_one(type) && !slice_equal(type, SLICE("Error")) && ends_type(line)
               ? type
               : empty_slice;
}

/* app.rb:3:in 'f': no stock (Shop::NoStock) */
static struct slice ruby_type(struct slice line) {
    const char *open = slice_ends(line, SLICE(")")) ? memrchr(line.bytes, '(', line.size) : NULL;
    struct slice type = open ? slice_between(open + 1, slice_end(line) - 1) : empty_slice;
    bool fits = ascii_is_upper(byte_at(type, 0)) && !slice_has(type, ' ') &&
                (memmem(line.bytes, line.size, ":in ", 4) || slice_ends(type, SLICE("Error")));
    return fits ? type : empty_slice;
}

/* After a sentence, or Rails's "NoMethodError (undefined ...". A word alone may be talk of one. */
static struct slice inner_type(struct slice line) {
    for (struct slice rest = line; rest.size > 0;) {
        rest = slice_after(rest, scan.find(rest, &type_endings));
        const char *begin = rest.bytes;
        while (begin > line.bytes && is_type_byte(begin[-1]))
            begin--;
        struct slice type = slice_between(begin, slice_end(take_run(&rest, type_bytes)));
        bool is_plain = slice_equal(type, SLICE("Error")) || slice_equal(type, SLICE("Exception"));
        if (!is_plain && is_named_like_one(type) &&
            (starts_in_form(rest, ": ") || (rest.size == 0 && slice_has(type, '.')) ||
             (begin == line.bytes && starts_in_form(rest, " ("))))
            return type;
    }
    return empty_slice;
}

/* Python ends with the last one, and the others start with it. */
static struct slice type_in_trace(struct slice text) {
    struct slice first = empty_slice;
    struct slice python = empty_slice;
    struct slice previous = empty_slice;
    bool in_traceback = false;
    bool is_framed = false;
    while (text.size > 0) {
        struct slice line = take_until(&text, '\n');
        struct slice trimmed = ascii_trim(line);
        bool is_frame = starts_in_form(trimmed, "at ") && trimmed.bytes > line.bytes;
        if (is_frame && !is_framed && leading_type(previous).size > 0)
            first = leading_type(previous);
        is_framed |= is_frame;
        if (in_traceback && trimmed.bytes == line.bytes && leading_type(line).size > 0) {
            python = leading_type(line);
            in_traceback = false;
        }
        in_traceback |= slice_ends(trimmed, SLICE("Traceback (most recent call last):"));
        if (first.size == 0 && !is_frame && !in_traceback)
            first = ruby_type(trimmed).size > 0 ? ruby_type(trimmed) : inner_type(trimmed);
        previous = starts_in_form(trimmed, "Caused by") ||
                           (first.size > 0 && first.bytes >= line.bytes &&
                            exception_leading(trimmed).size == 0) ||
                           starts_in_form(trimmed, "--->")
                       ? empty_slice
                       : trimmed;
    }
    return python.size > 0 ? python : first;
}

/* As json_find_member, in the object that was last scanned. */
static bool find_scanned(const struct recogniser *recogniser, struct slice name,
                         struct slice *value) {
    const struct json_scanner *json = recogniser->json;
    for (size_t i = json->member_count; i-- > 0;) {
        struct slice own = json->members[i].name;
        if (slice_equal(json->has_escaped_names ? json_unescape(own, recogniser->arena) : own,
                        name)) {
            *value = json->members[i].value;
            return true;
        }
    }
    return false;
}

static struct slice text_at(const struct recogniser *recogniser, const char *path) {
    struct arena *arena = recogniser->arena;
    struct slice json;
    struct slice first = {path, strcspn(path, ".")};
    struct slice rest = slice_after(slice_of(path), first.size + 1);
    bool found = find_scanned(recogniser, slice_of(path), &json) ||
                 (rest.size > 0 && find_scanned(recogniser, first, &json) && json.bytes[0] == '{' &&
                  json_find_member(json, rest, arena, &json));
    return found && json.bytes[0] == '"' ? value_bytes(value_of_json(json, arena)) : empty_slice;
}

/* The fields that give a type, and those that give a trace. */
static const char *const type_paths[] = {
    "err.type",        "err.name",        "error.type",
    "error.kind",      "error.name",      "error.class",
    "exception.type",  "exception.class", "exception.exception_class",
    "exception_class", "exc_type",        "errorType",
    "thrown.name",
};
static const char *const trace_paths[] = {
    "stack_trace",
    "stacktrace",
    "stack",
    "exception",
    "Exception",
    "exc_info",
    "@x",
    "err.stack",
    "error.stack",
    "error.stack_trace",
    "exception.stacktrace",
};

static struct slice type_in_fields(const struct recogniser *recogniser) {
    struct slice type = empty_slice;
    for (size_t i = 0; i < COUNT_OF(type_paths) && type.size == 0; i++)
        type = text_at(recogniser, type_paths[i]);
    for (size_t i = 0; i < COUNT_OF(trace_paths) && type.size == 0; i++)
        type = type_in_trace(text_at(recogniser, trace_paths[i]));
    return type;
}

/* How those start, with their quote. */
static const char *const starts[] = {"\"err", "\"exc", "\"Exc", "\"stack", "\"thrown", "\"@x"};
static struct needles name_starts;

bool exception_may_be_in(struct slice name) {
    bool may_be = false;
#pragma GCC unroll 8
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        may_be |= slice_starts(name, slice_of(starts[i] + 1));
    return may_be;
}

static void prepare_needles(void) {
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        name_starts.each[name_starts.count++] = needle_of(slice_of(starts[i]));
    needles_prepare(&name_starts);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        type_endings.each[type_endings.count++] = needle_of(slice_of(endings[i]));
    needles_prepare(&type_endings);
}

ALWAYS_INLINE bool is_among(struct slice name, const char *const *paths, size_t count) {
    bool is_one = false;
#pragma GCC unroll 16
    for (size_t i = 0; i < count; i++)
        is_one |= slice_equal(name, slice_of(paths[i]));
    return is_one;
}

static bool is_path(struct slice name) {
    return slice_has(name, '\\') || is_among(name, type_paths, COUNT_OF(type_paths)) ||
           is_among(name, trace_paths, COUNT_OF(trace_paths));
}

/* Most objects have nothing of the kind, and each look-up would walk them. */
static bool may_have_type(struct slice object) {
    for (size_t at; (at = scan.find(object, &name_starts)) < object.size;) {
        object = slice_after(object, at + 1);
        struct slice name = take_until(&object, '"');
        struct slice rest = object;
        take_while(&rest, ascii_is_space);
        if (!take_char(&rest, ':'))
            continue;
        take_while(&rest, ascii_is_space);
        if (starts_in_form(rest, "{") || is_path(name))
            return true;
    }
    return false;
}

struct slice exception_of_entry(struct recogniser *recogniser, struct slice text,
                                struct slice message) {
    static struct once once = ONCE_INIT;
    once_run(&once, prepare_needles);
    /* Most entries are one line, with no sign of one. */
    if (!slice_has(text, '\n') && scan.find(message, &type_endings) == message.size &&
        !slice_ends(message, SLICE(")")) &&
        (!slice_has(text, '{') || (!slice_has(text, '\\') && !may_have_type(text))))
        return empty_slice;
    struct slice first = bare_line_take(recogniser, &text).text;
    if (!starts_in_form(first, "{"))
        return type_in_trace(message);
    recogniser->json->unwanted = 0;
    struct slice type = may_have_type(first) && json_scan_object(recogniser->json, first)
                            ? type_in_fields(recogniser)
                            : empty_slice;
    return type.size > 0 ? type : type_in_trace(message);
}
