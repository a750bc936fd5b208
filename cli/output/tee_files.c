#include "cli/output/tee_files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/values/cursor.h"
#include "core/base/hash.h"
#include "core/os/file.h"

struct out_file {
    const char *path;    /* NULL until it has been made */
    const char *refusal; /* or NULL */
    int descriptor;      /* or -1 */
    struct identity identity;
    bool is_empty;
    bool is_stale;   /* it is to be emptied when it is next opened */
    bool is_counted; /* by its shard */
    struct buffer bytes;
    struct out_file *next;
};

void out_files_init(struct out_files *files, size_t threads) {
    hash_map_init(&files->files, sizeof(struct out_file));
    turns_init(&files->turns, files->is_split && threads > 1 ? MAX_SHARDS : 1);
}

#define CANNOT_WRITE "'tee' cannot write to %.300s: %s"

static void fail(struct out_files *files, const char *path, const char *why) {
    if (!atomic_exchange(&files->has_failed, true))
        snprintf(files->failure, sizeof files->failure, CANNOT_WRITE, path, why);
}

static int flags_for(const struct out_files *files) {
    return O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY | (files->is_split ? O_NOFOLLOW : 0);
}

static bool open_file(const struct out_files *files, struct out_file *file) {
    int flags = flags_for(files) | O_CREAT | (file->is_stale ? O_TRUNC : 0);
    file->is_stale = false;
    if (file->descriptor < 0)
        file->descriptor = open(file->path, flags, 0666);
    return file->descriptor >= 0;
}

static const char *errno_text(const struct out_files *files) {
    return errno == ELOOP && files->is_split ? "it is a link, and the data named it"
                                             : strerror(errno);
}

static void close_file(struct out_files *files, struct out_file *file) {
    if (file->descriptor >= 0 && close(file->descriptor) != 0)
        fail(files, file->path, strerror(errno));
    file->descriptor = -1;
}

/* Opening such a name anew would give another position in the file, and the two would collide. */
static int descriptor_named(struct slice path) {
    int number = slice_equal(path, SLICE("/dev/stdout"))   ? STDOUT_FILENO
                 : slice_equal(path, SLICE("/dev/stderr")) ? STDERR_FILENO
                                                           : -1;
    bool is_numbered =
        slice_take(&path, SLICE("/dev/fd/")) || slice_take(&path, SLICE("/proc/self/fd/"));
    return is_numbered && !(take_number(&path, 1, 6, &number) && path.size == 0) ? -1 : number;
}

/* Opens a file that was there. Returns why it cannot be written, or NULL. */
static const char *take_over(struct out_files *files, struct out_file *file) {
    struct stat status;
    if (!open_file(files, file) || fstat(file->descriptor, &status) != 0)
        return errno_text(files);
    unsigned uses = known_files_add(files->known, identity_of(&status), FILE_TEED);
    if (!(uses & FILE_TEED))
        file->identity = identity_of(&status);
    if (uses & FILE_READ)
        return "it is also an input";
    if (uses & (FILE_OUTPUT | FILE_MESSAGES))
        return uses & FILE_OUTPUT ? "stdout goes there too; name it \"/dev/stdout\""
                                  : "stderr goes there too; name it \"/dev/stderr\"";
    if (uses)
        return "another 'tee' writes to it";
    file->is_empty = !files->appends || status.st_size == 0;
    if (files->appends || !S_ISREG(status.st_mode))
        return NULL;
    if (!files->overwrites)
        return "it exists, and the data named it; give overwrite=true or append=true";
    /* Emptying a large file is slow, so where there are many it is left to their shards. */
    file->is_stale = files->is_split;
    return file->is_stale || ftruncate(file->descriptor, 0) == 0 ? NULL : strerror(errno);
}

static void open_first(struct out_files *files, struct out_file *file) {
    int own = files->is_split ? -1 : descriptor_named(slice_of(file->path));
    file->descriptor =
        own >= 0 ? fcntl(own, F_DUPFD_CLOEXEC, 0)
                 : known_files_create(files->known, file->path, flags_for(files), FILE_TEED);
    const char *fault = NULL;
    if (file->descriptor < 0 && (own >= 0 || errno != EEXIST))
        fault = strerror(errno);
    else if (file->descriptor < 0)
        fault = take_over(files, file);
    else if (own < 0)
        file->identity = identity_of_descriptor(file->descriptor);
    else if (known_files_add(files->known, identity_of_descriptor(own), 0) & FILE_READ)
        fault = "it is also an input";
    if (fault)
        file->refusal = arena_printf(&files->paths, CANNOT_WRITE, file->path, fault);
}

struct out_file *out_files_get(struct out_files *files, struct slice path, uint64_t hash) {
    struct out_file *file = hash_map_intern(&files->files, path, hash);
    if (!file->path) {
        *file = (struct out_file){arena_string(&files->paths, path), .is_empty = true};
        open_first(files, file);
        if (files->is_split)
            close_file(files, file);
    }
    return file;
}

const char *out_file_refusal(const struct out_file *file) {
    return file->refusal;
}

bool out_file_is_empty(const struct out_file *file) {
    return file->is_empty;
}

void out_file_add(struct out_file *file, struct out_shard *shard, struct slice text,
                  char terminator) {
    if (file->bytes.size == 0) {
        file->next = shard->waiting;
        shard->waiting = file;
        shard->count += !file->is_counted;
        file->is_counted = true;
        file->is_empty = false;
    }
    buffer_append_padded(&file->bytes, text);
    buffer_push(&file->bytes, terminator);
    shard->held += text.size + 1;
}

void out_shard_flush(struct out_files *files, struct out_shard *shard) {
    enum { FEW_FILES = 256 };
    for (struct out_file *file = shard->waiting; file; file = file->next) {
        if (!open_file(files, file) ||
            !file_write_all(file->descriptor, buffer_slice(&file->bytes)))
            fail(files, file->path, errno_text(files));
        if (files->is_split)
            close_file(files, file);
        bool is_worth_keeping = shard->count * files->turns.count <= FEW_FILES &&
                                file->bytes.size * shard->count <= 4 * shard->held;
        file->bytes.size = 0;
        if (!is_worth_keeping)
            buffer_release(&file->bytes);
    }
    shard->waiting = NULL;
    shard->held = 0;
}

bool out_files_flush(struct out_files *files) {
    for (size_t i = 0; i < files->turns.count; i++)
        out_shard_flush(files, &files->shards[i]);
    return !files->has_failed;
}

void out_files_release(struct out_files *files) {
    size_t cursor = 0;
    for (struct out_file *file; (file = hash_map_next(&files->files, &cursor));) {
        close_file(files, file);
        known_files_drop(files->known, file->identity, FILE_TEED);
        buffer_release(&file->bytes);
    }
    hash_map_release(&files->files);
    turns_release(&files->turns);
    arena_release(&files->paths);
}
