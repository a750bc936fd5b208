/* The stage that runs a command for each record. Each job is a virtual thread. Jobs run side by
 * side and take turns to emit, so the output is in the order of the input. */
#pragma once

#include "core/ops/ops.h"

struct job_policy {
    uint64_t jobs;
    uint64_t retries;
    int64_t timeout; /* or NEVER */
    int64_t backoff;
    bool halts, gives_result, feeds_stdin;
};

/* A record's key is one of these bytes, then NUL-ended arguments or why there are none. */
enum { JOB_RUNNABLE = '+', JOB_UNRUNNABLE = '-' };

struct stage *jobs_stage(struct pipeline *pipeline, struct key_maker commands,
                         struct job_policy policy);
