/* What CI runners write around the steps of a job. Text must be padded. */
#pragma once

#include "core/base/slice.h"

/* Its slices are of the line. One line may end a step and start the next. */
struct marker {
    enum runner { NO_RUNNER, GITHUB, GITLAB, TRAVIS } runner;
    bool starts, ends;
    struct slice name, ended_name; /* the latter only of GitLab */
    int64_t start_nanos,
        end_nanos; /* since 1970, or of Travis how long it took; zero if not said */
};

/* `clean` is the line as line_clean has it. */
struct marker marker_of(struct slice line, struct slice clean);

/* Whether a clean line says that the step, or the job, has failed. */
bool marks_failure(struct slice clean);

/* Whether it gives the job's name. */
bool marks_job(struct slice clean);
