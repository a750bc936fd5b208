/* The files that a directory or a pattern stands for. */
#pragma once

#include "cli/input/input.h"
#include "cli/input/log_name.h"
#include "cli/input/pattern.h"

struct listed {
    struct log_name name; /* first, for its comparison */
    struct input input;   /* with no kind if it is no regular file */
    struct pattern rest;  /* if it is not met, only members of an archive can meet it */
    struct input_look look;
    bool is_link;
    const char *not_read; /* why, if that is no error */
};

struct listed_directory {
    const char *path;
    struct identity identity;
    struct timespec modified;
};

/* Lives in the arena that it is made in. */
struct listing {
    struct listed *files; /* in the order to read them, and each file once */
    size_t count;
    struct listed_directory *directories; /* where more may appear */
    size_t directory_count;
};

/* Calls input_look_at for each file that has a kind. */
struct looker {
    void (*look)(void *context, struct listing *listing);
    void *context;
};

/* False if the operand is neither a directory, nor a pattern that matches something, nor a path
 * through a file. The name of something that exists is no pattern. The looker may be NULL. */
bool listing_make(const char *operand, const struct looker *looker, struct arena *arena,
                  struct listing *listing);

/* Whether no name has come to or gone from its directories since. */
bool listing_is_current(const struct listing *listing);
