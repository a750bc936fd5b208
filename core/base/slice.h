/* A borrowed run of bytes. A slice owns nothing and is not NUL-terminated. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct slice {
    const char *bytes; /* never NULL, so that it can always go to memcpy */
    size_t size;
};

/* Vector scans read whole registers, so buffers, arenas and spines keep this many readable bytes
 * after whatever they hand out. A slice of such memory is called padded. */
enum { PADDING = 128 };

#define SLICE(literal) ((struct slice){"" literal, sizeof(literal) - 1})
#define SLICE_ARGS(slice) (int)(slice).size, (slice).bytes /* for "%.*s" */
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))
#define ALWAYS_INLINE static inline __attribute__((always_inline)) /* for the innermost loops */

static inline size_t size_min(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t size_max(size_t a, size_t b) {
    return a > b ? a : b;
}

/* Eight bytes that need not be aligned, in the processor's order. */
ALWAYS_INLINE uint64_t word_at(const void *bytes) {
    uint64_t word = 0;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static inline struct slice slice_of(const char *string) {
    return (struct slice){string, strlen(string)};
}

static inline struct slice slice_between(const char *begin, const char *end) {
    return (struct slice){begin, (size_t)(end - begin)};
}

static inline const char *slice_end(struct slice slice) {
    return slice.bytes + slice.size;
}

static inline struct slice slice_first(struct slice slice, size_t size) {
    return (struct slice){slice.bytes, size_min(size, slice.size)};
}

static inline struct slice slice_after(struct slice slice, size_t skipped) {
    skipped = size_min(skipped, slice.size);
    return (struct slice){slice.bytes + skipped, slice.size - skipped};
}

static inline bool slice_is_within(struct slice part, struct slice whole) {
    uintptr_t offset = (uintptr_t)part.bytes - (uintptr_t)whole.bytes;
    return offset <= whole.size && part.size <= whole.size - offset;
}

/* Compares the first and last `part` bytes, which is all of them up to twice that size. */
ALWAYS_INLINE bool slice_ends_agree(struct slice a, struct slice b, size_t part) {
    return memcmp(a.bytes, b.bytes, part) == 0 &&
           memcmp(slice_end(a) - part, slice_end(b) - part, part) == 0;
}

/* Most keys and names are short, and then this makes no call. */
ALWAYS_INLINE bool slice_equal(struct slice a, struct slice b) {
    if (a.size != b.size)
        return false;
    if (a.size > 32)
        return memcmp(a.bytes, b.bytes, b.size) == 0;
    if (a.size > 16)
        return slice_ends_agree(a, b, 16);
    if (a.size >= 4)
        return a.size >= 8 ? slice_ends_agree(a, b, 8) : slice_ends_agree(a, b, 4);
    return a.size >= 2 ? slice_ends_agree(a, b, 2) : a.size == 0 || a.bytes[0] == b.bytes[0];
}

/* Orders by unsigned bytes, a prefix first. */
static inline int slice_compare(struct slice a, struct slice b) {
    int order = memcmp(a.bytes, b.bytes, size_min(a.size, b.size));
    return order != 0 ? order : (a.size > b.size) - (a.size < b.size);
}

ALWAYS_INLINE bool slice_starts(struct slice slice, struct slice prefix) {
    return slice_equal(slice_first(slice, prefix.size), prefix);
}

ALWAYS_INLINE bool slice_ends(struct slice slice, struct slice suffix) {
    return slice.size >= suffix.size &&
           slice_equal(slice_after(slice, slice.size - suffix.size), suffix);
}

static inline bool slice_has(struct slice slice, char byte) {
    return memchr(slice.bytes, byte, slice.size) != NULL;
}

/* How many times `byte` stands at the front. */
static inline size_t slice_span_of(struct slice slice, char byte) {
    size_t count = 0;
    while (count < slice.size && slice.bytes[count] == byte)
        count++;
    return count;
}

/* Removes `prefix` from the front if it is there. */
ALWAYS_INLINE bool slice_take(struct slice *slice, struct slice prefix) {
    bool found = slice_starts(*slice, prefix);
    if (found)
        *slice = slice_after(*slice, prefix.size);
    return found;
}
