#include "core/base/spine.h"

#include <stdlib.h>

#include "core/base/memory.h"

/* Doubling stops at a size that still leaves a large spine many chunks to share out. */
enum { FIRST_CHUNK = 4 << 10, LARGEST_CHUNK = 4 << 20 };

static void add_chunk(struct spine *spine, struct spine_chunk chunk) {
    spine->chunks =
        memory_reserve(spine->chunks, &spine->chunk_capacity, spine->chunk_count + 1, sizeof chunk);
    spine->chunks[spine->chunk_count++] = chunk;
    spine->items += chunk.items;
    spine->footprint += chunk.capacity + PADDING;
}

void spine_grow(struct spine *spine, size_t size) {
    size_t doubled = size_min(spine->footprint + FIRST_CHUNK, LARGEST_CHUNK);
    size_t allocated = size_max(doubled, size + PADDING);
    add_chunk(spine, (struct spine_chunk){.bytes = memory_pages(allocated),
                                          .capacity = allocated - PADDING});
}

void spine_adopt(struct spine *spine, struct spine *from) {
    for (size_t i = 0; i < from->chunk_count; i++)
        add_chunk(spine, from->chunks[i]);
    from->chunk_count = 0;
    spine_release(from);
}

void spine_release(struct spine *spine) {
    for (size_t i = 0; i < spine->chunk_count; i++)
        memory_release_pages(spine->chunks[i].bytes, spine->chunks[i].capacity + PADDING);
    free(spine->chunks);
    *spine = (struct spine){0};
}
