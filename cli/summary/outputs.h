/* The outputs of a summary: aggregates, or expressions over them. An expression is a `map` of the
 * row that has the keys and the aggregates as its columns. */
#pragma once

#include "cli/summary/summaries.h"

/* Starts zeroed, and lives in the script's arena. */
struct outputs {
    struct expr **exprs; /* not yet compiled */
    struct row_names names;
    bool computes;         /* some output is more than an aggregate */
    struct expr **columns; /* the numbers by which those find each aggregate */
    size_t column_count;
};

/* Reads a list of EXPR [where COND] [as NAME], and adds its aggregates to the code. */
void outputs_take(struct builder *builder, struct group_code *code, struct outputs *outputs);

/* Once the keys are known, makes the aggregates the next columns of the code's row. */
void outputs_place(struct builder *builder, struct group_code *code, const struct outputs *outputs);

/* A call that gives a column of a row, counted from 1. */
struct expr *outputs_column(struct builder *builder, size_t number, struct slice place);
