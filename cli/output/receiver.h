/* Whoever a query gives its results to. The calls come from any of the query's threads. Those of
 * `take` come one at a time and in order, and the others may come beside them. */
#pragma once

#include "core/stream/batch.h"

struct receiver {
    /* Some results: the records, which last for the call, and what the output format has made of
     * them. A table gives its bytes later than its records. Returns zero, or an errno that ends the
     * run; EPIPE does so quietly. */
    int (*take)(void *context, const struct batch *batch, struct slice bytes);

    /* Whole lines for a person: errors, trouble, `peek`, and what commands say. */
    void (*tell)(void *context, struct slice lines);

    /* A table so far, if the run has previews. */
    void (*show)(void *context, struct slice picture);

    void *context;
    int descriptor; /* that the bytes go to, for its size and its hanging up; or -1 */
    bool colors_messages;

    /* If not NULL, the last call after query_start, even if the query was abandoned. */
    void (*end)(void *context);
};
