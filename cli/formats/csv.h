/* CSV and TSV by RFC 4180. A quote opens a quoted cell only at the cell's start, blanks aside.
 * Text must be padded. */
#pragma once

#include "cli/values/value.h"

/* Whether a quoted cell is still open after `line`, given whether one was before it. */
bool csv_stays_open(struct slice line, char separator, bool open);

/* For a line that starts within a quoted cell: false if that closes, and other text follows. */
bool csv_closes_well(struct slice line, char separator);

/* Walks a record's cells. Start with `rest` as its whole text, and `done` false. */
struct csv_cells {
    struct slice rest;
    char separator;
    bool lenient; /* a quote that does not close well is an ordinary character, as in TSV */
    bool done;
    bool malformed; /* a quote was left open, or text followed a closing one */
};

/* The cell is part of the text, or decoded into `arena`. With no arena it is only passed. */
bool csv_next_cell(struct csv_cells *cells, struct arena *arena, struct slice *cell);

/* For a cell that starts and ends with its quotes. */
struct slice csv_unquote(struct slice cell, struct arena *arena);

/* How many cells a record has, and how many of them are not blank. */
size_t csv_count_cells(struct slice text, char separator, size_t *filled);

/* Spreadsheets save an empty row as its separators. */
ALWAYS_INLINE bool csv_is_empty_row(struct slice text, char separator) {
    size_t filled = 1;
    struct slice start = slice_after(text, slice_starts(text, SLICE("\"")));
    if (start.size == 0 || start.bytes[0] == separator || start.bytes[0] == '"' ||
        ascii_is_space(start.bytes[0]))
        csv_count_cells(text, separator, &filled);
    return filled == 0;
}

/* The text is padded. If `guarded`, one that a spreadsheet would run as a formula gets a ' before
 * it. */
void csv_write_cell(struct buffer *out, struct slice text, char separator, bool guarded);
