/* The splitter: the one place that finds where records end in bytes, be they of a file, a pipe, a
 * followed log or a command. Plain data, and safe from any thread. Text must be padded. */
#pragma once

#include "core/base/search.h"
#include "core/stream/batch.h"

enum { DEFAULT_BLOCK_SIZE = 256 << 10, MAX_BLOCK_SIZE = 64 << 20 };

struct splitter {
    char terminator;
    bool raw;              /* keep a CR before LF, and what splitter_skip_lead would drop */
    struct search *search; /* if not NULL, the lines that it does not find are left out */

    /* If not NULL, records are not lines, and this does the work of splitter_cut. Lines then end in
     * LF, and only serve to say where a record is. A record's empty extra bytes are at its place in
     * `text`. */
    uint64_t (*cut)(struct slice text, uint64_t first, struct batch *batch);

    bool notes_offsets;
    bool only_counts; /* lines become a batch's `uncut`, and no records */
};

/* Whether a search would leave only the lines that hold a needle, and none where it spans an end.
 */
bool splitter_searches_exactly(const struct splitter *splitter, const struct needles *needles);

/* A run of NULs this long at an input's start is a hole, as a writer leaves whose file was emptied
 * under it. */
enum { SHORTEST_HOLE = 8 };

bool splitter_skips_holes(const struct splitter *splitter);

/* The start of an input, without its hole and its UTF-8 byte-order mark. */
struct slice splitter_skip_lead(const struct splitter *splitter, struct slice text);

/* How much of `text` is whole records, given that its first `searched` bytes end none. */
size_t splitter_whole(const struct splitter *splitter, struct slice text, size_t searched);

/* Appends the records of `text` to `batch`, and returns how many lines it passed. The last needs no
 * terminator. A record that starts on line i gets the origin `first + i`. */
uint64_t splitter_cut(const struct splitter *splitter, struct slice text, uint64_t first,
                      struct batch *batch);

/* Appends `text` with the lines that the search leaves out made empty, so that it cuts the same. */
void splitter_thin(const struct splitter *splitter, struct slice text, struct buffer *out);

/* How many lines end in `text`. */
uint64_t splitter_count_lines(const struct splitter *splitter, struct slice text);

/* After splitter_cut: gives the records from `first` on their offsets, if those are wanted. `text`
 * is at `offset` in its input. */
void splitter_place(const struct splitter *splitter, struct slice text, uint64_t offset,
                    struct batch *batch, size_t first);
