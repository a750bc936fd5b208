/* The code of a `map` to a row, for other stages that end in one. */
#pragma once

#include "cli/plan/builder.h"

/* It has an expression for each column. */
struct row_code {
    struct code code;
    struct row_maker maker;
};

struct stage *row_code_lower(struct row_code *row, struct pipeline *pipeline);
