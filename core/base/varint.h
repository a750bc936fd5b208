/* Unsigned integers in as few bytes as they need: seven bits a byte, lowest first. */
#pragma once

#include "core/base/buffer.h"

enum { VARINT_MAX_SIZE = 10 };

/* Returns the end of what it wrote. */
static inline char *varint_put(char *to, uint64_t number) {
    for (; number >= 0x80; number >>= 7)
        *to++ = (char)(number | 0x80);
    *to++ = (char)number;
    return to;
}

/* Reads what varint_put wrote, and moves `*from` past it. */
static inline uint64_t varint_get(const char **from) {
    uint64_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
        unsigned char byte = (unsigned char)*(*from)++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
}

static inline void varint_append(struct buffer *buffer, uint64_t number) {
    char *end = varint_put(buffer_reserve(buffer, VARINT_MAX_SIZE), number);
    buffer->size = (size_t)(end - buffer->bytes);
}

/* A slice behind its size. */
static inline void varint_append_sized(struct buffer *buffer, struct slice bytes) {
    varint_append(buffer, bytes.size);
    buffer_append(buffer, bytes);
}

static inline struct slice varint_get_sized(const char **from) {
    size_t size = varint_get(from);
    struct slice bytes = {*from, size};
    *from += size;
    return bytes;
}
