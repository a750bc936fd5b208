/* Finds any of a great many literals, in one step for each byte of the text. For a few, needles.h
 * is faster. Once made, it is safe from any thread. */
#pragma once

#include "core/base/arena.h"

/* The words are not empty, and need not last. `caseless` is for ASCII letters. NULL if they are too
 * long for a table of a sensible size. */
const struct dictionary *dictionary_make(const struct slice *words, size_t count, bool caseless,
                                         struct arena *arena);

/* Whether the text holds a word. For a long text, it is quicker than a walk. */
bool dictionary_is_in(const struct dictionary *dictionary, struct slice text);

/* Set the text, and zero the rest. */
struct dictionary_walk {
    struct slice text;
    size_t at;
    uint32_t state;
};

/* Goes on until `at` is where some word ends. False if there is no more. */
bool dictionary_next(const struct dictionary *dictionary, struct dictionary_walk *walk);
