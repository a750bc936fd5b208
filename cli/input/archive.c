#include "cli/input/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>
#include <stdlib.h>

#include "core/base/memory.h"
#include "core/base/scan.h"

/* clang-format off */
#define ARCHIVE_FUNCTIONS(X) \
    X(archive_read_new) X(archive_read_free) X(archive_read_support_format_tar) \
    X(archive_read_support_format_zip_seekable) X(archive_read_support_format_raw) \
    X(archive_read_support_filter_compress) X(archive_read_support_filter_lz4) \
    X(archive_read_set_format_option) X(archive_read_set_seek_callback) X(archive_read_open2) \
    X(archive_read_next_header) X(archive_read_data) X(archive_filter_bytes) \
    X(archive_entry_pathname) X(archive_entry_filetype) X(archive_entry_hardlink) \
    X(archive_entry_size) X(archive_entry_mtime) X(archive_entry_is_encrypted) \
    X(archive_entry_sparse_count)
/* clang-format on */

LIBRARY(lib, "libarchive.so.13", ARCHIVE_FUNCTIONS);

enum { TAR_BLOCK = 512 };

static const char is_damaged[] = "the archive is damaged or cut short";

/* A walk through the headers. */
struct cursor {
    struct reader base; /* of the member that it is at */
    struct reader *bytes;
    uint64_t offset;
    struct buffer block;
    size_t read_size;
    const char *failure; /* of `bytes` */
    struct archive *archive;
    struct archive_entry *entry;
    bool is_spent;
};

static la_ssize_t read_block(struct archive *archive, void *context, const void **bytes) {
    (void)archive;
    struct cursor *cursor = context;
    size_t count = size_min(cursor->read_size,
                            cursor->bytes->size - size_min(cursor->offset, cursor->bytes->size));
    cursor->block.size = 0;
    if (count > 0 && (cursor->failure = cursor->bytes->read_at(cursor->bytes, &cursor->block,
                                                               cursor->offset, count)))
        return ARCHIVE_FATAL;
    cursor->offset += count;
    *bytes = cursor->block.bytes;
    return (la_ssize_t)count;
}

static la_int64_t seek_to(struct archive *archive, void *context, la_int64_t offset, int whence) {
    (void)archive;
    struct cursor *cursor = context;
    cursor->offset = (uint64_t)offset + (whence == SEEK_END   ? cursor->bytes->size
                                         : whence == SEEK_CUR ? cursor->offset
                                                              : 0);
    return (la_int64_t)cursor->offset;
}

static la_int64_t skip_over(struct archive *archive, void *context, la_int64_t count) {
    seek_to(archive, context, count, SEEK_CUR);
    return count;
}

static locale_t utf8_locale;

static void make_utf8_locale(void) {
    utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

/* The library gives names in the thread's locale, and none that the locale cannot spell. */
static bool next_header(struct cursor *cursor, const char **name) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_utf8_locale);
    locale_t earlier = uselocale(utf8_locale);
    int status = cursor->failure ? ARCHIVE_FATAL
                                 : lib.archive_read_next_header(cursor->archive, &cursor->entry);
    bool is_there = status == ARCHIVE_OK || status == ARCHIVE_WARN;
    if (is_there && name)
        *name = lib.archive_entry_pathname(cursor->entry);
    uselocale(earlier);
    cursor->is_spent = status == ARCHIVE_EOF;
    return is_there;
}

static enum pull read_member(struct reader *reader, struct buffer *into, size_t most,
                             const char **failure) {
    struct cursor *cursor = (struct cursor *)reader;
    la_ssize_t size = lib.archive_read_data(cursor->archive, buffer_reserve(into, most), most);
    if (size < 0)
        *failure = cursor->failure ? cursor->failure
                                   : "this member is damaged, or packed in a way that is not read";
    if (size <= 0)
        return PULL_END;
    into->size += (size_t)size;
    return PULL_READY;
}

static void close_cursor(struct reader *reader) {
    struct cursor *cursor = (struct cursor *)reader;
    lib.archive_read_free(cursor->archive);
    cursor->bytes->close(cursor->bytes);
    buffer_release(&cursor->block);
    free(cursor);
}

/* Only the formats that are meant are enabled, since some of the others start a program. */
static struct cursor *open_cursor(struct input *input, enum archive_format format,
                                  struct file_options options) {
    struct cursor *cursor = memory_allocate(sizeof *cursor);
    options = (struct file_options){.consumed = options.consumed};
    *cursor =
        (struct cursor){.base = {.read = read_member, .descriptor = -1, .close = close_cursor},
                        .bytes = input->kind->open(input, options),
                        .read_size = 8 * TAR_BLOCK,
                        .archive = memory_checked(lib.archive_read_new())};
    if (format == ARCHIVE_TAR) {
        lib.archive_read_support_format_tar(cursor->archive);
        lib.archive_read_set_format_option(cursor->archive, "tar", "read_concatenated_archives",
                                           "1");
    } else if (format == ARCHIVE_ZIP) {
        lib.archive_read_support_format_zip_seekable(cursor->archive);
    } else {
        lib.archive_read_support_format_raw(cursor->archive);
        lib.archive_read_support_filter_compress(cursor->archive);
        lib.archive_read_support_filter_lz4(cursor->archive);
    }
    lib.archive_read_set_seek_callback(cursor->archive, seek_to);
    if (!cursor->bytes->read_at)
        reader_fill(cursor->bytes, &cursor->block, 1, &cursor->failure);
    if ((!cursor->bytes->read_at ||
         lib.archive_read_open2(cursor->archive, cursor, NULL, read_block, skip_over, NULL) !=
             ARCHIVE_OK) &&
        !cursor->failure)
        cursor->failure = is_damaged;
    return cursor;
}

/* The `source` of an input that is unpacked. */
struct member {
    struct input *archive;
    enum archive_format format;
    size_t index;
    size_t count;         /* of a zip's members */
    size_t wanted_before; /* how many of the earlier ones are read */
};

static struct reader *open_member(struct input *input, struct file_options options) {
    const struct member *member = input->source;
    struct cursor *cursor = open_cursor(member->archive, member->format, options);
    for (size_t i = 0; i <= member->index; i++) {
        if (next_header(cursor, NULL))
            continue;
        const char *failure = cursor->failure ? cursor->failure : is_damaged;
        close_cursor(&cursor->base);
        return reader_of_nothing(failure);
    }
    cursor->read_size = DEFAULT_BLOCK_SIZE / 4;
    return &cursor->base;
}

const struct input_kind input_unpacked = {.open = open_member, .is_at_rest = true};

const char *input_move_to_spool(struct input *input, const struct spill *spool, uint64_t size,
                                struct arena *arena) {
    *input = (struct input){.name = input->name,
                            .kind = &input_by_descriptor,
                            .decoding = input->decoding,
                            .found = input->found,
                            .descriptor = spool->descriptor,
                            .modified = input->modified,
                            .is_part = true,
                            .offset = spool->size - size,
                            .size = size};
    return spool->error
               ? arena_printf(arena, "an archive needs room in %s, which --temp-dir names: %s",
                              spool->budget->spill_directory, strerror(spool->error))
               : NULL;
}

/* Copies what the reader gives. Returns NULL, or why the spool has failed. */
static const char *copy_to_spool(struct unpacking with, struct reader *reader, struct input *input,
                                 const char **failure) {
    struct buffer block = {0};
    uint64_t size = 0;
    for (bool more = true; more && !with.spool->error && !budget_is_withdrawn(with.budget);
         block.size = 0) {
        more = reader_fill(reader, &block, DEFAULT_BLOCK_SIZE, failure);
        size += spill_append(with.spool, buffer_slice(&block)).size;
    }
    buffer_release(&block);
    return input_move_to_spool(input, with.spool, size, with.arena);
}

/* To reach a member again means to read the headers before it, and all of a zip's directory.
 * Nothing is copied until that has cost as much as a small archive does, so that few members need
 * no temporary file. */
static bool is_quicker_to_copy(struct member member, uint64_t size) {
    enum { FEW_MEMBERS = 64, BYTES_FOR_A_HEADER = 4 << 10, LISTED_FOR_A_HEADER = 4 };
    size_t headers = member.index + member.count / LISTED_FOR_A_HEADER;
    size_t read_again = member.wanted_before * size_max(member.count, member.index);
    return read_again >= (size_t)FEW_MEMBERS * FEW_MEMBERS && size < headers * BYTES_FOR_A_HEADER;
}

/* Returns NULL, or what keeps the walk from going on. */
static const char *place_member(struct unpacking with, struct cursor *cursor, struct member member,
                                struct input *input) {
    if (member.format == ARCHIVE_TAR && lib.archive_entry_sparse_count(cursor->entry) == 0) {
        uint64_t offset = (uint64_t)lib.archive_filter_bytes(cursor->archive, 0);
        uint64_t room = cursor->bytes->size - size_min(offset, cursor->bytes->size);
        input->is_part = true;
        input->offset += offset;
        input->failure = input->size > room ? "this member is cut short" : NULL;
        input->size = size_min(input->size, room);
        return NULL;
    }
    if (is_quicker_to_copy(member, input->size)) {
        const char *failure = NULL;
        const char *full = copy_to_spool(with, &cursor->base, input, &failure);
        input->failure = failure;
        return full;
    }
    input->kind = &input_unpacked;
    input->source = memcpy(ARENA_NEW(with.arena, struct member), &member, sizeof member);
    return NULL;
}

/* Adds the member's names to its archive's, one by one. */
static void name_member(struct listed *file, struct slice path, struct arena *arena) {
    for (path = arena_copy(arena, path); path.size > 0;) {
        const char *name = arena_string(arena, take_until(&path, '/'));
        if (!name[0] || strcmp(name, ".") == 0)
            continue;
        if (strcmp(name, "..") != 0)
            file->rest = pattern_after(file->rest, name);
        file->input.name = slice_of(arena_printf(arena, "%s/%s", file->input.name.bytes, name));
    }
}

static const char *add_member(struct unpacking with, struct cursor *cursor, struct member member,
                              const char *path, struct listed *file) {
    *file = (struct listed){.input = *member.archive, .rest = file->rest};
    struct input *input = &file->input;
    input->reached = 0;
    input->start.size = 0;
    input->size = (uint64_t)lib.archive_entry_size(cursor->entry);
    if (member.format != ARCHIVE_OF_ONE) {
        input->found = true;
        input->modified = (struct timespec){.tv_sec = lib.archive_entry_mtime(cursor->entry)};
        name_member(
            file,
            slice_of(path ? path : arena_printf(with.arena, "(member %zu)", member.index + 1)),
            with.arena);
    }
    file->name = log_name_read(input->name.bytes, with.arena);
    if (!pattern_is_met(file->rest) && !log_name_is_archive(input->name.bytes))
        file->rest.places = 0;
    if (file->rest.places != 0 && lib.archive_entry_is_encrypted(cursor->entry))
        return "the archive is encrypted";
    return file->rest.places != 0 ? place_member(with, cursor, member, input) : NULL;
}

/* The library takes a tar that stops between two members for a whole one. */
static bool has_end_mark(struct cursor *cursor, uint64_t end_of_data) {
    return cursor->bytes->size >= (end_of_data + TAR_BLOCK - 1) / TAR_BLOCK * TAR_BLOCK + TAR_BLOCK;
}

static size_t count_members(struct member member, const struct budget *budget) {
    struct cursor *cursor = open_cursor(member.archive, member.format, (struct file_options){0});
    size_t count = 0;
    while (!budget_is_withdrawn(budget) && next_header(cursor, NULL))
        count++;
    close_cursor(&cursor->base);
    return count;
}

static const char *walk_members(struct unpacking with, struct member member, struct pattern pattern,
                                struct listing *members, size_t *hidden) {
    if (member.format == ARCHIVE_ZIP)
        member.count = count_members(member, with.budget);
    struct cursor *cursor = open_cursor(member.archive, member.format, (struct file_options){0});
    const char *failure = NULL;
    uint64_t end_of_data = 0;
    for (const char *path;
         !failure && !budget_is_withdrawn(with.budget) && next_header(cursor, &path);
         member.index++) {
        bool is_sparse = lib.archive_entry_sparse_count(cursor->entry) > 0;
        end_of_data = (uint64_t)(lib.archive_filter_bytes(cursor->archive, 0) +
                                 (is_sparse ? 0 : lib.archive_entry_size(cursor->entry)));
        if (lib.archive_entry_filetype(cursor->entry) != AE_IFREG ||
            lib.archive_entry_hardlink(cursor->entry))
            continue;
        struct listed file = {.rest = pattern};
        failure = add_member(with, cursor, member, path, &file);
        if (!failure && file.rest.places != 0) {
            ARENA_PUSH(with.arena, members->files, members->count, file);
            member.wanted_before++;
        }
        *hidden += file.rest.places == 0 && pattern_is_met(pattern);
    }
    if (!failure &&
        !(cursor->is_spent && (member.format != ARCHIVE_TAR || has_end_mark(cursor, end_of_data))))
        failure = cursor->failure ? cursor->failure : is_damaged;
    close_cursor(&cursor->base);
    return failure;
}

const char *archive_list(struct unpacking with, const struct listed *archive,
                         struct listing *members, size_t *hidden) {
    *members = (struct listing){0};
    if (!library_load(&lib_library))
        return lib_library.absence;
    struct input *input =
        memcpy(ARENA_NEW(with.arena, struct input), &archive->input, sizeof *input);
    input->name = slice_of(arena_string(with.arena, input->name));
    input->path = input->path ? arena_string(with.arena, slice_of(input->path)) : NULL;

    /* Members are not stored in the order to read them, so what is compressed is decoded once. */
    const char *broke_off = NULL;
    const char *failure = NULL;
    struct reader *bytes = input->kind->open(input, (struct file_options){0});
    if (!decoding_is_needless(bytes, archive->look.archive)) {
        bytes = decoding_reader(bytes, input->decoding, PASSES_ARCHIVES);
        failure = copy_to_spool(with, bytes, input, &broke_off);
    }
    bytes->close(bytes);
    if (failure)
        return failure;
    failure = walk_members(with, (struct member){input, archive->look.archive->archive},
                           archive->rest, members, hidden);
    if (members->count > 0)
        qsort(members->files, members->count, sizeof *members->files, log_name_compare);
    return broke_off ? broke_off : failure;
}
