/* ASCII character classes: like <ctype.h>, but inline, safe for any char and blind to locales. */
#pragma once

#include <endian.h>

#include "core/base/slice.h"

#define EACH_BYTE UINT64_C(0x0101010101010101)

static inline bool ascii_is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline bool ascii_is_upper(char c) {
    return c >= 'A' && c <= 'Z';
}

static inline bool ascii_is_lower(char c) {
    return c >= 'a' && c <= 'z';
}

/* The top bit of each of the word's bytes that reaches the limit, which is from 1 to 128. */
ALWAYS_INLINE uint64_t ascii_at_least(uint64_t word, unsigned limit) {
    return (((word & 0x7f * EACH_BYTE) + (0x80 - limit) * EACH_BYTE) | word) & 0x80 * EACH_BYTE;
}

/* How many of these eight bytes are digits, from the first on. */
ALWAYS_INLINE size_t ascii_leading_digits(const char *bytes) {
    uint64_t others = ascii_at_least(le64toh(word_at(bytes)) ^ '0' * EACH_BYTE, 10);
    return others ? (size_t)__builtin_ctzll(others) / 8 : 8;
}

static inline bool ascii_is_letter(char c) {
    return ascii_is_lower(c) || ascii_is_upper(c);
}

static inline bool ascii_is_word(char c) {
    return ascii_is_letter(c) || ascii_is_digit(c) || c == '_';
}

static inline bool ascii_is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline bool ascii_is_visible(char c) {
    return c > ' ' && c <= '~';
}

static inline bool ascii_is_control(char c) {
    return (unsigned char)c < ' ' || c == '\x7f';
}

/* A literal set becomes a few comparisons. */
ALWAYS_INLINE bool ascii_is_one_of(char c, const char *set) {
    if (!__builtin_constant_p(strlen(set)))
        return c != '\0' && strchr(set, c) != NULL;
    bool found = false;
#pragma GCC unroll 16
    for (size_t i = 0; i < strlen(set); i++)
        found |= c == set[i];
    return found;
}

static inline char ascii_lower(char c) {
    return (char)(ascii_is_upper(c) ? c + ('a' - 'A') : c);
}

static inline char ascii_upper(char c) {
    return (char)(ascii_is_lower(c) ? c - ('a' - 'A') : c);
}

/* The value of a hexadecimal digit, or -1. */
static inline int ascii_hex_value(char c) {
    if (ascii_is_digit(c))
        return c - '0';
    c = ascii_lower(c);
    return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

static inline bool ascii_equal_caseless(struct slice a, struct slice b) {
    if (a.size != b.size)
        return false;
    for (size_t i = 0; i < a.size; i++)
        if (ascii_lower(a.bytes[i]) != ascii_lower(b.bytes[i]))
            return false;
    return true;
}

static inline struct slice ascii_trim(struct slice text) {
    while (text.size > 0 && ascii_is_space(text.bytes[0]))
        text = slice_after(text, 1);
    while (text.size > 0 && ascii_is_space(text.bytes[text.size - 1]))
        text.size--;
    return text;
}

/* The 256 entries of a table, from a macro of a byte's value. */
#define FOR_EACH_BYTE(f) FOR_64(f, 0), FOR_64(f, 64), FOR_64(f, 128), FOR_64(f, 192)
#define FOR_64(f, c) FOR_16(f, c), FOR_16(f, (c) + 16), FOR_16(f, (c) + 32), FOR_16(f, (c) + 48)
#define FOR_16(f, c) FOR_4(f, c), FOR_4(f, (c) + 4), FOR_4(f, (c) + 8), FOR_4(f, (c) + 12)
#define FOR_4(f, c) f(c), f((c) + 1), f((c) + 2), f((c) + 3)
