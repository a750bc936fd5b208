/* Watching names through rotation. Each file that has had a name is a generation of it, and is
 * opened as soon as it is seen, so that none is lost while its reader is behind. No file is a
 * generation twice, under any name. Everything here runs on one carrier. */
#pragma once

#include <sys/stat.h>

#include "cli/follow/growing_file.h"
#include "cli/input/log_name.h"
#include "core/sched/vthread.h"

/* How long a file is still read after it has lost its name and has last grown. One that has been
 * deleted is given up as soon as it is known to have no writer. */
#define LINGER (300 * SECONDS)

struct generation {
    struct generation *next;
    bool settled; /* it has `file`, or else `error` */
    int error;    /* why it could not be opened */
    struct growing_file file;
    bool has_writer;          /* somebody wrote to it, and has not closed it since */
    bool expired;             /* it is to be read to its end, and dropped */
    bool evicted;             /* and that early, for its descriptor */
    struct vthread *reader;   /* the caller's; unparked when any of this may have changed */
    bool superseded, drained; /* the caller's */

    /* The watcher's own. */
    int descriptor, watch;
    bool is_told;    /* of every change */
    bool was_closed; /* by a writer, and not written to since */
    struct stat identity;
    int64_t named_at; /* when a watched name last stood for it */
    char *name;       /* in the directory, until it is settled */
    uint32_t cookie;  /* of a rename that is under way */
    bool announced;   /* by an event, and not just guessed at */
};

struct watched_name {
    struct watched_name *next;
    struct log_name log; /* with no path for stdin */
    struct generation *oldest;
    bool found;   /* the name is forgotten once it has no generation */
    bool ignored; /* it never gets one */
    size_t input; /* the caller's */
    int reported; /* likewise */

    struct arena arena;
    const char *base;
    int directory_watch;
    bool
        is_at_rest; /* it plainly stands for its only generation, and any change would be told of */
};

struct watcher *watcher_create(struct scheduler *scheduler);
void watcher_destroy(struct watcher *watcher);

/* Copies `path`. If that is NULL, stdin is the only generation. */
struct watched_name *watcher_add(struct watcher *watcher, const char *path);

/* These give NULL if there is none. Names are in the order of their adding. */
struct watched_name *watcher_find(const struct watcher *watcher, const char *path);
struct watched_name *watcher_first(const struct watcher *watcher);

/* Has a new entry in the directory cause a sweep at once. */
void watcher_add_directory(struct watcher *watcher, const char *path);

/* Brings the generations up to date. True if it swept, which is the time to look for new names. */
bool watcher_refresh(struct watcher *watcher);

/* Takes in what has been written and closed, and leaves the rest for the next refresh. */
void watcher_catch_up(struct watcher *watcher);

/* Waits until a refresh is due, always in the same virtual thread. False once that is cancelled. */
bool watcher_await(struct watcher *watcher);

/* Before that thread ends. */
void watcher_stop(struct watcher *watcher);

/* Wakes the readers of the name's other generations. */
void watcher_drop(struct watcher *watcher, struct watched_name *name,
                  struct generation *generation);
void watcher_wake_readers(const struct watched_name *name);
