/* The source that cuts inputs into lines, one input after another.
 *
 * An input that can be read at any offset is split into byte ranges, which the workers read for
 * themselves. Any other is read under the lock, and handed off in blocks of whole lines. */
#pragma once

#include "core/base/needles.h"
#include "core/stream/reader.h"

enum { DEFAULT_BLOCK_SIZE = 256 << 10, MAX_BLOCK_SIZE = 64 << 20 };

struct line_format {
    char terminator;
    bool raw; /* keep a CR before LF, and a UTF-8 byte-order mark at an input's start */
    const struct needles *needles; /* if not NULL, lines that hold none may be left out */
};

/* Whether a source given these needles yields exactly the lines that hold one. If not, it yields
 * every line. */
bool lines_can_search(const struct line_format *format, const struct needles *needles);

/* Appends the lines of `text`, which is padded, to `batch`, and returns how many it passed. The
 * last needs no terminator. Line i gets the origin `first + i`. */
uint64_t lines_cut(const struct line_format *format, struct slice text, bool starts_input,
                   uint64_t first, struct batch *batch);

/* `text` up to and including its last terminator. */
struct slice lines_whole(struct slice text, char terminator);

uint64_t lines_count(struct slice padded, char terminator);

struct line_totals {
    atomic_uint_least64_t bytes;
    atomic_uint_least64_t lines;
    atomic_int_least64_t latest; /* when a line last came, by the monotonic clock */
};

void line_totals_add(struct line_totals *totals, uint64_t bytes, uint64_t lines);

struct line_inputs {
    struct line_format format;
    size_t block_size;
    size_t count;
    /* NULL skips the input, with a NOTE_ERROR if `*failure` is set. */
    struct reader *(*open)(void *context, size_t index, const char **failure);
    void *context;
    int output; /* a descriptor whose hang-up raises NOTE_ABANDONED, or -1 */
    struct line_totals *totals;
};

/* Borrows what `inputs` points to. */
struct spliterator *line_source(const struct line_inputs *inputs);
