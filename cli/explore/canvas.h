/* A canvas: the lines of one screen, as plain text with a style for each byte. Whatever is added is
 * made harmless, and fitted to the width. One thread. */
#pragma once

#include "cli/regex/regex.h"
#include "cli/values/cursor.h"
#include "core/base/buffer.h"
#include "core/base/scan.h"

enum {
    STYLE_COLOR = 7, /* one of the terminal's first colours; zero is its own */
    STYLE_BOLD = 1 << 3,
    STYLE_DIM = 1 << 4,
    STYLE_REVERSE = 1 << 5,
    STYLE_UNDERLINE = 1 << 6
};

/* Zero it, and set the first three. */
struct canvas {
    size_t width, height;
    bool utf8;
    size_t line_count;          /* never past the height */
    struct buffer text, styles; /* each line ends in LF */
    bool has_caret;
    size_t caret_line, caret_column;
    struct matcher matcher;
};

struct fitting {
    size_t skipped; /* columns at the left */
    bool wraps, is_chosen;
    struct slice ending;        /* is shown whole, even if the line has to be cut */
    const struct regex *sought; /* or NULL */
};

/* Adds a line that may have the colours of colors.h. */
void canvas_add(struct canvas *canvas, struct slice line, struct fitting fitting);

/* How many lines that would take. */
size_t canvas_measure(const struct canvas *canvas, struct slice line, struct fitting fitting);

/* Adds empty lines until there are so many. */
void canvas_fill(struct canvas *canvas, size_t line_count);

void canvas_release(struct canvas *canvas);
