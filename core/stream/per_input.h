/* Something for each input, by its index. Each starts zeroed, and moves when a later input is first
 * asked for. A zeroed list is ready. One thread at a time. */
#pragma once

#include <stddef.h>

struct per_input {
    char *items;
    size_t count, capacity;
};

#define PER_INPUT(list, type, input) ((type *)per_input_at(list, input, sizeof(type)))

void per_input_grow(struct per_input *list, size_t count, size_t size);

static inline void *per_input_at(struct per_input *list, size_t input, size_t size) {
    if (input >= list->count)
        per_input_grow(list, input + 1, size);
    return list->items + input * size;
}

void per_input_release(struct per_input *list);
