/* The spined buffer: items of any size, appended to chunks that double and never move. An item
 * lies within one chunk, is padded, and must tell its own size to whoever walks the chunk.
 * A zeroed spine is ready. One thread appends; when it has finished, any number may read. */
#pragma once

#include "core/base/slice.h"

struct spine_chunk {
    char *bytes;
    size_t size;
    size_t capacity;
    size_t items;
};

struct spine {
    struct spine_chunk *chunks;
    size_t chunk_count;
    size_t chunk_capacity;
    size_t items;
    size_t footprint; /* the bytes held from the system */
};

void spine_grow(struct spine *spine, size_t size);

/* Where the next item goes, given that it takes at most `size` bytes. */
static inline char *spine_reserve(struct spine *spine, size_t size) {
    size_t count = spine->chunk_count;
    if (count == 0 || size > spine->chunks[count - 1].capacity - spine->chunks[count - 1].size)
        spine_grow(spine, size);
    struct spine_chunk *last = &spine->chunks[spine->chunk_count - 1];
    return last->bytes + last->size;
}

/* Completes the reserved item, which ends at `end`. */
static inline void spine_commit(struct spine *spine, const char *end) {
    struct spine_chunk *last = &spine->chunks[spine->chunk_count - 1];
    last->size = (size_t)(end - last->bytes);
    last->items++;
    spine->items++;
}

/* Moves the chunks of `from` to the end of `spine`, and leaves `from` empty. */
void spine_adopt(struct spine *spine, struct spine *from);
void spine_release(struct spine *spine);
