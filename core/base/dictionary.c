/* The automaton of Aho and Corasick, as a full table. A state is the longest end of the text so far
 * that starts a word, and is named by where its row begins. Bytes that no word has share a column.
 * A cell has FOUND added if a word ends in its state. */
#include "core/base/dictionary.h"

#include "core/base/ascii.h"

enum { START = 0, FOUND = 1 << 30, MOST_CELLS = 16 << 20 };

struct dictionary {
    uint16_t column_of[UINT8_MAX + 1];
    uint32_t columns;
    uint32_t rows;
    size_t longest; /* of the words */
    uint32_t *next;
};

static void add_columns(struct dictionary *dictionary, struct slice word, bool caseless) {
    for (size_t i = 0; i < word.size; i++) {
        char byte = word.bytes[i];
        if (dictionary->column_of[(uint8_t)byte])
            continue;
        uint16_t column = (uint16_t)dictionary->columns++;
        dictionary->column_of[(uint8_t)(caseless ? ascii_lower(byte) : byte)] = column;
        dictionary->column_of[(uint8_t)(caseless ? ascii_upper(byte) : byte)] = column;
    }
}

static void add_word(struct dictionary *dictionary, struct slice word) {
    uint32_t state = START;
    for (size_t i = 0; i < word.size; i++) {
        uint32_t *cell = &dictionary->next[state + dictionary->column_of[(uint8_t)word.bytes[i]]];
        if (*cell == START)
            *cell = dictionary->rows++ * dictionary->columns;
        if (i + 1 == word.size)
            *cell |= FOUND;
        state = *cell % FOUND;
    }
}

/* Where a state has no way on, it takes that of its fallback: the state of its text without the
 * first byte. Going breadth first, that row is always complete already. */
static void fill_gaps(struct dictionary *dictionary, struct arena *arena) {
    struct visit {
        uint32_t state, fallback;
    } *queue = ARENA_ARRAY(arena, struct visit, dictionary->rows);
    size_t count = 0;
    queue[count++] = (struct visit){START, START};
    for (const struct visit *visit = queue; visit < queue + count; visit++) {
        for (uint32_t column = 0; column < dictionary->columns; column++) {
            uint32_t *cell = &dictionary->next[visit->state + column];
            uint32_t fallback =
                visit->state == START ? START : dictionary->next[visit->fallback + column];
            if (*cell != START)
                queue[count++] = (struct visit){*cell % FOUND, fallback % FOUND};
            *cell |= *cell == START ? fallback : fallback & FOUND;
        }
    }
}

/* No more states have a depth than there are words, or texts of that size. */
static size_t most_rows(const struct dictionary *dictionary, size_t count, size_t bytes) {
    size_t rows = 0;
    for (size_t depth = 0, width = 1; depth < dictionary->longest && rows < bytes; depth++)
        rows += width = size_min(width * dictionary->columns, count);
    return 1 + size_min(rows, bytes);
}

const struct dictionary *dictionary_make(const struct slice *words, size_t count, bool caseless,
                                         struct arena *arena) {
    struct dictionary *dictionary = ARENA_NEW(arena, struct dictionary);
    dictionary->rows = dictionary->columns = 1;
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        add_columns(dictionary, words[i], caseless);
        bytes += words[i].size;
        dictionary->longest = size_max(dictionary->longest, words[i].size);
    }
    size_t cells = most_rows(dictionary, count, bytes) * dictionary->columns;
    if (cells > MOST_CELLS)
        return NULL;
    dictionary->next = arena_zeroed(arena, cells * sizeof(uint32_t));
    for (size_t i = 0; i < count; i++)
        add_word(dictionary, words[i]);
    fill_gaps(dictionary, arena);
    return dictionary;
}

ALWAYS_INLINE uint32_t state_after(const struct dictionary *dictionary, uint32_t state, char byte) {
    return dictionary->next[state + dictionary->column_of[(uint8_t)byte]];
}

/* Each step waits for the one before. So several walks go abreast, through parts of the text that
 * overlap by enough for any word to lie within one. */
bool dictionary_is_in(const struct dictionary *dictionary, struct slice text) {
    enum { WALKS = 4 };
    size_t apart = (text.size - size_min(text.size, dictionary->longest - 1)) / WALKS;
    size_t steps = text.size - (WALKS - 1) * apart;
    if (2 * steps > text.size)
        return dictionary_next(dictionary, &(struct dictionary_walk){text});
    uint32_t states[WALKS] = {START};
    uint32_t any = START;
    for (size_t at = 0; at < steps && any < FOUND; at++) {
#pragma GCC unroll 8
        for (size_t i = 0; i < WALKS; i++)
            any |= states[i] = state_after(dictionary, states[i], text.bytes[i * apart + at]);
    }
    return any >= FOUND;
}

bool dictionary_next(const struct dictionary *dictionary, struct dictionary_walk *walk) {
    uint32_t state = walk->state % FOUND;
    size_t at = walk->at;
    while (at < walk->text.size && state < FOUND)
        state = state_after(dictionary, state, walk->text.bytes[at++]);
    walk->at = at;
    walk->state = state;
    return state >= FOUND;
}
