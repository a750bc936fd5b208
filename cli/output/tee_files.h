/* The files that `tee` writes: any number, with few descriptors. One thread at a time. */
#pragma once

#include "cli/input/catalog.h"
#include "core/base/buffer.h"
#include "core/base/hash_map.h"

/* Set the members up to `known`, zero the rest, and call out_files_init. */
struct out_files {
    bool appends;
    bool overwrites; /* a file that is there already */
    bool is_split;   /* the data names them, so none stays open, and none may be a link */
    struct known_files *known;

    struct hash_map files;
    struct arena paths;

    struct out_file *waiting; /* a list of those that have bytes to write */
    size_t held;
    char failure[512]; /* the first, or empty */
};

void out_files_init(struct out_files *files);

/* The file of that name, which is made or emptied the first time. NULL after a failure. */
struct out_file *out_files_get(struct out_files *files, struct slice path, uint64_t hash);

/* Whether it has nothing in it or held for it. */
bool out_file_is_empty(const struct out_file *file);

void out_files_add(struct out_files *files, struct out_file *file, struct slice text,
                   char terminator);

/* Writes what is held. False after a failure. */
bool out_files_flush(struct out_files *files);

void out_files_release(struct out_files *files);
