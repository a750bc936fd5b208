/* From one view's pipeline to the next. Each of these appends the new one's text. */
#pragma once

#include "cli/explore/rows.h"
#include "cli/plan/program.h"

/* The present view. */
struct basis {
    const struct program *program;
    bool needs_parse; /* its entries have fields that only `parse` finds */
};

/* The stages that it has, on one line. */
void pipeline_write(struct buffer *out, const struct program *program);

/* Those that choose its entries, and then a stage that sums them up. */
void pipeline_for_patterns(struct buffer *out, struct basis basis);
void pipeline_for_description(struct buffer *out, struct basis basis);

/* Its last filters become the condition. With none, it asks about errors. */
void pipeline_for_why(struct buffer *out, struct basis basis);

/* `key` is one of "=!sr". */
void pipeline_for_field(struct buffer *out, struct basis basis, int key, struct field field);

/* The entries behind a row of a summary, which `next` follows unless that is NULL. False if the
 * view is no summary. */
bool pipeline_for_row(struct buffer *out, struct basis basis, const struct row *row,
                      const struct row *next);
