/* Tests of 16 bytes at a glance, for texts so short that a call to scan.h would take longer than
 * they do. These need only the vectors that every x86-64 and arm64 processor has, so they can be
 * inlined anywhere. The bytes must be padded. */
#pragma once

#include <endian.h>

#include "core/base/slice.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { GLANCE = 16 };

/* Operators work on each byte. Comparing gives a test: all ones where it holds. */
typedef unsigned char glance __attribute__((vector_size(GLANCE)));
typedef signed char glance_test __attribute__((vector_size(GLANCE)));

ALWAYS_INLINE glance glance_at(const void *bytes) {
    glance seen;
    memcpy(&seen, bytes, sizeof seen);
    return seen;
}

/* A bit for each byte, the first lowest. */
ALWAYS_INLINE uint32_t glance_bits(glance_test holds) {
#ifdef __SSE2__
    return (uint32_t)_mm_movemask_epi8((__m128i)holds);
#else
    const uint64_t own_bit = 0x8040201008040201;
    const uint64_t adder = 0x0101010101010101;
    uint64_t low = le64toh(word_at(&holds)) & own_bit;
    uint64_t high = le64toh(word_at((const char *)&holds + sizeof low)) & own_bit;
    return (uint32_t)(low * adder >> 56 | high * adder >> 56 << 8);
#endif
}

ALWAYS_INLINE glance_test glance_between(glance seen, unsigned char first, unsigned char last) {
    return (glance_test)(seen - first <= (unsigned char)(last - first));
}

/* For a literal set. */
ALWAYS_INLINE glance_test glance_among(glance seen, const char *set) {
    glance_test found = {0};
#pragma GCC unroll 16
    for (size_t i = 0; i < strlen(set); i++)
        found |= (glance_test)(seen == (unsigned char)set[i]);
    return found;
}

ALWAYS_INLINE glance_test glance_alphanumeric(glance seen) {
    return glance_between(seen | ('a' - 'A'), 'a', 'z') | glance_between(seen, '0', '9');
}

/* How many bytes come before the first for which it holds; GLANCE if there is none. */
ALWAYS_INLINE size_t glance_until(glance_test holds) {
    return (unsigned)__builtin_ctz(glance_bits(holds) | 1U << GLANCE);
}

/* How many of the bytes are digits, from the first on. */
ALWAYS_INLINE size_t glance_leading_digits(const char *bytes) {
    return glance_until(~glance_between(glance_at(bytes), '0', '9'));
}

/* The bits of the first `size` bytes of two glances. */
ALWAYS_INLINE uint32_t glance_first_bits(size_t size) {
    return (uint32_t)(((uint64_t)1 << size) - 1);
}

/* slice_has for a padded slice. */
ALWAYS_INLINE bool padded_has(struct slice text, char byte) {
    if (text.size > 2 * (size_t)GLANCE)
        return slice_has(text, byte);
    uint32_t first = glance_bits((glance_test)(glance_at(text.bytes) == (unsigned char)byte));
    uint32_t second =
        glance_bits((glance_test)(glance_at(text.bytes + GLANCE) == (unsigned char)byte));
    return (first | second << GLANCE) & glance_first_bits(text.size);
}
