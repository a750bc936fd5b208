/* Most keys are short, and of sizes that a branch cannot predict. So they are taken as a fixed
 * number of words, with zeros past their end. */
#pragma once

#include "core/base/slice.h"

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
    uint64_t differences = a.size ^ b.size;
    b.size = a.size;
#pragma GCC unroll 4
    for (size_t i = 0; i < SHORT_KEY_WORDS; i++)
        differences |= short_key_word(a, i) ^ short_key_word(b, i);
    return differences == 0;
}
