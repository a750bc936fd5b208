#include "core/base/memory.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "core/base/slice.h"

enum { SMALLEST_MAPPING = 128 << 10 };

static void (*exhaustion_handler)(void);

void memory_on_exhaustion(void (*handler)(void)) {
    exhaustion_handler = handler;
}

void memory_exhausted(void) {
    if (exhaustion_handler)
        exhaustion_handler();
    abort();
}

void *memory_checked(void *allocated) {
    if (!allocated)
        memory_exhausted();
    return allocated;
}

void *memory_allocate(size_t size) {
    return memory_checked(malloc(size_max(size, 1)));
}

void *memory_zeroed(size_t count, size_t size) {
    return memory_checked(calloc(size_max(count, 1), size_max(size, 1)));
}

void *memory_resize(void *memory, size_t size) {
    return memory_checked(realloc(memory, size_max(size, 1)));
}

void *memory_aligned(size_t size) {
    return memory_checked(aligned_alloc(CACHE_LINE, (size / CACHE_LINE + 1) * CACHE_LINE));
}

void *memory_reserve(void *array, size_t *capacity, size_t needed, size_t element_size) {
    if (array && needed <= *capacity)
        return array;
    *capacity = size_max(size_max(needed, 8), *capacity + *capacity / 2);
    if (*capacity > SIZE_MAX / element_size)
        memory_exhausted();
    return memory_resize(array, *capacity * element_size);
}

void *memory_pages(size_t size) {
    if (size < SMALLEST_MAPPING)
        return memory_zeroed(1, size);
    /* A small page that is read first and written later faults twice, and interrupts every CPU. */
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | (size < HUGE_PAGE ? MAP_POPULATE : 0);
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (pages == MAP_FAILED)
        memory_exhausted();
    if (size >= HUGE_PAGE)
        madvise(pages, size, MADV_HUGEPAGE);
    return pages;
}

void memory_release_pages(void *pages, size_t size) {
    if (size < SMALLEST_MAPPING)
        free(pages);
    else
        munmap(pages, size);
}
