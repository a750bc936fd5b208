/* Searches that take 64 bytes at a step. Every text given to them must be padded.
 *
 * The algorithms are written once, in scan_kernels.h, and compiled for each instruction set.
 * `scan` holds the best set that this processor runs. Safe from any thread. */
#pragma once

#include "core/base/needles.h"

struct line_span {
    uint32_t begin;
    uint32_t end;   /* where the terminator is */
    uint32_t index; /* how many lines of the block precede it */
};

/* What is known of a block's ESCs. SOME_ESCAPES is said only once past its first two bytes. */
enum escapes { ESCAPES_UNKNOWN, NO_ESCAPES, SOME_ESCAPES };

/* A walk over the terminated lines of a block. Set the first three members and zero the rest. */
struct line_scan {
    struct slice block;
    char terminator;
    const struct needles *needles; /* if not NULL, only lines that hold one are wanted */
    size_t at;
    uint32_t line_begin;
    uint32_t lines;     /* passed so far, wanted or not */
    bool wanted;        /* the current line is known to hold a needle */
    bool is_dense;      /* many of the latest lines were wanted */
    bool is_in_doubt;   /* some line was wanted for an ESC, and may hold no needle */
    bool is_in_colours; /* there was an ESC not long ago */
    enum escapes escapes;
};

struct json_extent {
    size_t size; /* zero unless it ends within the text, is at most 64 deep, and nothing is out of
                    place */
    bool has_blanks; /* outside its strings */
};

/* A bit for each of 64 bytes. */
struct word_masks {
    uint64_t spaces, lower, hex_lower, digits, slashes;
    uint64_t names; /* letters, digits, and - . / _ */
};

struct number_masks {
    uint64_t digits, colons;
    uint64_t marks;     /* from ! to / */
    uint64_t exponents; /* e and E */
};

enum { SCAN_SPANS = 512, MARK_SLACK = 64 + 1 };

struct scan_kernels {
    const char *name;

    /* Finds the next wanted lines and returns how many; zero at the block's end. */
    size_t (*lines)(struct line_scan *walk, struct line_span spans[SCAN_SPANS]);

    /* Where the first needle starts, plus its shift; text.size if there is none. */
    size_t (*find)(struct slice text, const struct needles *needles);

    /* At how many places the probes agree. */
    size_t (*count_candidates)(struct slice text, const struct needles *needles);

    /* The run of non-blanks that has `index` others before it; empty if there is none.
     * Blanks are space, tab and LF. */
    struct slice (*word)(struct slice text, size_t index);

    /* The offset of the `byte` that has `index` others before it; text.size if there is none. */
    size_t (*nth_byte)(struct slice text, char byte, size_t index);

    /* Where `sought`, which is not empty, first starts; text.size if nowhere. */
    size_t (*find_text)(struct slice text, struct slice sought);

    size_t (*count_byte)(struct slice text, char byte);

    /* Whether it has a CR with no LF after it. */
    bool (*has_lone_cr)(struct slice text);

    bool (*is_ascii)(struct slice text);

    /* The offset of the first control character or byte past ASCII; text.size if there is none. */
    size_t (*first_unprintable)(struct slice text);

    /* Of the text's first bytes. No bit is set past its end. */
    void (*word_masks)(struct slice text, struct word_masks *masks);
    void (*number_masks)(struct slice text, struct number_masks *masks);

    /* Marks are what quoting cares about: `"`, `\` and the bytes below space. first_mark gives
     * text.size if there is none. marks writes every offset, then text.size, and needs room for
     * text.size + MARK_SLACK of them. pair_marks adds the spaces and equals signs. */
    size_t (*first_mark)(struct slice text);
    void (*marks)(struct slice text, uint32_t *offsets);
    void (*pair_marks)(struct slice text, uint32_t *offsets);

    /* Lists the separators and LFs that are outside quotes, in CSV that starts with a row, and
     * returns their number. It needs the room that marks does. It stops at the first quote that is
     * neither doubled within a cell nor around a whole one, which may be followed by CRLF. */
    size_t (*cell_ends)(struct slice text, char separator, uint32_t *offsets);

    /* Measures the object or array of JSON that the text starts with, by its brackets and strings.
     */
    struct json_extent (*json_extent)(struct slice text);
};

extern struct scan_kernels scan;

/* Every set that this processor runs, the portable one first and the best last, then NULL. */
const struct scan_kernels *scan_variant(size_t index);

static inline bool text_holds(struct slice text, struct slice sought) {
    return scan.find_text(text, sought) < text.size;
}

/* Removes the text up to `end`, and that byte, and returns the former. */
static inline struct slice take_until(struct slice *text, char end) {
    struct slice part = slice_first(*text, scan.nth_byte(*text, end, 0));
    *text = slice_after(*text, part.size + 1);
    return part;
}
