/* Exits and signals as descriptors, so that they can be waited on with others. Each is -1, with
 * errno set, if it cannot be had. */
#pragma once

#include <sys/types.h>

/* Readable once that child has exited. */
int process_exit_alert(pid_t pid);

/* Makes this process the parent of whatever its children leave behind. */
void process_adopt_orphans(void);

/* Blocks the signals that ask a process to end, but for those that it ignores. Before any thread
 * starts. */
int signals_catch(void);

/* Likewise, and also those of a terminal that is resized, or told to stop its job. */
int signals_catch_with_terminal(void);

/* Lets one that was caught have its effect after all, on this thread. */
void signals_deliver(int signal);

/* The next one that was caught, or zero. */
int signals_take(int caught);

void signals_unblock(void);
