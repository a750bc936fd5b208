/* What a file's name says of its place among a log's rotations. */
#pragma once

#include "core/base/arena.h"

/* In the order that they are read. */
enum rotation { ROTATION_DATED, ROTATION_NUMBERED, ROTATION_NONE };

struct log_name {
    const char *path;
    const char *live; /* the path without its rotation and its compression */
    size_t unpacked;  /* the size of the path without its compression */
    enum rotation rotation;
    uint64_t number;
};

/* Borrows `path`. May look whether a file of the live name exists. */
struct log_name log_name_read(const char *path, struct arena *arena);

/* For qsort: logs in natural order, each with its oldest rotation first. */
int log_name_compare(const void *left, const void *right);

static inline bool log_name_is_packed(const struct log_name *name) {
    return name->path[name->unpacked] != '\0';
}

static inline bool log_name_is_live(const struct log_name *name) {
    return name->rotation == ROTATION_NONE && !log_name_is_packed(name);
}

/* The names of all that is beside the path in its directory, in the order of log_name_compare. */
const struct log_name *log_name_neighbours(const char *path, struct arena *arena, size_t *count);

/* Whether it is named as an archive is. Only its contents can tell for sure. */
bool log_name_is_archive(const char *path);

/* The path without a suffix such as .gz. */
struct slice log_name_without_compression(struct slice path);
