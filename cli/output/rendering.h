/* What output formats are made of. */
#pragma once

#include "cli/output/columns.h"
#include "cli/output/output.h"

/* Of a stage that output_append made. */
static inline const struct output *output_of(const struct sink *sink) {
    return sink->stage->closure.code;
}

/* Appends a terminal whose locals are frames. */
struct stage *output_append(struct pipeline *pipeline, const struct stage_type *type,
                            struct output *output);

/* The ordered sink that gives each batch's `bytes` to the receiver, and its call. */
extern const struct sink_type output_writing;
enum flow write_rendered(struct sink *sink, struct batch *batch);

/* The worker sink that fills those bytes with the format's line for each record. */
extern const struct sink_type output_rendering_lines;

/* The `lower` of a format with a line for each record, and of one with a header and rows. */
struct stage *lower_lines(struct pipeline *pipeline, struct output *output);
struct stage *lower_rows(struct pipeline *pipeline, struct output *output);
