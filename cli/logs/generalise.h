/* From outlines to patterns: a word varies too if outlines that are otherwise alike differ in it.
 */
#pragma once

#include "core/base/arena.h"

/* Replaces each of these different outlines, which have equally many words, by its pattern, in the
 * arena. The result does not depend on their order, and takes time in proportion to their size. */
void outlines_generalise(struct slice *outlines, size_t count, struct arena *arena);
