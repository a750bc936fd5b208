/* What a run shows of itself on stderr: --progress while it lasts, and --stats at its end. */
#pragma once

#include "cli/input/inputs.h"
#include "cli/plan/program.h"
#include "cli/query/query.h"
#include "core/sched/scheduler.h"

/* Set the members up to `started`, and zero the rest. It must not move while it runs. */
struct meters {
    struct job redraw;
    const struct query *query;

    int64_t started;
    bool asked_for; /* the bar was, and did not just come by itself */
};

/* Starts the bar if it was asked for or the run is at a terminal. Before any thread starts. */
void meters_start_progress(struct meters *meters, bool may_come_unasked);
void meters_stop_progress(struct meters *meters);

/* Once the query has finished. */
void meters_write_stats(const struct meters *meters);
