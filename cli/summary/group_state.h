/* What the core's group stage calls: folding records into states, and making rows of them. */
#pragma once

#include "cli/plan/builder.h"
#include "cli/summary/aggregates.h"

/* A batch's keys, if records share them. Record i has each[which[i]]. */
struct few_keys {
    struct slice *each;
    uint32_t *which;
    size_t count;
};

struct argument {
    const struct expr *expr;
    struct slice written;
    const struct expr *where; /* records that fail it have no value; or NULL */
    bool is_condition;
    bool must_be_number, may_be_number;
    const struct field_use *order_use;
};

struct aggregate {
    const struct aggregator *aggregator; /* NULL for the number of records */
    size_t argument;
    unsigned permille;
    bool is_share;    /* the number of records, as a percentage of all */
    bool is_previous; /* for `running`: the result comes before the record is added */
    size_t offset;    /* of its slot */
    size_t tallier;   /* the first aggregate that needs the same tallies */
};

struct group_code {
    struct code code;
    struct expr **keys;
    size_t key_count;
    struct argument *arguments;
    size_t argument_count;
    struct aggregate *aggregates;
    size_t aggregate_count;
    bool commonest_first;
    size_t outer_keys; /* that come before that in the order */
    uint64_t *total;   /* of the records in all groups, if a share needs that */

    /* For a stage that groups twice: appends the first key of the record in hand to frame->keys.
     * It is given the record's value of `subject`. The `outer_keys` follow that key, and any other
     * `keys` are texts. */
    void (*write_key)(struct frame *frame, struct value subject);
    const struct expr *subject;

    /* If not NULL, it is called first, with room for a key for each record. True if it has found
     * the whole batch's keys, so that write_key need not be called. */
    bool (*find_few_keys)(struct frame *frame, const struct value *subjects, struct few_keys *few);
    struct row_maker maker; /* the keys, then the aggregates */
};

/* The start of a group's state; the aggregates' slots follow. */
struct group_header {
    uint64_t count;
    uint64_t first; /* the sequence of its first record */
    bool damaged;
    char spellings[]; /* of that record's keys */
};

static inline void *group_slot(void *state, const struct aggregate *aggregate) {
    return (char *)state + aggregate->offset;
}

/* The `fold` of the groupings below. */
void group_fold(void *local, struct batch *batch, struct groups *groups);

/* Completes the aggregates' `offset` and `tallier`. */
struct grouping grouping_of(struct group_code *code, uint64_t limit);

/* For a `finish` of a stage's own: its frame, with an empty record in hand, and the aggregates'
 * values. */
struct frame *group_frame(void *local, struct batch *scratch);
void group_values(struct frame *frame, void *state, struct group *group, struct value *values);

/* Gives the group's tallies and piles to the aggregates that they are for. */
void group_take_tallies(struct frame *frame, void *state, struct group *group);

/* Appends to frame->keys what orders groups: as `sorted by` has it, and then by bytes, with missing
 * before null. */
void group_write_order(struct frame *frame, const struct value *keys, size_t count);

/* Appends a key to frame->keys behind its spelling, which is text unless that would lose its order.
 */
void group_write_spelled(struct frame *frame, struct value key);

/* Whether it is zero for no records, and the values of two groups can be stacked. */
bool group_column_adds_up(const struct group_code *code, size_t column);

/* The arguments' values for the frame's batch, by argument and then by record, in its arena. */
struct sample **group_take_samples(struct frame *frame);

static inline bool group_accepts(const struct aggregator *aggregator, const struct sample *sample) {
    return aggregator->input == TAKES_NUMBER ? sample->is_number
                                             : sample->value.kind != VALUE_MISSING;
}
