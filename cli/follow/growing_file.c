#include "cli/follow/growing_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/input/log_name.h"
#include "core/os/file.h"

/* What is written just before a truncation cannot be seen. A file that grew twice within this time
 * is busy enough for that to be likely. */
#define BUSY_SPAN SECONDS

static void note_truncation(struct growing_file *file, uint64_t size, int64_t now) {
    if (file->truncated && size < file->size_since)
        file->loss = LOST_LINES;
    if (!file->truncated && file->grew_at[1] > now - BUSY_SPAN)
        file->loss = LOST_PERHAPS;
    file->truncated = true;
    file->size_since = size;
}

bool growing_file_look(struct growing_file *file) {
    struct stat status;
    if (fstat(file->descriptor, &status) != 0)
        return true;
    file->is_deleted = status.st_nlink == 0;
    uint64_t size = (uint64_t)status.st_size;
    int64_t now = clock_now(file->clock);
    struct excerpt head = file->head;
    if (!file->truncated && head.size < EXCERPT_SIZE && size > head.offset + head.size)
        head = excerpt_take(file->descriptor, size_min(hole_end(file->descriptor, 0), size), size);
    /* These come last, to vouch for what was seen before them. */
    if (file->truncated || size < file->size || !excerpt_holds(&file->head, file->descriptor) ||
        !excerpt_holds(&file->recent, file->descriptor)) {
        note_truncation(file, size, now);
    } else if (size > file->size) {
        file->head = head;
        file->size = size;
        file->grew_at[1] = file->grew_at[0];
        file->grew_at[0] = now;
    }
    return file->truncated || file->offset != size;
}

/* logrotate's copytruncate leaves what the file had under the name of a rotation. */
static int open_copy(const struct growing_file *file) {
    struct arena arena = {0};
    size_t count = 0;
    const struct log_name *names =
        file->path && file->head.size > 0 ? log_name_neighbours(file->path, &arena, &count) : NULL;
    int copy = -1;
    while (copy < 0 && count-- > 0) {
        if (names[count].rotation == ROTATION_NONE || strcmp(names[count].live, file->path) != 0)
            continue;
        copy = open(names[count].path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        struct stat status;
        if (copy >= 0 &&
            !(fstat(copy, &status) == 0 && S_ISREG(status.st_mode) &&
              excerpt_holds(&file->head, copy) && excerpt_holds(&file->recent, copy))) {
            close(copy);
            copy = -1;
        }
    }
    arena_release(&arena);
    return copy;
}

static ssize_t read_sound_bytes(struct growing_file *file, char *bytes, size_t most) {
    uint64_t offset = file->offset;
    if (!file->truncated && offset == 0 && file->skips_hole)
        offset = hole_end(file->descriptor, 0);
    most = size_min(most, file->pause_at - size_min(offset, file->pause_at));
    ssize_t size = file->truncated ? 0 : pread(file->descriptor, bytes, most, (off_t)offset);
    if (size >= 0)
        growing_file_look(file);
    if (!file->truncated) {
        if (size > 0)
            file->offset = offset;
        return size;
    }
    if (!file->searched)
        file->copy = open_copy(file);
    file->searched = true;
    file->offset = size_max(file->offset, file->skips_hole ? file->head.offset : 0);
    return file->copy < 0 ? 0 : pread(file->copy, bytes, most, (off_t)file->offset);
}

static enum pull read_growing(struct reader *reader, struct buffer *into, size_t most,
                              const char **failure) {
    struct growing_file *file = (struct growing_file *)reader;
    char *bytes = buffer_reserve(into, most);
    ssize_t size = read_sound_bytes(file, bytes, most);
    if (size > 0) {
        excerpt_advance(&file->recent, file->offset, (struct slice){bytes, (size_t)size});
        file->offset += (size_t)size;
        into->size += (size_t)size;
        return PULL_READY;
    }
    if (size == 0 && (file->offset >= file->pause_at || !(file->truncated || file->final)))
        return PULL_LATER;
    if (file->truncated && file->offset < file->size)
        file->loss = LOST_LINES;
    if (size < 0 || file->truncated)
        *failure = size < 0 ? strerror(errno) : "the file was truncated";
    return PULL_END;
}

static void keep_open(struct reader *reader) {
    (void)reader;
}

void growing_file_init(struct growing_file *file, int descriptor, const char *path,
                       const struct clock *clock) {
    *file =
        (struct growing_file){{.read = read_growing, .descriptor = descriptor, .close = keep_open},
                              descriptor,
                              path,
                              clock,
                              .pause_at = UINT64_MAX,
                              .grew_at = {INT64_MIN, INT64_MIN},
                              .copy = -1};
    growing_file_look(file);
}

void growing_file_release(struct growing_file *file) {
    if (file->copy >= 0)
        close(file->copy);
    buffer_release(&file->earlier_heads);
}

void growing_file_restart(struct growing_file *file) {
    enum { MOST_HEADS = 64 };
    struct growing_file old = *file;
    file->earlier_heads = (struct buffer){0};
    growing_file_release(file);
    growing_file_init(file, old.descriptor, old.path, old.clock);
    file->skips_hole = old.skips_hole;
    file->earlier_heads = old.earlier_heads;
    if (file->earlier_heads.size == MOST_HEADS * sizeof old.head)
        buffer_drop_front(&file->earlier_heads, sizeof old.head);
    buffer_write(&file->earlier_heads, &old.head, sizeof old.head);
}

static bool start_alike(const struct excerpt *a, const struct excerpt *b) {
    size_t size = size_min(a->size, b->size);
    return size > 0 && memcmp(a->bytes, b->bytes, size) == 0;
}

bool growing_file_is_copied_in(const struct growing_file *file, const struct growing_file *other) {
    const struct excerpt *earlier = (const void *)file->earlier_heads.bytes;
    for (size_t i = 0; i < file->earlier_heads.size / sizeof *earlier; i++)
        if (start_alike(&earlier[i], &other->head))
            return true;
    return start_alike(&file->head, &other->head);
}
