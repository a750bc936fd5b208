/* A walk is a radix selection. It counts the words in buckets of equal width, copies out those
 * whose bucket holds a wanted rank, and treats each such bucket in the same way. */
#include "core/store/pile.h"

#include "core/base/buffer.h"

enum { FIRST_CHUNK = 4, LARGEST_CHUNK = 16 << 10, FEW_WORDS = 24, MOST_BUCKETS = 16 << 10 };

void pile_grow(struct pile *pile) {
    pile->room = pile->newest ? size_min(2 * pile->newest->capacity, LARGEST_CHUNK) : FIRST_CHUNK;
    struct pile_chunk *chunk =
        arena_allocate(pile->arena, sizeof *chunk + pile->room * sizeof *chunk->words);
    *chunk = (struct pile_chunk){pile->newest, pile->room};
    pile->newest = chunk;
}

uint64_t pile_count(const struct pile *pile) {
    uint64_t count = 0;
    for (const struct pile_chunk *chunk = pile->newest; chunk; chunk = chunk->older)
        count += chunk->capacity;
    return count - pile->room;
}

struct span {
    const uint64_t *begin, *end;
};

/* Words that are neighbours in the order, and so have the ranks from `first` on. */
struct stretch {
    const struct span *spans;
    size_t span_count;
    uint64_t first, count;
    uint64_t lowest, highest;
};

/* Points `word` at each of them in turn. */
#define FOR_EACH_WORD(stretch)                                                                     \
    for (size_t span = 0; span < (stretch).span_count; span++)                                     \
        for (const uint64_t *word = (stretch).spans[span].begin, *end = (stretch).spans[span].end; \
             word < end; word++)

static void walk_few(struct stretch stretch, const struct pile_walk *walk) {
    uint64_t sorted[FEW_WORDS];
    size_t count = 0;
    FOR_EACH_WORD (stretch) {
        size_t at = count++;
        for (; at > 0 && sorted[at - 1] > *word; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = *word;
    }
    for (size_t i = 0; i < count; i++)
        walk->pass(walk->context,
                   walk->wants(walk->context, stretch.first + i, 1) ? &sorted[i] : NULL, 1);
}

struct buckets {
    uint64_t lowest;
    unsigned shift;
    size_t count;
    uint64_t *sizes;
    uint64_t **ends; /* of the words copied so far; NULL for a bucket that is not wanted */
};

static struct buckets count_in_buckets(struct stretch stretch, struct arena *arena) {
    uint64_t lowest = stretch.lowest;
    uint64_t highest = stretch.highest;
    unsigned shift = 0;
    while ((highest - lowest) >> shift >= size_min(stretch.count / 4, MOST_BUCKETS))
        shift++;
    size_t count = ((highest - lowest) >> shift) + 1;
    uint64_t *sizes = arena_zeroed(arena, count * sizeof *sizes);
    FOR_EACH_WORD (stretch)
        sizes[(*word - lowest) >> shift]++;
    return (struct buckets){lowest, shift, count, sizes, ARENA_ARRAY(arena, uint64_t *, count)};
}

static void copy_wanted(struct stretch stretch, struct buckets buckets,
                        const struct pile_walk *walk, struct arena *arena) {
    for (uint64_t i = 0, rank = stretch.first; i < buckets.count; rank += buckets.sizes[i++]) {
        bool is_wanted = buckets.sizes[i] > 0 && walk->wants(walk->context, rank, buckets.sizes[i]);
        buckets.ends[i] = is_wanted ? ARENA_ARRAY(arena, uint64_t, buckets.sizes[i]) : NULL;
    }
    FOR_EACH_WORD (stretch) {
        uint64_t **to = &buckets.ends[(*word - buckets.lowest) >> buckets.shift];
        if (*to)
            *(*to)++ = *word;
    }
}

static void widen(struct stretch *stretch, uint64_t lowest, uint64_t highest) {
    stretch->lowest = lowest < stretch->lowest ? lowest : stretch->lowest;
    stretch->highest = highest > stretch->highest ? highest : stretch->highest;
}

static struct stretch stretch_of(const struct span *only, uint64_t first) {
    struct stretch stretch = {only, 1, first, (uint64_t)(only->end - only->begin), UINT64_MAX};
    FOR_EACH_WORD (stretch) {
        widen(&stretch, *word, *word);
    }
    return stretch;
}

static void walk_stretch(struct stretch stretch, const struct pile_walk *walk) {
    if (stretch.count <= FEW_WORDS) {
        walk_few(stretch, walk);
        return;
    }
    struct arena arena = {0};
    struct buckets buckets = count_in_buckets(stretch, &arena);
    if (buckets.shift > 0)
        copy_wanted(stretch, buckets, walk, &arena);
    for (uint64_t i = 0, rank = stretch.first; i < buckets.count; rank += buckets.sizes[i++]) {
        uint64_t size = buckets.sizes[i];
        if (size == 0)
            continue;
        if (buckets.shift == 0)
            walk->pass(walk->context, &(uint64_t){buckets.lowest + i}, size);
        else if (!buckets.ends[i])
            walk->pass(walk->context, NULL, size);
        else
            walk_stretch(stretch_of(&(struct span){buckets.ends[i] - size, buckets.ends[i]}, rank),
                         walk);
    }
    arena_release(&arena);
}

void pile_walk(const struct pile *piles, size_t count, const struct pile_walk *walk) {
    struct buffer spans = {0};
    struct stretch all = {.lowest = UINT64_MAX};
    for (const struct pile *pile = piles; pile < piles + count; pile++) {
        all.count += pile_count(pile);
        if (pile->newest)
            widen(&all, pile->lowest, pile->highest);
        for (const struct pile_chunk *chunk = pile->newest; chunk; chunk = chunk->older) {
            struct span span = {chunk->words + (chunk == pile->newest ? pile->room : 0),
                                chunk->words + chunk->capacity};
            buffer_write(&spans, &span, sizeof span);
        }
    }
    all.spans = (const void *)spans.bytes;
    all.span_count = spans.size / sizeof(struct span);
    walk_stretch(all, walk);
    buffer_release(&spans);
}
