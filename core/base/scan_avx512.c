/* The scan kernels for AVX-512: one register to a step. */
#include "core/base/scan.h"

#ifdef __x86_64__
#include <immintrin.h>

#define KERNELS scan_avx512
#define KERNELS_NAME "avx512"
#define TARGET __attribute__((target("avx512f,avx512bw,bmi,bmi2,popcnt")))

TARGET static inline uint64_t equal_mask(const char *bytes, char byte) {
    return _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(bytes), _mm512_set1_epi8(byte));
}

TARGET static inline uint64_t folded_mask(const char *bytes, char byte) {
    __m512i folded = _mm512_or_si512(_mm512_loadu_si512(bytes), _mm512_set1_epi8(0x20));
    return _mm512_cmpeq_epi8_mask(folded, _mm512_set1_epi8(byte));
}

TARGET static inline uint64_t below_mask(const char *bytes, unsigned limit) {
    return _mm512_cmplt_epu8_mask(_mm512_loadu_si512(bytes), _mm512_set1_epi8((char)limit));
}

#include "core/base/scan_kernels.h"
#endif
