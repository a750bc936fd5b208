/* runnel -x: the model, on a screen, until the user quits. */
#pragma once

#include "cli/query/query.h"

struct explore_settings {
    bool color;
    struct slice options; /* to repeat in the command that is printed, each ended by NUL */
};

/* Starts from a query that has been compiled, and uses its settings and catalog. Before any thread
 * starts. Returns the exit status, with the last view's command or else the failure in `out`. */
int explore(const struct query *query, struct explore_settings settings, struct buffer *out);
