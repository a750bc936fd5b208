#include "core/stream/per_input.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/memory.h"

void per_input_grow(struct per_input *list, size_t count, size_t size) {
    list->items = memory_reserve(list->items, &list->capacity, count, size);
    memset(list->items + list->count * size, 0, (count - list->count) * size);
    list->count = count;
}

void per_input_release(struct per_input *list) {
    free(list->items);
}
