/* Opening files, and knowing them again.
 *
 * Between the listing and the reading, a rotation may rename a file, compress it, or copy and empty
 * it. Its name is therefore only the first place to look. */
#include "cli/input/input.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "cli/input/log_name.h"
#include "core/base/ascii.h"
#include "core/base/hash.h"
#include "core/os/file.h"

enum { START_SIZE = 1 << 10, LARGEST_COPY = 16 << 10 };

void input_set_status(struct input *input, const struct stat *status) {
    input->identity = identity_of(status);
    input->modified = status->st_mtim;
    input->changed = status->st_ctim;
    input->size = S_ISREG(status->st_mode) ? (uint64_t)status->st_size -
                                                 size_min(input->offset, (uint64_t)status->st_size)
                                           : UNKNOWN_SIZE;
}

/* Takes `bytes` over, and leaves the start of its text in `start`. */
static const struct magic *read_start(struct reader *bytes, const struct decoding *decoding,
                                      struct buffer *start) {
    struct reader *text = decoding_reader(bytes, decoding, PASSES_ARCHIVES);
    start->size = 0;
    reader_fill(text, start, START_SIZE, &(const char *){NULL});
    start->size = size_min(start->size, START_SIZE);
    const struct magic *archive = decoding_archive(text);
    text->close(text);
    return archive;
}

static struct reader *read_part(const struct input *input, int descriptor,
                                struct file_options options) {
    options.offset = input->offset;
    if (input->is_part) {
        options.size = input->size + 1;
        options.failure = input->failure;
    }
    return file_reader_of(descriptor, options);
}

/* Looking for a hole costs a system call, so it waits until there is a sign of one. */
static const struct magic *read_start_of_file(const struct input *input, int descriptor,
                                              const struct stat *status, struct buffer *start) {
    struct file_options options = {.read_at_once = SIZE_MAX, .status = status, .borrows = true};
    const struct magic *archive =
        read_start(read_part(input, descriptor, options), input->decoding, start);
    if (slice_span_of(buffer_slice(start), '\0') < SHORTEST_HOLE || input->decoding->encoding)
        return archive;
    options.read_at_once = 0;
    options.skips_hole = true;
    return read_start(read_part(input, descriptor, options), input->decoding, start);
}

static bool starts_alike(const struct input *input, int descriptor, const struct stat *status) {
    struct buffer start = {0};
    read_start_of_file(input, descriptor, status, &start);
    bool is_alike =
        start.size >= input->start.size &&
        hash_bytes(slice_first(buffer_slice(&start), input->start.size)) == input->start.hash;
    buffer_release(&start);
    return is_alike;
}

/* Whether the open file has what was listed. */
static bool is_listed_one(const struct input *input, int descriptor, const struct stat *status,
                          bool may_be_copy) {
    bool is_same = identity_equal(identity_of(status), input->identity);
    if (is_same && memcmp(&status->st_ctim, &input->changed, sizeof input->changed) == 0)
        return true;
    if (input->start.size > 0)
        return (is_same || may_be_copy) && starts_alike(input, descriptor, status);
    return is_same && (uint64_t)status->st_size >= input->offset + input->size;
}

static int open_if_listed(const struct input *input, const char *path, bool may_be_copy,
                          struct stat *status) {
    int descriptor = file_open(path);
    if (descriptor < 0 ||
        (fstat(descriptor, status) == 0 && is_listed_one(input, descriptor, status, may_be_copy)))
        return descriptor;
    close(descriptor);
    errno = ENOENT;
    return -1;
}

/* Under another name, or else as a copy or an archive among the log's rotations. */
static int open_moved(const struct input *input, struct stat *status) {
    struct arena arena = {0};
    struct log_name own = log_name_read(input->path, &arena);
    size_t count = 0;
    const struct log_name *names = log_name_neighbours(input->path, &arena, &count);
    int descriptor = -1;
    for (int may_be_copy = 0; may_be_copy <= 1; may_be_copy++) {
        for (size_t i = count; descriptor < 0 && i-- > 0;) {
            if (stat(names[i].path, status) != 0 || !S_ISREG(status->st_mode))
                continue;
            if (may_be_copy ? strcmp(names[i].live, own.live) == 0 &&
                                  status->st_ctim.tv_sec >= input->changed.tv_sec
                            : identity_equal(identity_of(status), input->identity))
                descriptor = open_if_listed(input, names[i].path, may_be_copy, status);
        }
    }
    arena_release(&arena);
    return descriptor;
}

static struct reader *read_as_before(struct input *input, int descriptor,
                                     struct file_options options) {
    uint64_t reached = 0;
    bool is_same = identity_equal(identity_of(options.status), input->identity);
    uint64_t size = (uint64_t)options.status->st_size -
                    size_min(input->offset, (uint64_t)options.status->st_size);
    if (is_same && !atomic_compare_exchange_strong(&input->reached, &reached, size + 1))
        options.size = reached;
    return read_part(input, descriptor, options);
}

static struct reader *open_by_path(struct input *input, struct file_options options) {
    if (input->copy.size > 0 && (input->copy.size == input->size || options.takes_thinned))
        return reader_of_bytes(input->copy, options.consumed);
    struct stat status;
    int descriptor = open_if_listed(input, input->path, false, &status);
    if (descriptor < 0 && errno != ENOENT)
        return reader_of_nothing(strerror(errno));
    if (descriptor < 0)
        descriptor = open_moved(input, &status);
    if (descriptor < 0)
        return reader_of_nothing(
            input->size == 0 ? NULL
                             : "the file was removed, emptied or replaced before it could be read");
    options.status = &status;
    return read_as_before(input, descriptor, options);
}

static struct reader *open_by_descriptor(struct input *input, struct file_options options) {
    struct stat status;
    if (fstat(input->descriptor, &status) != 0)
        return reader_of_nothing(strerror(errno));
    options.status = &status;
    options.borrows = true;
    options.moves_offset = input->descriptor == STDIN_FILENO;
    return read_as_before(input, input->descriptor, options);
}

static struct reader *open_stream(struct input *input, struct file_options options) {
    options.borrows = !input->path;
    return file_reader_of(input->path ? file_open(input->path) : input->descriptor, options);
}

const struct input_kind input_by_path = {.open = open_by_path, .is_at_rest = true};
const struct input_kind input_by_descriptor = {.open = open_by_descriptor, .is_at_rest = true};
const struct input_kind input_stream = {.open = open_stream};

/* As grep judges, by a NUL. But a crash leaves long runs of those in a file that is otherwise text.
 */
static bool is_binary(struct slice start) {
    if (!slice_has(start, '\0'))
        return false;
    for (size_t at = 0; at < start.size; at++) {
        size_t nuls = slice_span_of(slice_after(start, at), '\0');
        if (nuls > 0 ? nuls < SHORTEST_HOLE && at + nuls < START_SIZE
                     : ascii_is_control(start.bytes[at]) &&
                           !ascii_is_one_of(start.bytes[at], "\t\n\r\f\b\a\x1b"))
            return true;
        at += nuls - (nuls > 0);
    }
    return false;
}

/* A file that gives more or less than its size is left to the reader, as is one that starts with a
 * NUL, and so may have a hole. */
static bool take_copy(struct input *input, int descriptor, struct copies *copies) {
    if (!copies || input->is_part || input->size > LARGEST_COPY)
        return false;
    char *bytes = arena_allocate(&copies->arena, input->size + 1);
    if (pread(descriptor, bytes, input->size + 1, 0) == (ssize_t)input->size && bytes[0] != '\0')
        input->copy = (struct slice){bytes, input->size};
    return input->copy.size > 0;
}

static bool is_plain(struct slice text) {
    return !magic_find(slice_first(text, MAGIC_SPAN), MAGIC_NO_MORE, &(bool){false});
}

/* `before` is the arena as it was without the copy. */
static void thin_copy(struct input *input, struct copies *copies, const struct arena *before,
                      struct buffer *thinned) {
    if (!copies->thinner || !is_plain(input->copy))
        return;
    thinned->size = 0;
    splitter_thin(copies->thinner, input->copy, thinned);
    if (!is_plain(buffer_slice(thinned))) /* a line may have moved to where tar has its mark */
        return;
    arena_rewind(&copies->arena, before);
    input->copy = arena_copy(&copies->arena, buffer_slice(thinned));
}

struct input_look input_look_at(struct input *input, struct copies *copies) {
    struct arena before = copies ? copies->arena : (struct arena){0};
    struct input_look look = {0};
    struct buffer start = {0};
    if (input->kind == &input_unpacked) {
        look.archive =
            read_start(input->kind->open(input, (struct file_options){0}), input->decoding, &start);
    } else {
        int descriptor = input->path ? file_open(input->path) : input->descriptor;
        struct stat status = {0};
        if (descriptor < 0 || fstat(descriptor, &status) != 0)
            look.error = errno;
        /* One that cannot be opened still has an identity, by which it is reported only once. */
        if (!input->is_part && (!look.error || (input->path && stat(input->path, &status) == 0)))
            input_set_status(input, &status);
        /* To read a file of /proc, which has no size, may use it up. */
        if (!look.error && input->size > 0)
            look.archive =
                take_copy(input, descriptor, copies)
                    ? read_start(reader_of_bytes(input->copy, NULL), input->decoding, &start)
                    : read_start_of_file(input, descriptor, &status, &start);
        if (input->path && descriptor >= 0)
            close(descriptor);
    }
    input->start = (struct input_start){hash_bytes(buffer_slice(&start)), start.size};
    look.is_binary = input->decoding->terminator != '\0' && is_binary(buffer_slice(&start));
    if (look.archive || look.is_binary)
        input->copy = empty_slice;
    if (copies && input->copy.size == 0)
        arena_rewind(&copies->arena, &before);
    else if (copies)
        thin_copy(input, copies, &before, &start);
    buffer_release(&start);
    return look;
}

bool input_is_copied_in(struct input *input, struct input *other) {
    struct reader *texts[] = {
        decoding_reader(input->kind->open(input, (struct file_options){0}), input->decoding, 0),
        decoding_reader(other->kind->open(other, (struct file_options){0}), other->decoding, 0)};
    struct buffer blocks[2] = {{0}};
    bool is_copied = true;
    for (bool more = true; more && is_copied; blocks[0].size = 0) {
        more = reader_fill(texts[0], &blocks[0], DEFAULT_BLOCK_SIZE, &(const char *){NULL});
        reader_fill(texts[1], &blocks[1], blocks[0].size, &(const char *){NULL});
        is_copied = slice_starts(buffer_slice(&blocks[1]), buffer_slice(&blocks[0]));
        if (is_copied && blocks[0].size > 0)
            buffer_drop_front(&blocks[1], blocks[0].size);
    }
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        texts[i]->close(texts[i]);
        buffer_release(&blocks[i]);
    }
    return is_copied;
}
