/* Texts are ordered by their bytes. This notices where that is not what they mean. */
#pragma once

#include "cli/lang/frame.h"

enum meaning {
    MEANS_TIME,
    MEANS_DURATION,
    MEANS_SIZE,
    MEANS_VERSION,
    MEANS_LEVEL,
    MEANS_GROUPED_NUMBER,
    MEANINGS
};

/* A bit for each meaning that a whole text has. */
unsigned ordering_meanings(struct slice text, enum date_order order);

/* If one text is a time and the other a clock alone, compares the times of day on the user's clock.
 */
bool ordering_by_clock(struct frame *frame, struct slice a, struct slice b, int *order);

/* Reports trouble if the first of `meanings` that both texts have gives the comparison another
 * answer than their bytes did. */
void ordering_check(struct frame *frame, struct slice a, struct slice b, unsigned meanings,
                    unsigned outcomes, bool answer);

/* What the texts that one use has ordered have in common. It travels as a note's `repeats`. */
union order_evidence {
    struct {
        uint16_t meanings;
        bool has_any;
        uint32_t layout; /* of times that sort by their bytes; zero if they do not */
    };
    uint64_t bits;
};

union order_evidence ordering_combine(union order_evidence a, union order_evidence b);

/* The meaning that ordering by bytes has missed, or MEANINGS. */
enum meaning ordering_verdict(union order_evidence evidence);

void ordering_watch_text(struct frame *frame, const struct field_use *use, struct slice text);

/* For each value that `min`, `max` or `sorted by` orders. `use` may be NULL. */
static inline void ordering_watch(struct frame *frame, const struct field_use *use,
                                  struct value value) {
    if (value.kind == VALUE_TEXT && use && !frame->uses[use->index].settled)
        ordering_watch_text(frame, use, value_bytes(value));
}
