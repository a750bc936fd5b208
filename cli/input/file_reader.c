#include "cli/input/file_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/input/excerpt.h"
#include "core/base/memory.h"
#include "core/os/mapping.h"
#include "core/stream/splitter.h"

enum { EXCERPTS = 5 };

struct file_reader {
    struct reader base;
    int descriptor;
    struct file_options options;
    struct stat opened;
    bool may_widen;  /* a pipe that still has its first size */
    uint64_t start;  /* after any hole */
    uint64_t offset; /* for `read` */
    size_t excerpt_count;
    struct excerpt excerpts[EXCERPTS];
    struct mapping mapping;
};

static void count_bytes(const struct file_reader *file, size_t count) {
    if (file->options.consumed)
        *file->options.consumed += count;
}

/* Wide pipes draw on a quota for each user, past which all of that user's new pipes are tiny. So
 * only one that its writer fills is widened, and only to a block. */
static void widen_if_full(struct file_reader *file, size_t size, size_t most) {
    enum { USUAL_SIZE = 64 << 10 };
    if (!file->may_widen || size < size_min(most, USUAL_SIZE / 2))
        return;
    file->may_widen = false;
    if (fcntl(file->descriptor, F_GETPIPE_SZ) < DEFAULT_BLOCK_SIZE)
        fcntl(file->descriptor, F_SETPIPE_SZ, DEFAULT_BLOCK_SIZE);
}

static enum pull read_stream(struct reader *reader, struct buffer *into, size_t most,
                             const char **failure) {
    struct file_reader *file = (struct file_reader *)reader;
    if (poll(&(struct pollfd){file->descriptor, POLLIN, 0}, 1, 0) <= 0)
        return PULL_LATER;
    ssize_t size = read(file->descriptor, buffer_reserve(into, most), most);
    if (size < 0 && (errno == EAGAIN || errno == EINTR))
        return PULL_LATER;
    if (size < 0)
        *failure = strerror(errno);
    if (size <= 0)
        return PULL_END;
    into->size += (size_t)size;
    count_bytes(file, (size_t)size);
    widen_if_full(file, (size_t)size, most);
    return PULL_READY;
}

/* Asked after a read, so that what was read before any change is known to be sound. */
static bool was_only_appended_to(const struct file_reader *file) {
    struct stat now;
    if (file->excerpt_count == 0 || fstat(file->descriptor, &now) != 0 ||
        (now.st_size == file->opened.st_size && now.st_blocks == file->opened.st_blocks &&
         memcmp(&now.st_ctim, &file->opened.st_ctim, sizeof now.st_ctim) == 0))
        return true;
    for (size_t i = 0; i < file->excerpt_count; i++)
        if (!excerpt_holds(&file->excerpts[i], file->descriptor))
            return false;
    return true;
}

static const char *read_range(struct reader *reader, struct buffer *into, uint64_t offset,
                              size_t count) {
    const struct file_reader *file = (const struct file_reader *)reader;
    char *bytes = buffer_reserve(into, count);
    ssize_t size = 1;
    for (size_t done = 0; done < count && size > 0; done += (size_t)size)
        size = pread(file->descriptor, bytes + done, count - done,
                     (off_t)(file->start + offset + done));
    if (size < 0)
        return strerror(errno);
    if (size == 0 || !was_only_appended_to(file))
        return "the file was truncated or rewritten while it was being read, and is cut short";
    into->size += count;
    count_bytes(file, count);
    return NULL;
}

static const char *borrow(struct reader *reader, uint64_t offset) {
    struct file_reader *file = (struct file_reader *)reader;
    mapping_enter(&file->mapping);
    return file->mapping.bytes + file->start + offset;
}

static bool give_back(struct reader *reader, struct slice borrowed, size_t used) {
    struct file_reader *file = (struct file_reader *)reader;
    bool held = mapping_leave(&file->mapping, borrowed) && was_only_appended_to(file);
    count_bytes(file, held ? used : 0);
    return held;
}

static enum pull read_in_order(struct reader *reader, struct buffer *into, size_t most,
                               const char **failure) {
    struct file_reader *file = (struct file_reader *)reader;
    size_t count = size_min(most, reader->size - file->offset);
    *failure = count == 0 ? file->options.failure : read_range(reader, into, file->offset, count);
    if (count == 0 || *failure)
        return PULL_END;
    file->offset += count;
    return PULL_READY;
}

static void close_file(struct reader *reader) {
    struct file_reader *file = (struct file_reader *)reader;
    mapping_close(&file->mapping);
    if (file->options.moves_offset && reader->read_at)
        lseek(file->descriptor, (off_t)(file->start + reader->size), SEEK_SET);
    if (!file->options.borrows)
        close(file->descriptor);
    free(reader);
}

/* Files of /proc and /sys have no blocks, and a size of a page at most that means nothing. */
static bool has_true_size(const struct stat *status) {
    enum { LARGEST_PAGE = 64 << 10 };
    return S_ISREG(status->st_mode) && (status->st_blocks > 0 || status->st_size > LARGEST_PAGE);
}

static void prepare_ranges(struct file_reader *file, struct file_options options) {
    uint64_t start = options.offset;
    uint64_t end = options.size > 0 ? start + options.size - 1 : (uint64_t)file->opened.st_size;
    bool changes_unseen = end - size_min(start, end) > options.read_at_once;
    /* The splitter drops a short hole by itself. */
    file->start = size_min(
        options.skips_hole && changes_unseen ? hole_end(file->descriptor, start) : start, end);
    file->base = (struct reader){read_in_order, options.failure ? NULL : read_range,
                                 .size = end - file->start, .descriptor = -1, .close = close_file};
    uint64_t spread = file->base.size - size_min(file->base.size, EXCERPT_SIZE);
    for (; changes_unseen && file->excerpt_count < EXCERPTS; file->excerpt_count++)
        file->excerpts[file->excerpt_count] = excerpt_take(
            file->descriptor, file->start + spread * file->excerpt_count / (EXCERPTS - 1), end);
    if (options.maps_from > 0 && file->base.size >= options.maps_from)
        mapping_open(&file->mapping, file->descriptor, end);
    if (file->mapping.bytes) {
        file->base.borrow = borrow;
        file->base.give_back = give_back;
    }
}

struct reader *file_reader_of(int descriptor, struct file_options options) {
    struct stat status = options.status ? *options.status : (struct stat){0};
    if (descriptor < 0 || (!options.status && fstat(descriptor, &status) != 0))
        return reader_of_nothing(strerror(errno));
    struct file_reader *file = memory_allocate(sizeof *file);
    *file =
        (struct file_reader){{.read = read_stream, .descriptor = descriptor, .close = close_file},
                             descriptor,
                             options,
                             status,
                             S_ISFIFO(status.st_mode)};
    /* What has no blocks is read at the descriptor's own offset, which an earlier reader may have
     * moved. */
    if (has_true_size(&status) || (options.size > 1 && options.offset > 0))
        prepare_ranges(file, options);
    else if (options.borrows && S_ISREG(status.st_mode))
        lseek(descriptor, (off_t)options.offset, SEEK_SET);
    return &file->base;
}
