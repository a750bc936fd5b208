/* --follow: the source that interleaves its inputs, and waits at a file's end for more. What the
 * files hold already comes in their order, and new lines as they are written. */
#pragma once

#include "cli/input/inputs.h"
#include "core/sched/vthread.h"

/* Borrows its arguments. The files' ends are noted before it returns, for --from-end. */
struct follow *follow_start(struct inputs *inputs, struct carrier *carrier);

/* Ends only if it is cancelled, or every input is a pipe and has ended. Destroy it first. */
struct spliterator *follow_source(struct follow *follow);

void follow_stop(struct follow *follow);
