#include "cli/input/listing.h"

#include <dirent.h>
#include <errno.h>
#include <glob.h>
#include <stdlib.h>

#include "core/base/hash.h"
#include "core/base/hash_map.h"
#include "core/base/memory.h"

struct walk {
    struct listing *listing;
    struct arena *arena;
};

static void add_file(struct walk *walk, const char *path, struct listed file) {
    file.name = log_name_read(path, walk->arena);
    ARENA_PUSH(walk->arena, walk->listing->files, walk->listing->count, file);
}

static void add_entry(struct walk *walk, const char *path, bool enters_link);

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

static void add_directory(struct walk *walk, const char *path) {
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, is_visible, NULL);
    if (count < 0) {
        add_file(walk, path, (struct listed){.error = errno});
        return;
    }
    ARENA_PUSH(walk->arena, walk->listing->directories, walk->listing->directory_count, path);
    const char *slash = slice_ends(slice_of(path), SLICE("/")) ? "" : "/";
    for (int i = 0; i < count; free(entries[i++]))
        add_entry(walk, arena_printf(walk->arena, "%s%s%s", path, slash, entries[i]->d_name),
                  false);
    free(entries);
}

static void add_entry(struct walk *walk, const char *path, bool enters_link) {
    struct listed file = {0};
    if (lstat(path, &file.status) != 0)
        file.error = errno;
    file.is_link = S_ISLNK(file.status.st_mode);
    if (file.is_link && stat(path, &file.status) != 0)
        file.error = errno;
    if (file.error || S_ISREG(file.status.st_mode))
        add_file(walk, path, file);
    else if (S_ISDIR(file.status.st_mode) && (enters_link || !file.is_link))
        add_directory(walk, path);
}

static bool add_matches(struct walk *walk, const char *pattern) {
    glob_t matches = {0};
    int status =
        strpbrk(pattern, "*?[") ? glob(pattern, GLOB_NOSORT, NULL, &matches) : GLOB_NOMATCH;
    if (status == GLOB_NOSPACE)
        memory_exhausted();
    for (size_t i = 0; i < matches.gl_pathc; i++)
        add_entry(walk, arena_string(walk->arena, slice_of(matches.gl_pathv[i])), true);
    globfree(&matches);
    return status == 0;
}

/* True the first time. */
static bool claim_identity(struct hash_map *seen, const struct stat *status) {
    uint64_t identity[2 + PADDING / sizeof(uint64_t)] = {status->st_dev, status->st_ino};
    struct slice key = {(const char *)identity, 2 * sizeof(uint64_t)};
    size_t known = seen->count;
    hash_map_intern(seen, key, hash_bytes(key));
    return seen->count > known;
}

/* A link such as `current` would have its file's lines counted twice. */
static void drop_links_to_listed(struct listing *listing) {
    struct hash_map seen = {0};
    for (size_t i = 0; i < listing->count; i++)
        if (!listing->files[i].is_link)
            claim_identity(&seen, &listing->files[i].status);
    size_t kept = 0;
    for (const struct listed *file = listing->files; file < listing->files + listing->count; file++)
        if (!file->is_link || file->error || claim_identity(&seen, &file->status))
            listing->files[kept++] = *file;
    listing->count = kept;
    hash_map_release(&seen);
}

bool listing_make(const char *operand, struct arena *arena, struct listing *listing) {
    *listing = (struct listing){0};
    struct walk walk = {listing, arena};
    struct stat status;
    bool exists = stat(operand, &status) == 0;
    if (strcmp(operand, "-") == 0 ||
        (exists ? !S_ISDIR(status.st_mode) : !add_matches(&walk, operand)))
        return false;
    if (exists)
        add_directory(&walk, operand);
    if (listing->count > 1) {
        qsort(listing->files, listing->count, sizeof *listing->files, log_name_compare);
        drop_links_to_listed(listing);
    }
    return true;
}
