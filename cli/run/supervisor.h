/* The virtual thread that ends a query's input from outside: at a timeout, on a signal, or when the
 * reader of stdout has gone while the pipeline is waiting for something else. It says which in the
 * query's `early_end`. Under --follow a signal ends only the input, and otherwise the process. */
#pragma once

#include "cli/query/query.h"

/* Set the members up to `signals`, and zero the rest. It must not move while it runs. */
struct supervisor {
    struct query *query;
    int64_t deadline, idle_timeout;
    int signals; /* from signals_catch, or -1 */

    struct vthread *thread;
    int output; /* a descriptor to watch for a hang-up, or -1 */
    bool is_overdue;
    int looks_at_matching; /* since then, that found a regex at work */
    int64_t signalled_at;
    int64_t writable_at; /* since the signal, when stdout last had room */
};

/* For a query that is connected, and has a carrier. */
void supervisor_start(struct supervisor *supervisor);
void supervisor_stop(struct supervisor *supervisor);

/* Ends the children, and then this process, by that signal. */
_Noreturn void supervisor_die(int signal);
