/* A line without its envelopes and its colours. Text must be padded. */
#pragma once

#include "cli/logs/entry.h"

struct bare_line {
    struct slice text; /* of the line, or in the recogniser's arena */
    /* The same for the lines of one stream of one process; zero if it names none. */
    uint64_t source;
    struct slice time; /* where an envelope's stamp is plainly the line's time */
    bool is_stamped;   /* an envelope has a time */
    bool is_unmarked;  /* the text is known to have no quote, backslash or control byte */
    bool is_part;
    /* Docker gives the parts of a line one time. Shippers drop the line ends that mark whole ones,
     * so a short part goes on only in a line with the same mark. */
    bool is_short;
    uint32_t mark;
};

static inline bool line_may_be_docker(struct slice line) {
    return slice_starts(line, SLICE("{\"log\":"));
}

struct bare_line bare_line_of(struct recogniser *recogniser, struct slice line);

/* A short cut for a line that starts_with_github_stamp, which leaves out the time. False unless the
 * text is unmarked and in no other envelope. */
bool bare_line_after_github_stamp(struct slice line, struct bare_line *bare);

/* Removes a line from the text of an entry, with any more parts that it has. */
struct bare_line bare_line_take(struct recogniser *recogniser, struct slice *lines);

/* One line as a terminal showed it, without a CI runner's stamp. It may be a copy in the arena. */
struct slice line_clean(struct slice line, struct arena *arena);
