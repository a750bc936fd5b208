/* One run from the command line: a query, with its signals, timeouts and meters. */
#pragma once

#include "cli/query/query.h"

struct run_settings {
    int64_t timeout, idle_timeout; /* or NEVER */
    bool drain, stats, progress;
};

/* Returns the exit status, unless a signal ends the process. */
int launch(struct query *query, const struct run_settings *settings);
