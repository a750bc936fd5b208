/* The workers' half of csv_rows.c. They guess that a batch comes after a whole row, under the
 * latest header, and find what would then be its rows. */
#pragma once

#include "cli/formats/csv_header.h"
#include "cli/formats/fields.h"

enum line_guess {
    GUESS_NONE,
    GUESS_ROW,
    GUESS_LONG_ROW, /* its text has been extended over the lines that follow */
    GUESS_WITHIN,   /* such a line */
};

/* For each line. From any row on, the guesses up to the next GUESS_NONE are right if that one is.
 */
struct csv_guess {
    const struct csv_header *header;
    char *lines;
    bool *is_row;
};

/* A worker's memory. Starts zeroed. */
struct csv_guesser {
    struct field_writer fields;
    struct buffer marks;
};

/* The rows get their fields, if `wanted` is not NULL and that is quick, or else point at the
 * header, which may be NULL. The result is in the batch's arena. */
struct csv_guess *csv_guess(struct csv_guesser *guesser, struct batch *batch,
                            const struct csv_header *header, const struct wanted_names *wanted);
void csv_guesser_release(struct csv_guesser *guesser);
