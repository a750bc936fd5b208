#include "cli/output/tee_files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/hash.h"
#include "core/os/file.h"

struct out_file {
    const char *path; /* NULL until it has been made */
    int descriptor;   /* or -1 */
    struct buffer bytes;
    struct out_file *next;
};

void out_files_init(struct out_files *files) {
    hash_map_init(&files->files, sizeof(struct out_file));
}

static void fail(struct out_files *files, const char *path, const char *why) {
    if (!files->failure[0])
        snprintf(files->failure, sizeof files->failure, "cannot write to %.300s: %s", path, why);
}

static bool open_file(struct out_files *files, struct out_file *file) {
    int flags =
        O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY | (files->is_split ? O_NOFOLLOW : 0);
    if (file->descriptor < 0 && (file->descriptor = open(file->path, flags, 0666)) < 0)
        fail(files, file->path,
             errno == ELOOP && files->is_split ? "it is a link, and the data named it"
                                               : strerror(errno));
    return file->descriptor >= 0;
}

static void close_file(struct out_files *files, struct out_file *file) {
    if (file->descriptor >= 0 && close(file->descriptor) != 0)
        fail(files, file->path, strerror(errno));
    file->descriptor = -1;
}

struct out_file *out_files_get(struct out_files *files, struct slice path, uint64_t hash) {
    struct out_file *file = hash_map_intern(&files->files, path, hash);
    if (file->path || files->failure[0])
        return files->failure[0] ? NULL : file;
    *file = (struct out_file){arena_string(&files->paths, path), -1};
    struct stat status;
    bool is_open = open_file(files, file) && fstat(file->descriptor, &status) == 0;
    /* /dev/stdout may be a file that the shell has been told to append to. */
    bool empties = is_open && !files->appends && S_ISREG(status.st_mode) &&
                   !slice_starts(path, SLICE("/dev/std"));
    if (is_open && known_files_add(files->known, identity_of(&status), 0) & FILE_READ)
        fail(files, file->path, "it is also an input");
    else if (!is_open || (empties && ftruncate(file->descriptor, 0) != 0))
        fail(files, file->path, strerror(errno));
    if (files->is_split)
        close_file(files, file);
    return files->failure[0] ? NULL : file;
}

void out_files_add(struct out_files *files, struct out_file *file, struct slice text,
                   char terminator) {
    if (file->bytes.size == 0) {
        file->next = files->waiting;
        files->waiting = file;
    }
    buffer_append_padded(&file->bytes, text);
    buffer_push(&file->bytes, terminator);
    files->held += text.size + 1;
}

bool out_files_flush(struct out_files *files) {
    enum { FEW_FILES = 256 };
    for (struct out_file *file = files->waiting; file; file = file->next) {
        if (open_file(files, file) && !file_write_all(file->descriptor, buffer_slice(&file->bytes)))
            fail(files, file->path, strerror(errno));
        if (files->is_split)
            close_file(files, file);
        bool is_worth_keeping = files->files.count <= FEW_FILES &&
                                file->bytes.size * files->files.count <= 4 * files->held;
        file->bytes.size = 0;
        if (!is_worth_keeping)
            buffer_release(&file->bytes);
    }
    files->waiting = NULL;
    files->held = 0;
    return !files->failure[0];
}

void out_files_release(struct out_files *files) {
    size_t cursor = 0;
    for (struct out_file *file; (file = hash_map_next(&files->files, &cursor));) {
        if (file->path)
            close_file(files, file);
        buffer_release(&file->bytes);
    }
    hash_map_release(&files->files);

    arena_release(&files->paths);
}
