/* Which lines of a log best explain its failure. The choice goes by the lines' clues alone, and its
 * memory by the budget and not by the log. */
#pragma once

#include "cli/builds/clue.h"
#include "core/store/hoard.h"

enum { KIND_CELLS = 1 << 18, BASELINE_BITS = 1 << 24 };

/* How often each kind of line comes, and whether the baseline has it. Starts zeroed, and any thread
 * may add to it. */
struct kinds_seen {
    atomic_uchar repeats[KIND_CELLS]; /* of those that have a weight, up to a limit */
    atomic_uchar in_baseline[BASELINE_BITS / 8];
    atomic_bool has_baseline;
};

void kinds_add(struct kinds_seen *kinds, const struct clue *clue);
void kinds_add_from_baseline(struct kinds_seen *kinds, uint32_t kind);

struct ranking_rules {
    size_t budget;
    bool counts_gaps; /* and the name of each input, if there are several */
};

struct choice {
    uint64_t *lines; /* ascending indexes among all */
    size_t count;
    bool has_failure, has_several_inputs;
};

/* Hoards the clues of the batch with that number, by way of the arena. From any thread. */
void ranking_add(struct hoard *hoard, uint64_t number, const struct clue *clues, size_t count,
                 bool has_baseline, struct arena *arena);

/* The result is in the arena. */
struct choice ranking_choose(struct hoard *clues, const struct kinds_seen *kinds,
                             struct ranking_rules rules, struct arena *arena);
