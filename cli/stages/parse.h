/* Between parse.c and the formats that have a file of their own. */
#pragma once

#include "cli/plan/builder.h"

/* Each goes on after the format's name. */
build_fn build_parse_csv, build_parse_tsv, build_parse_w3c, build_parse_table;

/* For --explain. */
const char *wanted_explanation(const struct wanted_names *wanted, struct arena *arena);

/* A mistake unless the stage can see each input's header. Says that the fields come from one. */
void parse_expect_header(struct builder *builder);

/* The layout after `like`, and the reading of a text by it. */
const struct like *take_like(struct builder *builder);
bool read_like(struct frame *frame, const struct like *like, struct slice text);

/* A field that the stage is sure to give. */
void parse_know_name(struct builder *builder, struct slice name);

/* What is known of one input's header. It starts with no bytes. */
struct header_state {
    struct slice written;
    const void *read; /* the format's own form of it, which the rows point to */
    bool after_blank;
};

/* A format whose rows are read by the latest header of their input. */
struct headed_format {
    /* In order: takes a line in, and is true if that is a row. The arena lasts as long as the rows.
     */
    bool (*take_line)(struct header_state *header, struct slice text, struct arena *arena);

    /* On the workers: adds a row's fields, and is false if it does not fit. */
    bool (*add_cells)(struct frame *frame, const void *header, struct slice row);
    enum trouble trouble;
};

void build_headed_format(struct builder *builder, const struct headed_format *format);
