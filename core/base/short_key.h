/* Most keys are short, and of sizes that a branch cannot predict. So they are taken as a fixed
 * number of words, with zeros past their end. */
#pragma once

#include "core/base/glance.h"

enum { SHORT_KEY_WORDS = 4, SHORT_KEY_SIZE = 8 * SHORT_KEY_WORDS };

/* The key is padded, and has at most SHORT_KEY_SIZE bytes. */
ALWAYS_INLINE uint64_t short_key_word(struct slice key, size_t index) {
    static const uint64_t masks[2 * SHORT_KEY_WORDS] = {UINT64_MAX, UINT64_MAX, UINT64_MAX,
                                                        UINT64_MAX};
    return word_at(key.bytes + 8 * index) &
           word_at((const char *)masks + SHORT_KEY_SIZE - key.size + 8 * index);
}

/* slice_equal for padded slices. */
ALWAYS_INLINE bool keys_equal(struct slice a, struct slice b) {
    if (a.size > SHORT_KEY_SIZE)
        return a.size == b.size && memcmp(a.bytes, b.bytes, a.size) == 0;
    uint32_t first = glance_bits((glance_test)(glance_at(a.bytes) == glance_at(b.bytes)));
    uint32_t second =
        glance_bits((glance_test)(glance_at(a.bytes + GLANCE) == glance_at(b.bytes + GLANCE)));
    return !((a.size ^ b.size) | (~(first | second << GLANCE) & glance_first_bits(a.size)));
}

/* A quick hash of a padded key's first and last eight bytes. Use its high bits, and only where
 * collisions cost little: keys that differ just in the middle all have the same. */
ALWAYS_INLINE uint64_t key_rough_hash(struct slice key, uint64_t seed) {
    const uint64_t odd = 0x9e3779b97f4a7c15;
    uint64_t start = short_key_word(slice_first(key, sizeof start), 0);
    uint64_t end = word_at(key.bytes + size_max(key.size, sizeof end) - sizeof end);
    return ((start + seed) * odd + (key.size > sizeof end ? end : 0)) * odd;
}
