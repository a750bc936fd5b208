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
    uint64_t byte = (unsigned char)*(*from)++;
    uint64_t number = byte & 0x7f;
    for (unsigned shift = 7; byte >= 0x80; shift += 7) {
        byte = (unsigned char)*(*from)++;
        number |= (byte & 0x7f) << shift;
    }
    return number;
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

/* Reads bytes that came from outside and cannot be trusted. Past their end it gives zeros. */
struct unpacker {
    struct slice rest;
    bool broken;
};

static inline struct slice unpack_bytes(struct unpacker *from, uint64_t size) {
    struct slice bytes = slice_first(from->rest, size);
    from->broken |= bytes.size < size;
    from->rest = slice_after(from->rest, size);
    return bytes;
}

static inline uint64_t unpack_varint(struct unpacker *from) {
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && from->rest.size > 0; shift += 7) {
        unsigned char byte = (unsigned char)unpack_bytes(from, 1).bytes[0];
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    from->broken = true;
    return 0;
}

static inline struct slice unpack_sized(struct unpacker *from) {
    return unpack_bytes(from, unpack_varint(from));
}

static inline struct slice varint_get_sized(const char **from) {
    size_t size = varint_get(from);
    struct slice bytes = {*from, size};
    *from += size;
    return bytes;
}
