/* Sources over inputs, and their concatenation. All of them borrow the `reading`. */
#pragma once

#include "core/source/blocks.h"
#include "core/stream/stamp.h"

/* Each takes the reader over, and gives its records the origins of `input`. */

/* For a reader with `read_at`. It splits into byte ranges, which the workers read for themselves.
 */
struct spliterator *range_source(struct reading *reading, struct reader *reader, size_t input);

/* For any other. It is read under its lock, and cut outside. A wait for it also ends when the
 * descriptor `output`, unless that is -1, hangs up. */
struct spliterator *stream_source(struct reading *reading, struct reader *reader, size_t input,
                                  int output);

/* Inputs that are opened as they are reached. */
struct input_list {
    struct reading *reading;
    size_t first, end;                                   /* their indexes */
    struct reader *(*open)(void *context, size_t index); /* from any thread */
    bool (*is_file)(void *context, size_t index); /* so that opening it early disturbs nobody */
    void *context;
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

/* All the inputs at once, by their stamps. Each keeps its own order, and ties go by input. */
struct spliterator *merge_source(const struct input_list *list, struct merge_settings settings);
