/* A file's size does not show that it was emptied: it may have grown again since, and a writer that
 * does not append gives it its old size back at once, as a hole. Only its contents do. An excerpt
 * is a few bytes that were seen at some offset. Plain data. */
#pragma once

#include "core/base/slice.h"

enum { EXCERPT_SIZE = 256 };

struct excerpt {
    uint64_t offset;
    size_t size;
    char bytes[EXCERPT_SIZE];
};

/* Of what the file has from `offset` to at most `end`. */
struct excerpt excerpt_take(int descriptor, uint64_t offset, uint64_t end);

/* Makes it an excerpt of the end of `fresh`, which was read at `offset`. */
void excerpt_advance(struct excerpt *excerpt, uint64_t offset, struct slice fresh);

bool excerpt_holds(const struct excerpt *excerpt, int descriptor);

/* The offset after the hole at `offset`, if there is one; see SHORTEST_HOLE. Moves the descriptor's
 * own offset. */
uint64_t hole_end(int descriptor, uint64_t offset);
