/* The aggregates of `stats`. Each keeps a slot in its group's state. A slot starts zeroed, and what
 * it packs is part of the format of partial states. */
#pragma once

#include "cli/lang/frame.h"
#include "core/ops/group.h"

/* One record's value of an argument, read once for all the aggregates that take it. */
struct sample {
    struct value value;
    bool is_number;
    struct number number;
};

struct aggregation {
    struct frame *frame;
    struct arena *heap; /* lasts as long as the slot */
    uint64_t sequence;  /* of the record being added */
    bool whole;         /* see `pack` in struct grouping */
    unsigned permille;  /* of a percentile */
};

enum aggregate_input { TAKES_CONDITION, TAKES_NUMBER, TAKES_VALUE };

struct aggregator {
    const char *name;
    const char *usage, *summary;
    enum aggregate_input input;
    uint32_t size;

    /* Missing values are never added, nor to TAKES_NUMBER anything but numbers. */
    void (*add)(void *slot, const struct sample *sample, const struct aggregation *with);
    void (*pack)(void *slot, struct buffer *out, const struct aggregation *with);
    void (*merge)(void *slot, struct unpacker *packed, const struct aggregation *with);
    struct value (*result)(void *slot, const struct aggregation *with);

    /* These two are for an aggregate that needs every distinct value. Each sample is counted under
     * a key, and before `result` the counts come back in the order of the keys. */
    void (*write_tally)(struct buffer *key, const struct sample *sample, struct frame *frame);
    void (*take_tally)(void *slot, struct slice key, uint64_t count,
                       const struct aggregation *with);

    bool orders;         /* its values */
    bool piles;          /* its numbers can go to a pile, as a percentile's do */
    bool goes_backwards; /* through a batch, since later values tend to replace earlier ones */

    /* If not NULL, a quicker `add` for many samples, to the slot at `offset` in each state. */
    void (*add_each)(struct dealt_states dealt, size_t offset, const struct sample *samples);
};

/* Ends in one with no name. */
extern const struct aggregator aggregators[];

/* NULL if there is none. p1 to p99, p999 and median are one aggregator, told apart by `*permille`.
 */
const struct aggregator *aggregator_find(struct slice name, unsigned *permille);
