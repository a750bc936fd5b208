#include "cli/logs/route.h"

#include "cli/logs/outline.h"
#include "cli/values/cursor.h"
#include "core/base/scan.h"

static bool take_scheme(struct slice *url) {
    struct slice rest = *url;
    bool has_one = take_while(&rest, ascii_is_letter).size > 0 && slice_take(&rest, SLICE("://"));
    if (has_one)
        *url = rest;
    return has_one;
}

bool url_has_path(struct slice url) {
    return starts_in_form(url, "/") || take_scheme(&url);
}

static bool is_before_query(char c) {
    return c != '?' && c != '#';
}

static bool is_in_segment(char c) {
    return c != '/';
}

static bool is_no_sign_of_id(char c) {
    return !ascii_is_digit(c) && c != '@';
}

/* Names have digits too, as v2, s3, oauth2 and i18n do, but few, and in one place. */
static bool is_id(struct slice segment) {
    enum { FEW_DIGITS = 2, SHORTEST_HASH = 16 };
    if (segment.size < SHORTEST_HASH && count_while(segment, is_no_sign_of_id) == segment.size)
        return false;
    size_t digits = 0;
    size_t letters = 0;
    size_t hex = 0;
    size_t numbers = 0;
    for (size_t i = 0; i < segment.size; i++) {
        char c = segment.bytes[i];
        digits += ascii_is_digit(c);
        numbers += ascii_is_digit(c) && (i == 0 || !ascii_is_digit(segment.bytes[i - 1]));
        letters += ascii_is_letter(c);
        hex += ascii_hex_value(c) >= 0 || c == '-';
    }
    bool is_version = starts_in_form(segment, "v9") && segment.size <= strlen("v1alpha1") &&
                      !starts_in_form(segment, "v999");
    bool is_numbered = numbers == 1 && ascii_is_digit(slice_end(segment)[-1]) &&
                       (slice_has(segment, '-') || slice_has(segment, '_'));
    return !is_version &&
           (digits > FEW_DIGITS || numbers > 1 || (digits > 0 && letters == 0) || is_numbered ||
            (hex == segment.size && hex >= (digits > 0 ? SHORTEST_HASH / 2 : SHORTEST_HASH)) ||
            (slice_has(segment, '@') && slice_has(segment, '.')));
}

/* The kind of a file says more than its name. */
static struct slice extension_of(struct slice segment) {
    const char *dot = memrchr(segment.bytes, '.', segment.size);
    if (!dot)
        return empty_slice;
    struct slice ending = slice_between(dot, slice_end(segment));
    bool is_one = ending.size >= 3 && ending.size <= 6 && ascii_is_letter(ending.bytes[1]) &&
                  !slice_has(segment, '@') && !is_id(slice_after(ending, 1));
    return is_one ? ending : empty_slice;
}

void route_write(struct buffer *out, struct slice url) {
    url = take_while(&url, is_before_query);
    if (take_scheme(&url)) {
        take_while(&url, is_in_segment);
        url = url.size > 0 ? url : SLICE("/");
    }
    while (url.size > 0) {
        struct slice segment = take_while(&url, is_in_segment);
        struct slice extension = extension_of(segment);
        segment.size -= extension.size;
        buffer_append(out, is_id(segment) ? SLICE(WILDCARD) : segment);
        buffer_append(out, extension);
        if (take_char(&url, '/'))
            buffer_push(out, '/');
    }
}

struct slice url_query(struct slice url) {
    take_while(&url, is_before_query);
    const char *fragment = memchr(url.bytes, '#', url.size);
    return slice_after(fragment ? slice_between(url.bytes, fragment) : url, 1);
}

/* It starts with "METHOD TARGET HTTP/1.1" STATUS. */
bool route_write_request(struct buffer *out, struct slice message) {
    if (!take_char(&message, '"'))
        return false;
    struct slice method = take_while(&message, ascii_is_upper);
    struct slice target =
        take_char(&message, ' ') ? take_while(&message, ascii_is_visible) : empty_slice;
    if (method.size == 0 || target.size == 0 || !slice_take(&message, SLICE(" HTTP/")))
        return false;
    take_until(&message, '"');
    if (!starts_in_form(message, " 999"))
        return false;
    buffer_printf(out, "%.*s ", SLICE_ARGS(method));
    route_write(out, slice_first(target, LONGEST_OUTLINE));
    buffer_append(out, slice_first(message, strlen(" 999")));
    return true;
}
