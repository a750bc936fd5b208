#include "cli/input/known_files.h"

#include "core/base/hash.h"

#include <fcntl.h>

struct identity identity_of_descriptor(int descriptor) {
    struct stat status;
    return fstat(descriptor, &status) == 0 ? identity_of(&status) : (struct identity){0};
}

void known_files_init(struct known_files *known) {
    pthread_mutex_init(&known->lock, NULL);
    hash_map_init(&known->uses, sizeof(uint64_t));
}

void known_files_release(struct known_files *known) {
    hash_map_release(&known->uses);
    pthread_mutex_destroy(&known->lock);
}

static unsigned change(struct known_files *known, struct identity identity, unsigned added,
                       unsigned dropped) {
    if (identity_equal(identity, (struct identity){0}))
        return 0;
    struct identity padded[1 + PADDING / sizeof identity] = {identity};
    struct slice key = {(const char *)padded, sizeof identity};
    uint64_t *uses = added ? hash_map_intern(&known->uses, key, hash_bytes(key))
                           : hash_map_find(&known->uses, key, hash_bytes(key));
    unsigned before = uses ? (unsigned)*uses : 0;
    if (uses)
        *uses = (before | added) & ~dropped;
    return before;
}

unsigned known_files_add(struct known_files *known, struct identity identity, unsigned uses) {
    pthread_mutex_lock(&known->lock);
    unsigned before = change(known, identity, uses, 0);
    pthread_mutex_unlock(&known->lock);
    return before;
}

int known_files_create(struct known_files *known, const char *path, int flags, unsigned uses) {
    pthread_mutex_lock(&known->lock);
    int descriptor = open(path, flags | O_CREAT | O_EXCL, 0666);
    if (descriptor >= 0) /* a deleted file may have had its number */
        change(known, identity_of_descriptor(descriptor), uses, ~uses);
    pthread_mutex_unlock(&known->lock);
    return descriptor;
}

void known_files_drop(struct known_files *known, struct identity identity, unsigned uses) {
    pthread_mutex_lock(&known->lock);
    change(known, identity, 0, uses);
    pthread_mutex_unlock(&known->lock);
}
