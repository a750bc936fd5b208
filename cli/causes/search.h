/* The search for causes in a coded table. It takes the strongest conjunction of parts, sets aside
 * the records which that covers, and looks again. */
#pragma once

#include "cli/causes/facets.h"

enum { MOST_PARTS = 3, MOST_CAUSES = 10 };

struct split {
    uint64_t rest, chosen;
};

struct cause {
    struct part parts[MOST_PARTS]; /* in the order of their facets */
    size_t part_count;
    double strength;      /* its evidence, less what so many parts need */
    struct split covered; /* of the records that earlier causes do not */
};

/* Returns how many it has found. Each covers at least `least` chosen records that are its own. */
size_t causes_find(const struct facets *facets, struct hoard *table, struct pool *pool,
                   uint64_t least, struct cause causes[MOST_CAUSES]);
