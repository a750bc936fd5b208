/* Side files: what a pipeline reads besides its inputs, such as a table. They come through the same
 * door, so they may be compressed, in an archive or on a pipe, and the run knows that it reads
 * them. */
#pragma once

#include "cli/input/inputs.h"

/* Knows the source that a query is reading, so that another thread can cancel it. */
struct reading_now {
    pthread_mutex_t lock;
    struct spliterator *source; /* or NULL */
};

/* Cancels the source at once if the budget has been withdrawn. */
void reading_now_set(struct reading_now *now, struct spliterator *source,
                     const struct budget *budget);
void reading_now_cancel(struct reading_now *now);

/* What the side files of one query have in common. All of it is borrowed. */
struct side_files {
    struct catalog *beside;
    struct budget *budget;
    struct reading_now *now; /* or NULL */
    const char *encoding;    /* or NULL */
    bool raw;
};

/* It must not move. One thread at a time. */
struct side_file {
    const struct side_files *all;
    char *name;
    struct catalog catalog;
    struct run run; /* with a pool and the budget; the rest is the caller's to fill in */
    struct inputs inputs;
    struct spliterator *source;
};

void side_file_open(struct side_file *file, const struct side_files *all, const char *name,
                    size_t threads);

/* Returns why some of it was not read, in the arena, or NULL. The source's own notes are apart. */
const char *side_file_close(struct side_file *file, struct arena *arena);

struct side_lines {
    struct slice *each; /* padded */
    size_t count;
    size_t size; /* of them all, with their ends */
};

/* Reads it into the arena, and stops past `limit` bytes. Returns why it could not, or NULL. */
const char *side_file_lines(const struct side_files *all, const char *name, size_t limit,
                            struct arena *arena, struct side_lines *lines);
