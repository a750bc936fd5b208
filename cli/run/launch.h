/* Running a program over its inputs, with the threads, reports and watchers that it needs. */
#pragma once

#include "cli/plan/program.h"

struct run_settings {
    size_t threads; /* zero for the default */
    const char *temp_dir;
    int64_t timeout, idle_timeout; /* or NEVER */
    struct splitter splitter;      /* for the output of commands */
    bool holds_output;             /* as a table does */
    bool drain, stats, progress, quiet;
};

/* Returns the exit status, unless a signal ends the process. Once for each process. */
int launch(struct program *program, const struct input_settings *inputs,
           const struct run_settings *settings);
