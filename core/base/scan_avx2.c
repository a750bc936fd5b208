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

#include "core/base/scan_kernels.h"
#endif
