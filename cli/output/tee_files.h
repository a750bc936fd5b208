/* The files that `tee` writes: any number, with few descriptors. One thread at a time finds and
 * makes them. Each is in a shard, and whoever has that shard's turn adds to it and writes it. */
#pragma once

#include "cli/input/catalog.h"
#include "core/base/buffer.h"
#include "core/base/hash_map.h"
#include "core/ops/turns.h"

/* Set the members up to `known`, zero the rest, and call out_files_init. */
struct out_files {
    bool appends;
    bool overwrites; /* a file that is there already */
    bool is_split;   /* the data names them, so none stays open, and none may be a link */
    struct known_files *known;

    struct hash_map files;
    struct arena paths;

    struct turns turns;
    struct out_shard {
        struct out_file *waiting; /* a list of those that have bytes to write */
        size_t held;
        size_t count;           /* of the files that have had any */
        char apart[CACHE_LINE]; /* from the next one's cache line */
    } shards[MAX_SHARDS];

    atomic_bool has_failed; /* to write to one that was not refused */
    char failure[512];      /* the first; to be read after the run */
};

void out_files_init(struct out_files *files, size_t threads);

/* The file of that name, which is made or emptied the first time. */
struct out_file *out_files_get(struct out_files *files, struct slice path, uint64_t hash);

/* NULL, or a message that says why nothing may be added to it. It lasts as long as the files. */
const char *out_file_refusal(const struct out_file *file);

/* Whether it has nothing in it or held for it. */
bool out_file_is_empty(const struct out_file *file);

/* A file must always be given the same shard. */
void out_file_add(struct out_file *file, struct out_shard *shard, struct slice text,
                  char terminator);

/* These write what is held. out_files_flush is false after a failure, and needs every turn over. */
void out_shard_flush(struct out_files *files, struct out_shard *shard);
bool out_files_flush(struct out_files *files);

void out_files_release(struct out_files *files);
