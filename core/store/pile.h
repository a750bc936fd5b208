/* A pile holds 64-bit words in no order, and finds those at given ranks without sorting the rest.
 *
 * One thread at a time adds. A copy of a pile stands for the words that it had then, and any thread
 * may read that while the pile grows. */
#pragma once

#include "core/base/arena.h"

struct pile_chunk {
    const struct pile_chunk *older; /* which is full */
    size_t capacity;
    uint64_t words[];
};

/* Set the arena, and zero the rest. */
struct pile {
    struct arena *arena;
    struct pile_chunk *newest;
    size_t room; /* in that */
    uint64_t lowest, highest;
};

void pile_grow(struct pile *pile);

static inline void pile_add(struct pile *pile, uint64_t word) {
    pile->lowest = pile->newest && pile->lowest < word ? pile->lowest : word;
    pile->highest = pile->highest > word ? pile->highest : word;
    if (pile->room == 0)
        pile_grow(pile);
    pile->newest->words[--pile->room] = word;
}

uint64_t pile_count(const struct pile *pile);

/* A walk passes all the words of some piles in rising order, counting ranks from zero. */
struct pile_walk {
    void *context;

    /* Whether any of the `count` ranks from `first` on matters. */
    bool (*wants)(void *context, uint64_t first, uint64_t count);

    /* Gets the next `count` words: all equal to `*word`, or unwanted if that is NULL. */
    void (*pass)(void *context, const uint64_t *word, uint64_t count);
};

/* It may need twice the memory of the piles, if most ranks are wanted. */
void pile_walk(const struct pile *piles, size_t count, const struct pile_walk *walk);
