#include "core/base/arena.h"

#include "core/base/buffer.h"
#include "core/base/memory.h"

enum { FIRST_CHUNK = 4 << 10, LARGEST_CHUNK = 4 << 20 };

struct arena_chunk {
    struct arena_chunk *older;
    size_t size; /* with this header and the padding */
};

struct arena_cleanup {
    struct arena_cleanup *older;
    void (*release)(void *);
    void *object;
};

enum { CHUNK_OVERHEAD = sizeof(struct arena_chunk) + PADDING };

static void start_chunk(struct arena *arena, struct arena_chunk *chunk) {
    chunk->older = arena->chunks;
    arena->chunks = chunk;
    arena->footprint += chunk->size;
    arena->next = (char *)(chunk + 1);
    arena->room = chunk->size - CHUNK_OVERHEAD;
}

void arena_grow(struct arena *arena, size_t size) {
    size_t doubled = arena->chunks ? size_min(2 * arena->chunks->size, LARGEST_CHUNK) : FIRST_CHUNK;
    size_t chunk_size = size_max(doubled, size + CHUNK_OVERHEAD);
    struct arena_chunk *chunk = memory_pages(chunk_size);
    chunk->size = chunk_size;
    start_chunk(arena, chunk);
}

void *arena_zeroed(struct arena *arena, size_t size) {
    return memset(arena_allocate(arena, size), 0, size);
}

char *arena_string(struct arena *arena, struct slice bytes) {
    char *string = memcpy(arena_allocate(arena, bytes.size + 1), bytes.bytes, bytes.size);
    string[bytes.size] = '\0';
    return string;
}

char *arena_vprintf(struct arena *arena, const char *format, va_list arguments) {
    struct buffer text = {0};
    buffer_vprintf(&text, format, arguments);
    char *string = arena_string(arena, buffer_slice(&text));
    buffer_release(&text);
    return string;
}

char *arena_printf(struct arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *string = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return string;
}

void *arena_extend(struct arena *arena, void *array, size_t count, size_t element_size) {
    enum { FIRST_CAPACITY = 4 };
    if (count == 0)
        return arena_allocate(arena, FIRST_CAPACITY * element_size);
    bool full = count >= FIRST_CAPACITY && (count & (count - 1)) == 0;
    if (!full)
        return array;
    return memcpy(arena_allocate(arena, 2 * count * element_size), array, count * element_size);
}

void arena_defer(struct arena *arena, void (*release)(void *), void *object) {
    struct arena_cleanup *cleanup = ARENA_NEW(arena, struct arena_cleanup);
    *cleanup = (struct arena_cleanup){arena->cleanups, release, object};
    arena->cleanups = cleanup;
}

static void release_adopted(void *arena) {
    arena_release(arena);
}

void arena_adopt(struct arena *arena, struct arena *other) {
    arena_defer(arena, release_adopted, other);
}

static void release_all_but(struct arena *arena, const struct arena_chunk *kept) {
    for (struct arena_cleanup *cleanup = arena->cleanups; cleanup; cleanup = cleanup->older)
        cleanup->release(cleanup->object);
    while (arena->chunks) {
        struct arena_chunk *chunk = arena->chunks;
        arena->chunks = chunk->older;
        if (chunk != kept)
            memory_release_pages(chunk, chunk->size);
    }
    *arena = (struct arena){0};
}

void arena_reset(struct arena *arena) {
    struct arena_chunk *newest = arena->chunks;
    struct arena_chunk *kept = newest && newest->size <= LARGEST_CHUNK ? newest : NULL;
    release_all_but(arena, kept);
    if (kept)
        start_chunk(arena, kept);
}

void arena_release(struct arena *arena) {
    release_all_but(arena, NULL);
}
