/* Child processes. Each leads a process group of its own, and signals go to the whole group.
 * Nothing but children_end blocks. A child belongs to one thread; the children_ calls are for any.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <sys/types.h>

#include "core/base/buffer.h"
#include "core/base/clock.h"

/* How long a child has to end on being asked, before it is killed. */
#define CHILD_GRACE (500 * MILLISECONDS)

struct child {
    pid_t pid;
    int streams[3]; /* our ends of its stdin, stdout and stderr; -1 once closed */
    int exit_alert; /* becomes readable when it exits; -1 where the kernel has no such thing */
    atomic_bool exited;
    atomic_bool wants_terminal; /* it was stopped for using it */
    int status;                 /* from waitpid */
    struct child *next;
};

/* Searches PATH, and uses no shell. Returns zero or an errno. The child must not move. */
int child_start(struct child *child, char *const *arguments, bool with_stdin);

bool child_has_exited(struct child *child);

/* Whether there is a terminal that could stop one. That wakes nobody, so it has to be looked for.
 */
bool children_can_stop(void);

/* False if nobody is left in the group. */
bool child_signal(const struct child *child, int signal);

void child_close_stream(struct child *child, int stream);

/* The child must have exited. */
void child_release(struct child *child);

/* Signals every child, and refuses new ones from then on with ECANCELED. */
void children_signal(int signal);
bool children_are_refused(void);

/* For a process that is about to die: signals every child, and blocks until they have ended or
 * their grace is over and they are killed. No child can be started or released afterwards. */
void children_end(int signal);

/* Appends NUL-ended arguments as a shell would need them written. */
void command_write(struct buffer *out, struct slice arguments);
