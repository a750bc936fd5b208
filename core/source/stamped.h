/* What the files of the merge share. For them alone.
 *
 * A merge takes a record that steps back in time at once, since the one before it was the earliest
 * of all. So its order is that of a stable sort by the latest stamp that each input has had, and
 * then by input. That pair is a record's rank, and an input's ranks never fall. */
#pragma once

#include "core/source/sources.h"

struct rank {
    int64_t stamp;
    uint64_t tie; /* an origin of the input; its line is zero, or orders equal ranks further */
};

ALWAYS_INLINE bool rank_precedes(struct rank a, struct rank b) {
    return (a.stamp < b.stamp) | ((a.stamp == b.stamp) & (a.tie < b.tie));
}

/* How far an input has got. */
struct progress {
    struct rank latest;
    bool has_records;
};

static inline struct progress progress_at_start(size_t input) {
    return (struct progress){{NO_STAMP, origin_of(input, 0)}};
}

/* Ranks a batch as if it were its input's first. The ranks are in its arena. Its notes become
 * records, as record_of_note makes them. */
struct rank *rank_batch(const struct merge_settings *settings, void *local, size_t input,
                        struct batch *batch);

/* Then, for an input's batches in their order: makes the ranks true. */
void progress_through(struct progress *progress, const struct batch *batch, struct rank *ranks);

/* At the input's end: raises the note for one that had records and no stamp. */
void progress_end(const struct progress *progress, const struct merge_settings *settings,
                  struct batch *batch);

/* Some ranked records of one input. */
struct stretch {
    const struct record *records;
    const struct rank *ranks;
    size_t count;
};

/* Appends copies of all their records, by rank and then by stretch, and raises their notes. None of
 * them is empty, and all are used up. */
void stretches_merge(struct stretch *stretches, size_t count, struct batch *out);

/* Reads the inputs of the span that are at rest, a few at a time, and gives them back merged. Each
 * record has its rank as its extra bytes. */
struct spliterator *presorted_source(const struct input_list *list, struct input_span span,
                                     const struct merge_settings *settings, const struct run *run,
                                     size_t memory);
