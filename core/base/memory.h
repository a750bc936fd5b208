/* Allocation that cannot fail: when the system has no more, the program's handler takes over.
 * Everything here is safe from any thread once the handler is set. */
#pragma once

#include <stddef.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

/* `handler` must not return. Without one, exhaustion aborts. */
void memory_on_exhaustion(void (*handler)(void));
_Noreturn void memory_exhausted(void);

/* Passes on what another library allocated, unless that is NULL. */
void *memory_checked(void *allocated);

/* Release these with free(). */
void *memory_allocate(size_t size);
void *memory_zeroed(size_t count, size_t size);
void *memory_resize(void *memory, size_t size);
void *memory_aligned(size_t size); /* to a cache line */

/* Returns `array`, moved if need be, with room for `needed` elements. */
void *memory_reserve(void *array, size_t *capacity, size_t needed, size_t element_size);

/* Zeroed memory for large state. It sits on huge pages where that pays, and soon goes back to the
 * system on release, which needs the same size. */
void *memory_pages(size_t size);
void memory_release_pages(void *pages, size_t size);
