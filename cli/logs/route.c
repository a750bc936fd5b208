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

ALWAYS_INLINE glance_test before_query(glance seen) {
    return ~glance_among(seen, "?#");
}

ALWAYS_INLINE glance_test in_segment(glance seen) {
    return ~glance_among(seen, "/");
}

ALWAYS_INLINE glance_test signs_of_id(glance seen) {
    return glance_between(seen, '0', '9') | glance_among(seen, "@");
}

/* Names have digits too, as v2, s3, oauth2 and i18n do, but few, and in one place. */
static bool is_id(struct slice segment) {
    enum { FEW_DIGITS = 2, SHORTEST_HASH = 16 };
    if (segment.size < SHORTEST_HASH &&
        glance_until(signs_of_id(glance_at(segment.bytes))) >= segment.size)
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
    if (!padded_has(segment, '.'))
        return empty_slice;
    const char *dot = memrchr(segment.bytes, '.', segment.size);
    struct slice ending = slice_between(dot, slice_end(segment));
    bool is_one = ending.size >= 3 && ending.size <= 6 && ascii_is_letter(ending.bytes[1]) &&
                  !slice_has(segment, '@') && !is_id(slice_after(ending, 1));
    return is_one ? ending : empty_slice;
}

void route_write(struct buffer *out, struct slice url) {
    url = take_run(&url, before_query);
    if (take_scheme(&url)) {
        take_run(&url, in_segment);
        if (url.size == 0)
            buffer_push(out, '/');
    }
    while (url.size > 0) {
        struct slice segment = take_run(&url, in_segment);
        struct slice extension = extension_of(segment);
        segment.size -= extension.size;
        if (is_id(segment))
            buffer_append(out, SLICE(WILDCARD));
        else
            buffer_append_padded(out, segment);
        buffer_append_padded(out, extension);
        if (take_char(&url, '/'))
            buffer_push(out, '/');
    }
}

struct slice url_query(struct slice url) {
    take_run(&url, before_query);
    const char *fragment = memchr(url.bytes, '#', url.size);
    return slice_after(fragment ? slice_between(url.bytes, fragment) : url, 1);
}

ALWAYS_INLINE glance_test in_target(glance seen) {
    return glance_between(seen, '!', '~');
}

/* It starts with "METHOD TARGET HTTP/1.1" STATUS. */
bool route_write_request(struct buffer *out, struct slice message) {
    if (!take_char(&message, '"'))
        return false;
    struct slice method = take_while(&message, ascii_is_upper);
    struct slice target = take_char(&message, ' ') ? take_run(&message, in_target) : empty_slice;
    if (method.size == 0 || target.size == 0 || !slice_take(&message, SLICE(" HTTP/")))
        return false;
    take_until(&message, '"');
    if (!starts_in_form(message, " 999"))
        return false;
    buffer_append_padded(out, method);
    buffer_push(out, ' ');
    route_write(out, slice_first(target, LONGEST_OUTLINE));
    buffer_append(out, slice_first(message, strlen(" 999")));
    return true;
}
