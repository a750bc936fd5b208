/* What merge.c shares with presorted.c. For those two alone. */
#pragma once

#include "core/source/sources.h"

/* Where an input's stamps have got to. */
struct stamping {
    int64_t last;          /* starts as NO_STAMP */
    uint64_t first_origin; /* and this as NO_ORIGIN */
};

/* A stamp for every record of the input's next batch, in the batch's arena. */
int64_t *stamp_batch(struct stamping *stamping, const struct merge_settings *settings, void *local,
                     struct batch *batch);

/* At the input's end: raises the note for one that had records and no stamp. */
void stamp_end(const struct stamping *stamping, const struct merge_settings *settings,
               struct batch *batch);

/* Reads the inputs of the span that are at rest, a few at a time, and gives them back merged. Each
 * record has its stamp as its extra bytes, and notes come as record_of_note makes them. */
struct spliterator *presorted_source(const struct input_list *list, struct input_span span,
                                     const struct merge_settings *settings, const struct run *run,
                                     size_t memory);
