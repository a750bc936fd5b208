/* The scan kernels in plain C, eight bytes to a word. */
#include <endian.h>

#include "core/base/ascii.h"
#include "core/base/scan.h"

#define KERNELS scan_portable
#define KERNELS_NAME "portable"
#define TARGET

/* Which of 64 bytes, once `flipped` is xor-ed in, are below `limit` (1 to 128). */
static inline uint64_t compare(const char *bytes, uint8_t flipped, unsigned limit) {
    const uint64_t gather_top_bits = 0x0002040810204081;
    uint64_t mask = 0;
    for (size_t at = 0; at < 64; at += 8) {
        uint64_t word = le64toh(word_at(bytes + at)) ^ flipped * EACH_BYTE;
        uint64_t below = ascii_at_least(word, limit) ^ 0x80 * EACH_BYTE;
        mask |= (below * gather_top_bits >> 56) << at;
    }
    return mask;
}

static inline uint64_t equal_mask(const char *bytes, char byte) {
    return compare(bytes, (uint8_t)byte, 1);
}

static inline uint64_t below_mask(const char *bytes, unsigned limit) {
    return limit > 0x80 ? ~compare(bytes, UINT8_MAX, 256 - limit) : compare(bytes, 0, limit);
}

static inline uint64_t compared_mask(const char *bytes, const struct probe *probes, size_t count) {
    uint64_t mask = UINT64_MAX;
    for (size_t i = 0; i < count; i++)
        mask &= equal_mask(bytes + probes[i].offset, probes[i].byte);
    return mask;
}

static inline uint64_t bucket_mask(const char *bytes, const struct probe *probes, size_t count) {
    uint64_t mask = 0;
    for (size_t at = 0; at < 64; at++)
        mask |= (uint64_t)(probes_buckets_at(probes, count, bytes + at) != 0) << at;
    return mask;
}

#include "core/base/scan_kernels.h"
