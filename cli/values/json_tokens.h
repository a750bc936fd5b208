/* Passing the scalars of JSON, and checking them on the way. Text must be padded. */
#pragma once

#include "core/base/ascii.h"
#include "core/base/glance.h"

/* These four return the end of what they pass, or NULL if JSON does not allow it. */
ALWAYS_INLINE const char *json_pass_digits(const char *at, const char *end) {
    const char *first = at;
    for (size_t count = GLANCE; count == GLANCE && at < end; at += count)
        count = glance_leading_digits(at);
    if (at >= end)
        return end > first ? end : NULL;
    return at > first ? at : NULL;
}

ALWAYS_INLINE const char *json_pass_number(const char *at, const char *end) {
    /* Most are whole and above zero. Where they end then waits for no other test. */
    size_t digits = glance_leading_digits(at);
    if (digits > 0 && *at != '0' && at + digits < end && ascii_is_one_of(at[digits], ",}"))
        return at + digits;
    at += *at == '-';
    at = *at == '0' ? at + 1 : json_pass_digits(at, end);
    if (at && at < end && *at == '.')
        at = json_pass_digits(at + 1, end);
    if (at && at < end && (*at == 'e' || *at == 'E'))
        at = json_pass_digits(at + 1 + (at[1] == '+' || at[1] == '-'), end);
    return at;
}

/* A scalar that is no string. It may read a few bytes past the end, and return a place there. */
ALWAYS_INLINE const char *json_pass_word(const char *at, const char *end) {
    if (*at <= '9')
        return json_pass_number(at, end);
    /* True and false take turns in a way that a branch cannot predict. */
    bool is_false = *at == 'f';
    bool fits = (memcmp(at, "true", 4) == 0) | (memcmp(at, "null", 4) == 0) |
                (is_false & (memcmp(at + 1, "alse", 4) == 0));
    return fits ? at + 4 + is_false : NULL;
}

ALWAYS_INLINE const char *json_pass_escape(const char *at, const char *end) {
    if (*at != '\\' || at + 1 == end)
        return NULL;
    if (at[1] != 'u')
        return ascii_is_one_of(at[1], "\"\\/bfnrt") ? at + 2 : NULL;
    glance seen = glance_at(at + 2);
    glance_test is_hex = glance_between(seen, '0', '9') | glance_between(seen | 0x20, 'a', 'f');
    return glance_until(~is_hex) >= 4 && end - at >= 6 ? at + 6 : NULL;
}

/* A bit for each quote, backslash and control byte. Flipping one bit puts the quote beside those.
 */
ALWAYS_INLINE uint32_t json_mark_bits(const char *at) {
    glance seen = glance_at(at);
    return glance_bits((glance_test)(((seen ^ 2) <= ' ') | (seen == '\\')));
}

const char *json_end_of_any_string(const char *at, const char *end);

/* The closing quote of the string whose inside starts at `at`, or NULL if JSON does not allow it.
 */
ALWAYS_INLINE const char *json_end_of_string(const char *at, const char *end) {
    uint32_t marks = json_mark_bits(at) | json_mark_bits(at + GLANCE) << GLANCE;
    const char *first = marks ? at + (unsigned)__builtin_ctz(marks) : end;
    return __builtin_expect(first < end && *first == '"', true) ? first
                                                                : json_end_of_any_string(at, end);
}

static inline bool json_allows_number(struct slice text) {
    return text.size > 0 && json_pass_number(text.bytes, slice_end(text)) == slice_end(text);
}
