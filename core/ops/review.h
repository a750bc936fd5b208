/* The barrier that sees all of its input before it decides anything.
 *
 * Workers put what they will need of each batch into a hoard. The conclusion goes through that as
 * often as it likes, and then yields rows of its own, or marks hoarded records to be let through.
 */
#pragma once

#include "core/store/hoard.h"
#include "core/stream/run.h"
#include "core/stream/stage.h"

struct review {
    struct run *run;
    struct hoard hoard;   /* has half of the stage's share of memory */
    struct hoard summary; /* for what is read apart from that; has an eighth */
    void *state;          /* the callbacks' own, which starts zeroed */
    uint8_t **marks;      /* by block; see review_mark */
};

struct reviewer {
    struct closure closure;
    size_t state_size;
    bool selects; /* it yields hoarded records, in their order */

    /* On the workers. The records are dropped after it. */
    void (*take)(void *local, struct batch *batch, struct review *review);

    /* Once, with the hoards sealed; more may be added and sealed. What it leaves in the empty batch
     * comes out first. */
    void (*conclude)(void *local, struct batch *batch, struct review *review);
};

struct stage *review_stage(struct pipeline *pipeline, struct reviewer reviewer);

/* Hoards the batch's records, with these keys or NULL. */
void review_keep(struct review *review, struct batch *batch, const struct slice *keys);

/* Lets a record of a block of the hoard through. One thread at a time for each block. */
void review_mark(struct review *review, const struct hoarded *block, size_t index);
