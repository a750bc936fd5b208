/* The plan of a pipeline in the user's terms: a node for each stage that was written. Reading fills
 * the nodes in, the passes decide what each has to do, and lowering makes core stages of them. It
 * all lives in the script's arena. */
#pragma once

#include "cli/lang/frame.h"
#include "core/base/clock.h"
#include "core/ops/group.h"

/* What the passes need to know of a stage. */
enum {
    ACROSS_RECORDS = 1 << 0, /* it looks at other records, or at the clock */
    MERGES_RECORDS = 1 << 1, /* its output is a state that --merge can take */
    MERGES_GROUPS = 1 << 2,  /* likewise, its groups are */
    HOLDS_ALL = 1 << 3,      /* nothing leaves it until its input has ended */
    SORTS = 1 << 4,
    KEEPS_FIRST = 1 << 5,  /* only its first `count` records matter */
    KEEPS_LAST = 1 << 6,   /* only its last `count` do */
    ONLY_SELECTS = 1 << 7, /* it does nothing but drop what fails `needed` */
    NAMES_RECORD = 1 << 8, /* it may say where a record was, with no trouble at all */
    READS_HEADER = 1 << 9, /* of each input, with no regard to --raw; it makes its own preamble */
    COUNTS = 1 << 10,      /* it sums records up, in groups or in a verdict */
    STOPS_EARLY = 1 << 11,
    RUNS_ONCE_ONLY = 1 << 12, /* it rules out showing a result before that is final */
    MAKES_ENTRIES = 1 << 13,
    DOES_NOTHING = 1 << 14,
    PICKS_RECORDS = 1 << 15, /* its output is some of its input, though that is not its purpose */
    NEEDS_ONLY_COUNT = 1 << 16, /* of its input's records */
};

struct node;
typedef void lower_fn(const struct node *node, struct pipeline *pipeline);

struct node {
    const char *name;   /* of its stage, however that was spelled */
    struct slice place; /* in the script */
    const char *label;
    bool after_lineno;   /* it or an earlier stage reads that */
    struct shape *shape; /* of the records that come in */
    bool parsed;         /* as that shape had it here */

    /* From the stage's own function. Those after `traits` are there for stages that need them. */
    lower_fn *lower;
    struct closure closure;
    unsigned traits;
    const struct expr *needed; /* a record that fails this condition does not matter to it */
    const char *explanation;   /* what it does, for --explain */
    uint64_t count;
    int64_t span;
    const void *details;

    /* From the passes. */
    enum group_mode side; /* of the cut for --partial, if that is at this node */
    bool done_by_source;
    bool done_but_for_colours; /* likewise, but that also passes every line with an escape */
    bool drops_blank_lines;
    enum { READ_COUNT_NONE, READ_COUNT_TOGETHER, READ_COUNT_SINGLY } read_count;
};

struct nodes {
    struct node *each;
    size_t count;
};
