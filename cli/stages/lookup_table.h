/* The table of `lookup`: CSV, TSV or JSON lines, read whole before the run. From then on it is only
 * read, by any thread. */
#pragma once

#include "cli/plan/builder.h"
#include "cli/stages/lookup_rows.h"

struct lookup_table {
    struct row_names columns; /* other than the key */
    struct lookup_rows *rows;

    struct arena names;
};

/* `path` is a constant. The table lasts as long as the script, and any failure is a mistake. Until
 * the query starts, it is empty. */
const struct lookup_table *lookup_table_read(struct builder *builder, const struct expr *path,
                                             struct slice key_column, bool has_header);
