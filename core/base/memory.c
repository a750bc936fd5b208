#include "core/base/memory.h"

#include <stdint.h>
#include <stdlib.h>

#include "core/base/slice.h"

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
