/* The stage that makes CSV rows of lines: it joins those of a quoted cell, takes each input's
 * header, and drops empty rows. */
#pragma once

#include "cli/formats/csv_header.h"
#include "cli/formats/csv_titles.h"
#include "cli/formats/row.h"
#include "core/ops/ops.h"

struct csv_layout {
    char separator;            /* zero if each input's first line is to decide */
    bool has_no_header;        /* that line is a row, and the columns are named by their numbers */
    bool gives_fields;         /* to the usual rows; only for input whose records are its lines */
    struct csv_titles *titles; /* to fill */
};

/* `wanted` is borrowed. */
struct stage *csv_rows_stage(struct pipeline *pipeline, struct csv_layout layout,
                             const struct wanted_names *wanted);
