/* The scan kernels for AVX2: two registers to a step. */
#include "core/base/scan.h"

#ifdef __x86_64__
#include <immintrin.h>

#define KERNELS scan_avx2
#define KERNELS_NAME "avx2"
#define TARGET __attribute__((target("avx2,bmi,bmi2,popcnt")))

TARGET static inline __m256i load(const char *bytes) {
    return _mm256_loadu_si256((const __m256i_u *)bytes);
}

TARGET static inline uint64_t top_bits(__m256i half) {
    return (uint32_t)_mm256_movemask_epi8(half);
}

TARGET static inline uint64_t equal_mask(const char *bytes, char byte) {
    __m256i each = _mm256_set1_epi8(byte);
    return top_bits(_mm256_cmpeq_epi8(load(bytes), each)) |
           top_bits(_mm256_cmpeq_epi8(load(bytes + 32), each)) << 32;
}

/* Adding with saturation sets the top bit of each byte that reaches the limit. */
TARGET static inline uint64_t below_mask(const char *bytes, unsigned limit) {
    if (limit >= 0x80) {
        __m256i drop = _mm256_set1_epi8((char)(limit - 0x80));
        return ~(top_bits(_mm256_subs_epu8(load(bytes), drop)) |
                 top_bits(_mm256_subs_epu8(load(bytes + 32), drop)) << 32);
    }
    __m256i lift = _mm256_set1_epi8((char)(0x80 - limit));
    return ~(top_bits(_mm256_adds_epu8(load(bytes), lift)) |
             top_bits(_mm256_adds_epu8(load(bytes + 32), lift)) << 32);
}

/* The blanks differ in their low halves, so a byte is one if that half looks up the byte itself. */
#define HAS_BLANK_BITS
TARGET static inline uint64_t blank_bits(const char *bytes) {
    static const char blanks[32] = {
        [0] = ' ', [9] = '\t', [10] = '\n', [16] = ' ', [25] = '\t', [26] = '\n'};
    __m256i low = load(bytes);
    __m256i high = load(bytes + 32);
    return top_bits(_mm256_cmpeq_epi8(_mm256_shuffle_epi8(load(blanks), low), low)) |
           top_bits(_mm256_cmpeq_epi8(_mm256_shuffle_epi8(load(blanks), high), high)) << 32;
}

TARGET ALWAYS_INLINE uint64_t compared_mask(const char *bytes, const struct probe *probes,
                                            size_t count) {
    uint64_t mask = 0;
#pragma GCC unroll 2
    for (unsigned at = 0; at < 64; at += 32) {
        __m256i agree = _mm256_set1_epi8(-1);
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++)
            agree &= _mm256_cmpeq_epi8(load(bytes + at + probes[i].offset),
                                       _mm256_set1_epi8(probes[i].byte));
        mask |= top_bits(agree) << at;
    }
    return mask;
}

TARGET ALWAYS_INLINE uint64_t bucket_mask(const char *bytes, const struct probe *probes,
                                          size_t count) {
    const __m256i nibble = _mm256_set1_epi8(0xf);
    uint64_t empty = 0;
#pragma GCC unroll 2
    for (unsigned at = 0; at < 64; at += 32) {
        __m256i buckets = _mm256_set1_epi8(-1);
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++) {
            const struct probe *probe = &probes[i];
            __m256i half = load(bytes + at + probe->offset);
            __m256i low =
                _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i_u *)probe->by_low));
            __m256i high =
                _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i_u *)probe->by_high));
            buckets &= _mm256_shuffle_epi8(low, half & nibble) &
                       _mm256_shuffle_epi8(high, _mm256_srli_epi16(half, 4) & nibble);
        }
        empty |= top_bits(_mm256_cmpeq_epi8(buckets, _mm256_setzero_si256())) << at;
    }
    return ~empty;
}

#include "core/base/scan_kernels.h"
#endif
