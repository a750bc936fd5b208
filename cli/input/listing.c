#include "cli/input/listing.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>

struct walk {
    struct listing *listing;
    struct arena *arena;
    bool is_looked_at; /* afterwards, which gives each file its status */
};

static void add_file(struct walk *walk, const char *path, struct listed file) {
    file.name = log_name_read(path, walk->arena);
    file.input.name = slice_of(path);
    file.input.path = path;
    file.input.found = true;
    ARENA_PUSH(walk->arena, walk->listing->files, walk->listing->count, file);
}

static struct listed_directory directory_at(const char *path) {
    struct stat status = {0};
    stat(path, &status);
    return (struct listed_directory){path, identity_of(&status), status.st_mtim};
}

static void add_entry(struct walk *walk, const char *folder, const char *name, bool is_regular,
                      struct pattern pattern);

/* The empty path is the working directory. */
static void add_directory(struct walk *walk, const char *path, struct pattern pattern) {
    const char *opened = path[0] ? path : ".";
    const char *literal = pattern_literal(pattern);
    size_t known = walk->listing->directory_count;
    struct listed_directory directory = directory_at(opened);
    if (literal)
        add_entry(walk, path, literal, false, pattern);
    /* One that only leads to another directory may change as it likes. */
    if (walk->listing->directory_count == known)
        ARENA_PUSH(walk->arena, walk->listing->directories, walk->listing->directory_count,
                   directory);
    struct dirent **entries = NULL;
    int count = literal ? 0 : scandir(opened, &entries, NULL, NULL);
    if (count < 0)
        add_file(walk, opened, (struct listed){.rest = PATTERN_OF_ALL, .look.error = errno});
    for (int i = 0; i < count; free(entries[i++]))
        if (strcmp(entries[i]->d_name, ".") != 0 && strcmp(entries[i]->d_name, "..") != 0)
            add_entry(walk, path, entries[i]->d_name, entries[i]->d_type == DT_REG, pattern);
    free(entries);
}

static void add_entry(struct walk *walk, const char *folder, const char *name, bool is_regular,
                      struct pattern pattern) {
    struct listed file = {.rest = pattern_after(pattern, name)};
    if (file.rest.places == 0)
        return;
    const char *slash = !folder[0] || slice_ends(slice_of(folder), SLICE("/")) ? "" : "/";
    char *path = arena_allocate(walk->arena, strlen(folder) + strlen(name) + sizeof "/");
    stpcpy(stpcpy(stpcpy(path, folder), slash), name);
    struct stat status = {.st_mode = is_regular ? S_IFREG : 0};
    if (!(is_regular && walk->is_looked_at) && lstat(path, &status) != 0)
        file.look.error = errno;
    file.is_link = S_ISLNK(status.st_mode);
    if (file.is_link && stat(path, &status) != 0)
        file.look.error = errno;
    input_set_status(&file.input, &status);
    bool is_met = pattern_is_met(file.rest);
    if (file.look.error) {
        /* A link to nothing is a fault, and a name that has gone, or never was, is none. */
        if (file.look.error != ENOENT || (file.is_link && is_met))
            add_file(walk, path, (struct listed){.rest = PATTERN_OF_ALL, .look = file.look});
    } else if (S_ISREG(status.st_mode)) {
        file.input.kind = &input_by_path;
        if (is_met || pattern_literal(pattern) || log_name_is_archive(name))
            add_file(walk, path, file);
    } else if (S_ISDIR(status.st_mode) && !(file.is_link && pattern_is_recursive(pattern))) {
        add_directory(walk, path, file.rest);
    } else if (S_ISDIR(status.st_mode) || (S_ISFIFO(status.st_mode) && is_met)) {
        file.not_read = S_ISDIR(status.st_mode)
                            ? "this link to a directory is passed over; name it to have it read"
                            : "this pipe is passed over; name it to have it read";
        add_file(walk, path, file);
    }
}

/* A link such as `current` would have its file's lines counted twice. A file's own name wins. */
static void drop_repeats(struct listing *listing) {
    struct known_files seen;
    known_files_init(&seen);
    for (size_t i = 0; i < listing->directory_count; i++)
        known_files_add(&seen, listing->directories[i].identity, FILE_READ);
    struct listed *end = listing->files + listing->count;
    for (int is_link = 0; is_link <= 1; is_link++)
        for (struct listed *file = listing->files; file < end; file++)
            if (file->is_link == is_link && known_files_add(&seen, file->input.identity, FILE_READ))
                file->rest.places = 0;
    listing->count = 0;
    for (const struct listed *file = listing->files; file < end; file++)
        if (file->rest.places != 0)
            listing->files[listing->count++] = *file;
    known_files_release(&seen);
}

bool listing_make(const char *operand, const struct looker *looker, struct arena *arena,
                  struct listing *listing) {
    *listing = (struct listing){0};
    struct walk walk = {listing, arena, looker != NULL};
    struct stat status;
    bool exists = stat(operand, &status) == 0;
    if (strcmp(operand, "-") == 0 ||
        (exists ? !S_ISDIR(status.st_mode) : errno != ENOTDIR && !strpbrk(operand, "*?[")))
        return false;
    if (exists)
        add_directory(&walk, operand, PATTERN_OF_ALL);
    else
        add_directory(&walk, operand[0] == '/' ? "/" : "", pattern_read(operand, arena));
    if (listing->count > 0) {
        qsort(listing->files, listing->count, sizeof *listing->files, log_name_compare);
        if (looker)
            looker->look(looker->context, listing);
        drop_repeats(listing);
    }
    return exists || listing->count > 0;
}

bool listing_is_current(const struct listing *listing) {
    for (size_t i = 0; i < listing->directory_count; i++) {
        const struct listed_directory *then = &listing->directories[i];
        struct listed_directory now = directory_at(then->path);
        if (!identity_equal(now.identity, then->identity) ||
            memcmp(&now.modified, &then->modified, sizeof now.modified) != 0)
            return false;
    }
    return true;
}
