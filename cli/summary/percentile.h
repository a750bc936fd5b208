/* The slot of a percentile. Its numbers are tallied under their digits, so that the result prints
 * as it came. Where few repeat, those that are spelled plainly go to a pile instead (group.h). */
#pragma once

#include "cli/summary/aggregates.h"

struct percentile {
    uint64_t count, passed;
    struct value value;
    struct pile *pile; /* or NULL; it is not packed */
};

/* Of the result, from one; zero if there is none. */
static inline uint64_t percentile_rank(const struct percentile *percentile, unsigned permille) {
    return (uint64_t)(((unsigned __int128)percentile->count * permille + 999) / 1000);
}

/* The members of its aggregator. */
void percentile_add(void *slot, const struct sample *sample, const struct aggregation *with);
void percentile_write_tally(struct buffer *key, const struct sample *sample, struct frame *frame);
void percentile_take_tally(void *slot, struct slice key, uint64_t count,
                           const struct aggregation *with);
struct value percentile_result(void *slot, const struct aggregation *with);

/* A word that stands for both the number and its digits, and is ordered as their tallies are. False
 * if there is none. */
bool percentile_word(const struct sample *sample, struct frame *frame, uint64_t *word);
void percentile_write_tally_of_word(struct buffer *key, uint64_t word);
