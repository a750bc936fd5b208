/* Between parse.c and the formats that have a file of their own. */
#pragma once

#include "cli/plan/builder.h"

/* After the format's name. `separator` is zero if the header is to decide. */
void build_parse_csv(struct builder *builder, char separator);

/* For --explain. */
const char *wanted_explanation(const struct wanted_names *wanted, struct arena *arena);

build_fn build_parse_w3c, build_parse_table;

/* A mistake unless the stage can see each input's header. Says that the fields come from one. */
void parse_expect_header(struct builder *builder);

/* The layout after `like`, and the reading of a text by it. */
const struct like *take_like(struct builder *builder);
bool read_like(struct frame *frame, const struct like *like, struct slice text);

/* A field that the stage is sure to give. */
void parse_know_name(struct builder *builder, struct slice name);
