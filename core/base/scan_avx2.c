/* The scan kernels for AVX2: two registers to a step. */
#include "core/base/scan.h"

#ifdef __x86_64__
#include <immintrin.h>

#define KERNELS scan_avx2
#define KERNELS_NAME "avx2"
#define TARGET __attribute__((target("avx2,bmi,bmi2,popcnt")))

/* Which of 64 bytes equal `byte` once `set` is or-ed in and they are raised to at least `floor`. */
TARGET static inline uint64_t compare(const char *bytes, char set, char floor, char byte) {
    uint64_t mask = 0;
    for (unsigned at = 0; at < 64; at += 32) {
        __m256i half = _mm256_loadu_si256((const __m256i_u *)(bytes + at));
        if (set)
            half = _mm256_or_si256(half, _mm256_set1_epi8(set));
        if (floor)
            half = _mm256_max_epu8(half, _mm256_set1_epi8(floor));
        __m256i equal = _mm256_cmpeq_epi8(half, _mm256_set1_epi8(byte));
        mask |= (uint64_t)(uint32_t)_mm256_movemask_epi8(equal) << at;
    }
    return mask;
}

TARGET static inline uint64_t equal_mask(const char *bytes, char byte) {
    return compare(bytes, 0, 0, byte);
}

TARGET static inline uint64_t folded_mask(const char *bytes, char byte) {
    return compare(bytes, 0x20, 0, byte);
}

TARGET static inline uint64_t below_mask(const char *bytes, unsigned limit) {
    return compare(bytes, 0, (char)(limit - 1), (char)(limit - 1));
}

TARGET static inline uint64_t bucket_mask(const char *bytes, const struct needles *needles) {
    const __m256i nibble = _mm256_set1_epi8(0xf);
    uint64_t empty = 0;
    for (unsigned at = 0; at < 64; at += 32) {
        __m256i buckets = _mm256_set1_epi8(-1);
#pragma GCC unroll 4
        for (size_t i = 0; i < BUCKET_BYTES; i++) {
            __m256i half = _mm256_loadu_si256((const __m256i_u *)(bytes + at + i));
            __m256i low =
                _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i_u *)needles->by_low[i]));
            __m256i high = _mm256_broadcastsi128_si256(
                _mm_loadu_si128((const __m128i_u *)needles->by_high[i]));
            buckets &= _mm256_shuffle_epi8(low, half & nibble) &
                       _mm256_shuffle_epi8(high, _mm256_srli_epi16(half, 4) & nibble);
        }
        empty |= (uint64_t)(uint32_t)_mm256_movemask_epi8(
                     _mm256_cmpeq_epi8(buckets, _mm256_setzero_si256()))
                 << at;
    }
    return ~empty;
}

#include "core/base/scan_kernels.h"
#endif
