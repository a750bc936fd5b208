/* Being told of changes to files and directories. The queue is a descriptor, which is readable
 * while it has some. A watch is -1 if the system has none to give. One thread at a time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "core/base/buffer.h"

enum change_kind {
    CHANGE_WRITTEN,
    CHANGE_CLOSED,   /* by a writer */
    CHANGE_RELINKED, /* the file itself was renamed or deleted, or its mode changed */
    CHANGE_CREATED,  /* these three are of a name in a directory */
    CHANGE_MOVED_AWAY,
    CHANGE_MOVED_HERE,
    CHANGE_LOST, /* the queue was full, so anything may have happened */
    CHANGE_OTHER,
};

struct change {
    enum change_kind kind;
    int watch;
    uint32_t cookie;  /* is the same for the two halves of a rename */
    const char *name; /* or NULL */
};

int changes_open(void);
int changes_watch_file(int queue, int descriptor);

/* One directory always has the same watch. */
int changes_watch_directory(int queue, const char *path);
void changes_unwatch(int queue, int watch);

/* Visits the changes that are there. True if `visit` was for any of them. */
bool changes_read(int queue, struct buffer *scratch, bool (*visit)(void *, const struct change *),
                  void *context);

/* Whether every change to the file is told of, which those made by other machines are not. */
bool changes_are_told(int descriptor);
