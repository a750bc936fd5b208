/* Files by their identity, whatever their names: the set of those that a run reads and writes. Only
 * regular files count. Safe from any thread. */
#pragma once

#include <pthread.h>
#include <sys/stat.h>

#include "core/base/hash_map.h"

/* Zeroed for what is no regular file or directory. */
struct identity {
    uint64_t device, inode;
};

static inline struct identity identity_of(const struct stat *status) {
    return S_ISREG(status->st_mode) || S_ISDIR(status->st_mode)
               ? (struct identity){status->st_dev, status->st_ino}
               : (struct identity){0};
}

static inline bool identity_equal(struct identity a, struct identity b) {
    return a.device == b.device && a.inode == b.inode;
}

struct identity identity_of_descriptor(int descriptor);

enum file_use {
    FILE_READ = 1 << 0,
    FILE_OUTPUT = 1 << 1,
    FILE_MESSAGES = 1 << 2,
    FILE_TEED = 1 << 3
};

struct known_files {
    pthread_mutex_t lock;
    struct hash_map uses;
};

void known_files_init(struct known_files *known);
void known_files_release(struct known_files *known);

/* Adds some uses, or none, and returns those that it had before. */
unsigned known_files_add(struct known_files *known, struct identity identity, unsigned uses);
/* Makes a new file, which has the uses before anybody can ask about it. Returns what open does. */
int known_files_create(struct known_files *known, const char *path, int flags, unsigned uses);
void known_files_drop(struct known_files *known, struct identity identity, unsigned uses);
