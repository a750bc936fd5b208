/* A growable run of bytes, always padded. A zeroed buffer is empty and ready. Growth moves the
 * bytes, so slices of a buffer last until its next change. One thread at a time. */
#pragma once

#include <stdarg.h>

#include "core/base/glance.h"

struct buffer {
    char *bytes;
    size_t size;
    size_t capacity;
};

/* No bytes, but padded. */
extern const struct slice empty_slice;

void buffer_grow(struct buffer *buffer, size_t more);
void buffer_release(struct buffer *buffer);

/* Gives back the room that is not in use, if that is most of it. */
void buffer_shrink(struct buffer *buffer);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));
void buffer_repeat(struct buffer *buffer, struct slice bytes, size_t times);
void buffer_drop_front(struct buffer *buffer, size_t size);

/* Makes room for `more` bytes and returns where they go. The caller adds to `size`. */
static inline char *buffer_reserve(struct buffer *buffer, size_t more) {
    if (!buffer->bytes || more >= buffer->capacity - buffer->size)
        buffer_grow(buffer, more);
    return buffer->bytes + buffer->size;
}

static inline void buffer_write(struct buffer *buffer, const void *bytes, size_t size) {
    memcpy(buffer_reserve(buffer, size), bytes, size);
    buffer->size += size;
}

static inline void buffer_append(struct buffer *buffer, struct slice bytes) {
    buffer_write(buffer, bytes.bytes, bytes.size);
}

/* Makes the contents a copy of `bytes`, which are elsewhere. */
static inline void buffer_replace(struct buffer *buffer, struct slice bytes) {
    buffer->size = 0;
    buffer_append(buffer, bytes);
}

/* Copies a padded slice to padded memory. A short one takes one fixed-size move and no call.
 * What is copied of its padding may be where it goes. */
static inline void copy_padded(char *to, struct slice padded) {
    if (padded.size > 2 * (size_t)GLANCE) {
        memcpy(to, padded.bytes, padded.size);
        return;
    }
    glance first = glance_at(padded.bytes);
    glance second = glance_at(padded.bytes + GLANCE);
    memcpy(to, &first, GLANCE);
    memcpy(to + GLANCE, &second, GLANCE);
}

static inline void buffer_append_padded(struct buffer *buffer, struct slice padded) {
    copy_padded(buffer_reserve(buffer, padded.size), padded);
    buffer->size += padded.size;
}

static inline void buffer_push(struct buffer *buffer, char byte) {
    *buffer_reserve(buffer, 1) = byte;
    buffer->size++;
}

/* Appends `mark` and the byte's two hexadecimal digits. `ten` is 'a' or 'A'. */
static inline void buffer_escape(struct buffer *buffer, const char *mark, char byte, char ten) {
    buffer_append(buffer, slice_of(mark));
    for (int shift = 4; shift >= 0; shift -= 4) {
        int digit = (uint8_t)byte >> shift & 0xf;
        buffer_push(buffer, (char)(digit < 10 ? '0' + digit : ten + digit - 10));
    }
}

static inline void buffer_swap(struct buffer *a, struct buffer *b) {
    struct buffer held = *a;
    *a = *b;
    *b = held;
}

static inline struct slice buffer_slice(const struct buffer *buffer) {
    return buffer->bytes ? (struct slice){buffer->bytes, buffer->size} : empty_slice;
}

/* The contents with a NUL after them. */
static inline const char *buffer_string(struct buffer *buffer) {
    *buffer_reserve(buffer, 1) = '\0';
    return buffer->bytes;
}
