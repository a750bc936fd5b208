/* Memory that is handed out piece by piece and taken back all at once. Pieces are padded, aligned
 * to eight bytes and never move. A zeroed arena is ready. One thread at a time. */
#pragma once

#include <stdarg.h>

#include "core/base/slice.h"

struct arena {
    char *next;
    size_t room;
    size_t footprint; /* the bytes held from the system */
    struct arena_chunk *chunks;
    struct arena_cleanup *cleanups;
};

#define ARENA_NEW(arena, type) ((type *)arena_zeroed(arena, sizeof(type)))
#define ARENA_ARRAY(arena, type, count) ((type *)arena_allocate(arena, (count) * sizeof(type)))

void arena_grow(struct arena *arena, size_t size);

static inline void *arena_allocate(struct arena *arena, size_t size) {
    size = (size + 7) & ~(size_t)7;
    if (size >= arena->room)
        arena_grow(arena, size);
    char *piece = arena->next;
    arena->next += size;
    arena->room -= size;
    return piece;
}

static inline struct slice arena_copy(struct arena *arena, struct slice bytes) {
    return (struct slice){memcpy(arena_allocate(arena, bytes.size), bytes.bytes, bytes.size),
                          bytes.size};
}

void *arena_zeroed(struct arena *arena, size_t size);
char *arena_string(struct arena *arena, struct slice bytes);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);
char *arena_vprintf(struct arena *arena, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

/* Returns `array`, moved if need be, with room for one element after its `count`. The array must
 * have grown by these calls alone, from NULL. */
void *arena_extend(struct arena *arena, void *array, size_t count, size_t element_size);

#define ARENA_PUSH(arena, array, count, element)                                \
    ((array) = arena_extend(arena, array, count, sizeof(__typeof__(*(array)))), \
     (array)[(count)++] = (element))

/* Has `release(object)` called when the pieces are taken back, latest first. */
void arena_defer(struct arena *arena, void (*release)(void *), void *object);

/* Has `other` released then. It must not move meanwhile. */
void arena_adopt(struct arena *arena, struct arena *other);

/* Takes back the pieces since `earlier` was copied from it, unless it has had to grow meanwhile. */
static inline void arena_rewind(struct arena *arena, const struct arena *earlier) {
    if (arena->chunks == earlier->chunks && arena->cleanups == earlier->cleanups)
        *arena = *earlier;
}

/* Takes back every piece, and keeps some memory for the next ones. */
void arena_reset(struct arena *arena);
void arena_release(struct arena *arena);
