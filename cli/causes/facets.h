/* Facets: the ways in which records are told apart. A field gives one for its common values, and
 * one for the ranges of its numbers. A record has a code of one byte in each, so a part of a cause
 * is a run of codes, and the records become a table that is quick to count. */
#pragma once

#include "cli/causes/census.h"

enum { CODE_ABSENT, CODE_RARE, FIRST_VALUE_CODE, CODES = 256, MOST_FACETS = 256 };

struct facet {
    const struct field_facts *field;
    size_t code_count;
    const double *cuts; /* if not NULL, code i + 2 starts at cuts[i], and code 1 is below those */
    double choices;     /* how many parts it could offer, rare ones included */
    uint64_t fewest;    /* of the records with a value, for that to be more than an id */
    bool is_outcome;
};

struct facets {
    struct facet each[MOST_FACETS];
    size_t count;
    bool are_too_many; /* so the rarest fields were left out */
};

/* The records of one block. */
struct coded {
    const struct instant *times; /* of the chosen ones */
    const uint8_t *rows;         /* for each: whether it is chosen, and its codes */
};

void facets_choose(struct facets *facets, const struct census *census, struct arena *arena);

/* Adds a block to `table` for each block of sightings. */
void facets_code(const struct facets *facets, struct hoard *sightings, struct pool *pool,
                 struct hoard *table);
struct coded coded_of(const struct facets *facets, const struct hoarded *block, struct slice bytes);

struct part {
    uint16_t facet;
    uint8_t low, high;
};

/* Appends the condition that holds for just the records that have one of those codes. */
void part_write(struct buffer *out, const struct facets *facets, struct part part);
