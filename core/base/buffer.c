#include "core/base/buffer.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/base/memory.h"

static const char padding[PADDING];
const struct slice empty_slice = {padding, 0};

/* malloc puts a large block 16 bytes into a page, and some processors copy the pages of a file to
 * such a place at a quarter of their speed. So a large buffer is kept aligned. */
void buffer_grow(struct buffer *buffer, size_t more) {
    enum { LARGE = 32 << 10 };
    size_t kept = buffer->capacity;
    buffer->capacity = size_max(buffer->size + more + 64, kept + kept / 2);
    buffer->bytes = memory_resize(buffer->bytes, buffer->capacity + PADDING);
    if (buffer->capacity < LARGE || (uintptr_t)buffer->bytes % CACHE_LINE == 0)
        return;
    char *unaligned = buffer->bytes;
    buffer->bytes = memcpy(memory_aligned(buffer->capacity + PADDING), unaligned, kept);
    free(unaligned);
}

void buffer_release(struct buffer *buffer) {
    free(buffer->bytes);
    *buffer = (struct buffer){0};
}

void buffer_shrink(struct buffer *buffer) {
    if (buffer->capacity / 4 <= buffer->size + PADDING)
        return;
    buffer->capacity = buffer->size + 1;
    buffer->bytes = memory_resize(buffer->bytes, buffer->capacity + PADDING);
}

void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments) {
    char usual[256];
    va_list first;
    va_copy(first, arguments);
    int printed = vsnprintf(usual, sizeof usual, format, first);
    va_end(first);
    if (printed < 0)
        memory_exhausted();
    size_t size = (size_t)printed;
    char *to = buffer_reserve(buffer, size + 1);
    if (size < sizeof usual)
        memcpy(to, usual, size + 1);
    else
        vsnprintf(to, size + 1, format, arguments);
    buffer->size += size;
}

void buffer_printf(struct buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(buffer, format, arguments);
    va_end(arguments);
}

void buffer_repeat(struct buffer *buffer, struct slice bytes, size_t times) {
    if (bytes.size == 1) {
        memset(buffer_reserve(buffer, times), bytes.bytes[0], times);
        buffer->size += times;
        return;
    }
    for (size_t i = 0; i < times; i++)
        buffer_append(buffer, bytes);
}

void buffer_drop_front(struct buffer *buffer, size_t size) {
    if (size == 0)
        return;
    buffer->size -= size;
    memmove(buffer->bytes, buffer->bytes + size, buffer->size);
}
