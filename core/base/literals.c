/* A dictionary finds where a text may end, and a table of the whole texts then says which does. So
 * the dictionary needs only their endings, which are as long as it has room for. */
#include "core/base/literals.h"

#include <stdlib.h>

#include "core/base/hash.h"
#include "core/base/hash_map.h"
#include "core/base/memory.h"
#include "core/base/scan.h"

enum { LONGEST_ENDING = 32 };

struct literals {
    struct needles *needles;
    const struct dictionary *endings;
    struct hash_map whole;
    size_t *sizes, size_count; /* that the texts have, the longest first */
};

static const struct dictionary *index_endings(const struct slice *texts, size_t count,
                                              struct arena *arena) {
    struct slice *endings = memory_allocate(count * sizeof *endings);
    const struct dictionary *dictionary = NULL;
    for (size_t size = LONGEST_ENDING; !dictionary; size--) {
        for (size_t i = 0; i < count; i++)
            endings[i] = slice_after(texts[i], texts[i].size - size_min(size, texts[i].size));
        dictionary = dictionary_make(endings, count, false, arena);
    }
    free(endings);
    return dictionary;
}

static void add_size(struct literals *literals, size_t size, struct arena *arena) {
    size_t at = 0;
    while (at < literals->size_count && literals->sizes[at] > size)
        at++;
    if (at < literals->size_count && literals->sizes[at] == size)
        return;
    ARENA_PUSH(arena, literals->sizes, literals->size_count, size);
    memmove(literals->sizes + at + 1, literals->sizes + at,
            (literals->size_count - 1 - at) * sizeof size);
    literals->sizes[at] = size;
}

static void release_table(void *table) {
    hash_map_release(table);
}

const struct literals *literals_make(const struct slice *texts, size_t count, struct arena *arena) {
    if (count == 0)
        return NULL;
    struct literals *literals = ARENA_NEW(arena, struct literals);
    literals->endings = index_endings(texts, count, arena);
    arena_defer(arena, release_table, &literals->whole);
    for (size_t i = 0; i < count; i++) {
        hash_map_intern(&literals->whole, texts[i], hash_bytes(texts[i]));
        add_size(literals, texts[i].size, arena);
    }
    if (count <= NEEDLES_MAX) {
        struct needles *needles = literals->needles = ARENA_NEW(arena, struct needles);
        for (; needles->count < count; needles->count++)
            needles->each[needles->count] = needle_of(texts[needles->count]);
        needles_prepare(needles);
    }
    return literals;
}

const struct needles *literals_needles(const struct literals *literals) {
    return literals->needles;
}

/* Without needles, it may err to yes. */
static bool may_be_in(const struct literals *literals, struct slice text) {
    return literals->needles ? scan.find(text, literals->needles) < text.size
                             : dictionary_is_in(literals->endings, text);
}

bool literals_are_in(const struct literals *literals, struct slice text) {
    return literals->needles
               ? may_be_in(literals, text)
               : literals_next(literals, &(struct dictionary_walk){text}, &(struct slice){0});
}

bool literals_next(const struct literals *literals, struct dictionary_walk *walk,
                   struct slice *found) {
    if (walk->at == 0 && !may_be_in(literals, walk->text))
        return false;
    while (dictionary_next(literals->endings, walk)) {
        for (size_t i = 0; i < literals->size_count; i++) {
            if (literals->sizes[i] > walk->at)
                continue;
            *found = slice_after(slice_first(walk->text, walk->at), walk->at - literals->sizes[i]);
            if (hash_map_find(&literals->whole, *found, hash_bytes(*found)))
                return true;
        }
    }
    return false;
}
