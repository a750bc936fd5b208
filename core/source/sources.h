/* Sources over inputs, and their concatenation. All of them borrow the `reading`. */
#pragma once

#include "core/source/blocks.h"
#include "core/stream/run.h"
#include "core/stream/stamp.h"

/* Each takes the reader over, and gives its records the origins of `input`. */

/* For a reader with `read_at`. It splits into byte ranges, which the workers read for themselves.
 */
struct spliterator *range_source(struct reading *reading, struct reader *reader, size_t input);

/* For any other. It is read under its lock, and cut outside. A wait for it also ends when the
 * descriptor `output`, unless that is -1, hangs up. */
struct spliterator *stream_source(struct reading *reading, struct reader *reader, size_t input,
                                  int output);

/* Some inputs, by their indexes. */
struct input_span {
    size_t first, end;
};

/* Inputs that are opened as they are reached. The calls come from any thread. */
struct input_list {
    struct reading *reading;
    struct input_span span;
    struct reader *(*open)(void *context, size_t index);

    /* True if it is known to give no record. It then counts as read, and need not be opened. */
    bool (*pass_over)(void *context, size_t index);

    /* The memory that it takes while it is open. Zero if it is not at rest, as a pipe is not, so
     * that to open it early or late could disturb its writer. */
    size_t (*cost)(void *context, size_t index);

    /* Of one that has ended with no record: the inputs that it turned out to hold. */
    struct input_span (*members)(void *context, size_t index);
    void *context;

    /* range_source, or one like it. */
    struct spliterator *(*ranges)(struct reading *reading, struct reader *reader, size_t input);
    int output; /* a descriptor whose hang-up raises NOTE_ABANDONED, or -1 */
};

/* Opens one, as whichever kind of source suits it. */
struct spliterator *input_source(const struct input_list *list, size_t index);

/* How far threads may go past an input that only one of them can decode. */
struct lookahead {
    size_t inputs, bytes;
};

/* One input after another. `limit` is asked once, when looking ahead first seems worth it. */
struct spliterator *concatenation(const struct input_list *list,
                                  struct lookahead (*limit)(void *context), void *context);

struct merge_settings {
    struct key_maker stamps;
    struct note unstamped; /* for an input that has records and no stamp, unless its kind is zero */
};

/* All the inputs at once, by their stamps. Each keeps its own order, and ties go by input. It draws
 * on the run's budget and pool, and reads up to `ahead` bytes of inputs whose time has not come. */
struct spliterator *merge_source(const struct input_list *list, struct merge_settings settings,
                                 const struct run *run, size_t ahead);
