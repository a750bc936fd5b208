/* A fixed set of texts to look for, all in one pass. Once made, it is safe from any thread. What it
 * searches must be padded. */
#pragma once

#include "core/base/dictionary.h"
#include "core/base/needles.h"

/* It lives in the arena, and borrows the padded texts, of which none is empty. NULL if there are
 * none. */
const struct literals *literals_make(const struct slice *texts, size_t count, struct arena *arena);

/* The same texts as needles, or NULL if they are too many for that. */
const struct needles *literals_needles(const struct literals *literals);

bool literals_are_in(const struct literals *literals, struct slice text);

/* Finds the longest that ends at each place in turn. Together these cover every occurrence. */
bool literals_next(const struct literals *literals, struct dictionary_walk *walk,
                   struct slice *found);
