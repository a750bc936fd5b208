/* Output formats. Each makes the terminal stage of a pipeline. Workers render each batch, where the
 * format lets them, and it goes to the receiver in one call when its turn comes. So nothing is ever
 * left in a buffer. */
#pragma once

#include "cli/input/catalog.h"
#include "cli/lang/frame.h"
#include "cli/output/receiver.h"
#include "core/stream/sink.h"

struct output_style {
    const struct output_format *format; /* NULL if the receiver wants only the records */
    char terminator;
    bool color, utf8;
    bool fits_terminal;    /* a table may be cut, rounded or drawn as a chart */
    size_t terminal_width; /* zero if the bytes go to no terminal */
    const struct catalog *catalog;
    const struct receiver *receiver;
};

struct output {
    struct code code; /* says what the records are like */
    struct output_style style;
    struct columns *columns; /* the ordered sink's alone, until they are written */
};

struct output_format {
    const char *name;
    struct stage *(*lower)(struct pipeline *pipeline, struct output *output);
    bool writes_text; /* and no fields */
    bool reads_log;   /* the code's expressions are the time, the level and the message */

    /* For lower_lines: the record in hand, without its end. */
    void (*write_line)(struct frame *frame, struct buffer *out);

    /* For lower_rows: into the frame's batch. NULL `cells` asks for the header. */
    void (*write_row)(struct frame *frame, const struct output *output, const struct value *cells);
    char separator;
};

#define OUTPUT_FORMATS(X) \
    X(text) X(pretty) X(json) X(logfmt) X(csv) X(tsv) X(markdown) X(table) X(github)
#define OUTPUT_DECLARATION(name) extern const struct output_format output_##name;
#define OUTPUT_CHOICE(name) "|" #name

OUTPUT_FORMATS(OUTPUT_DECLARATION)

/* Their names, between bars. */
#define OUTPUT_CHOICES (&(OUTPUT_FORMATS(OUTPUT_CHOICE))[1])

/* Ends in NULL. */
extern const struct output_format *const output_formats[];

struct stage *output_stage(struct pipeline *pipeline, struct code code, struct output_style style);

/* Gives the receiver the batch and these bytes, or fails the batch. */
void output_write(const struct receiver *receiver, struct batch *batch, struct slice bytes);
