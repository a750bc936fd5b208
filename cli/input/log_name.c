#include "cli/input/log_name.h"

#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/base/ascii.h"

static size_t digits_at(struct slice text, size_t at) {
    size_t count = 0;
    while (at + count < text.size && ascii_is_digit(text.bytes[at + count]))
        count++;
    return count;
}

struct slice log_name_without_compression(struct slice path) {
    static const char *const suffixes[] = {".gz",  ".zst",  ".xz", ".bz2",
                                           ".lz4", ".lzma", ".Z",  ".gz.tmp"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (slice_ends(path, slice_of(suffixes[i])))
            return slice_first(path, path.size - strlen(suffixes[i]));
    return path;
}

/* 20261226, 2026-12-26, 2026-12 or the seconds since 1970. */
static bool starts_date(struct slice name, size_t at) {
    size_t digits = digits_at(name, at);
    struct slice rest = slice_after(name, at);
    if (!slice_starts(rest, SLICE("20")) && !slice_starts(rest, SLICE("1")))
        return false;
    return digits >= 8 ||
           (digits == 4 && digits_at(name, at + 5) == 2 && ascii_is_one_of(rest.bytes[4], "-_."));
}

/* A date and whatever clock or count follows it, with the separator before it. */
static struct slice find_date(struct slice name) {
    for (size_t at = 1; at < name.size; at++) {
        if (!ascii_is_one_of(name.bytes[at - 1], "-_.") || !starts_date(name, at))
            continue;
        size_t end = at + digits_at(name, at);
        while (digits_at(name, end + 1) > 0 && ascii_is_one_of(name.bytes[end], "-_.:T"))
            end += 1 + digits_at(name, end + 1);
        return slice_between(name.bytes + at - 1, name.bytes + end);
    }
    return slice_first(name, 0);
}

/* The ".12" at the end. The parts of a split file have zeros in front, and an address has another
 * number there. */
static struct slice find_number(struct slice name) {
    enum { MOST_DIGITS = 4 };
    const char *dot = memrchr(name.bytes, '.', name.size);
    if (!dot || dot == name.bytes)
        return slice_first(name, 0);
    struct slice suffix = slice_between(dot, slice_end(name));
    size_t digits = digits_at(suffix, 1);
    const char *before = dot;
    while (before > name.bytes && ascii_is_digit(before[-1]))
        before--;
    bool counts = digits > 0 && digits + 1 == suffix.size && digits <= MOST_DIGITS &&
                  (digits == 1 || suffix.bytes[1] != '0') &&
                  (before == dot || (before > name.bytes && before[-1] != '.'));
    return slice_first(suffix, counts ? SIZE_MAX : 0);
}

static const char *without(struct slice path, struct slice part, struct arena *arena) {
    size_t before = (size_t)(part.bytes - path.bytes);
    char *shorter = arena_string(arena, path);
    memmove(shorter + before, shorter + before + part.size, path.size - before - part.size + 1);
    return shorter;
}

struct log_name log_name_read(const char *path, struct arena *arena) {
    struct slice unpacked = log_name_without_compression(slice_of(path));
    const char *slash = memrchr(path, '/', unpacked.size);
    struct slice name = slice_between(slash ? slash + 1 : path, slice_end(unpacked));
    struct slice part = find_date(name);
    if (part.size > 0)
        return (struct log_name){path, without(unpacked, part, arena), unpacked.size,
                                 ROTATION_DATED};
    part = find_number(name);
    if (part.size == 0 && slice_ends(name, SLICE(".log"))) {
        /* app.1.log may as well be the first of several logs, unless there is an app.log. */
        part = find_number(slice_first(name, name.size - strlen(".log")));
        if (part.size > 0 && access(without(unpacked, part, arena), F_OK) != 0)
            part.size = 0;
    }
    return (struct log_name){path, without(unpacked, part, arena), unpacked.size,
                             part.size > 0 ? ROTATION_NUMBERED : ROTATION_NONE,
                             part.size > 0 ? strtoull(part.bytes + 1, NULL, 10) : 0};
}

int log_name_compare(const void *left, const void *right) {
    const struct log_name *a = left;
    const struct log_name *b = right;
    int order = strverscmp(a->live, b->live);
    if (order != 0)
        return order;
    if (a->rotation != b->rotation)
        return a->rotation < b->rotation ? -1 : 1;
    if (a->number != b->number)
        return a->number > b->number ? -1 : 1;
    if (a->rotation == ROTATION_NONE && log_name_is_packed(a) != log_name_is_packed(b))
        return log_name_is_packed(a) ? -1 : 1;
    return strverscmp(a->path, b->path);
}

const struct log_name *log_name_neighbours(const char *path, struct arena *arena, size_t *count) {
    const char *slash = strrchr(path, '/');
    const char *folder = arena_string(arena, slice_between(path, slash ? slash + 1 : path));
    struct log_name *names = NULL;
    DIR *entries = opendir(slash ? folder : ".");
    *count = 0;
    for (const struct dirent *entry; entries && (entry = readdir(entries));)
        ARENA_PUSH(arena, names, *count,
                   log_name_read(arena_printf(arena, "%s%s", folder, entry->d_name), arena));
    if (entries)
        closedir(entries);
    if (names)
        qsort(names, *count, sizeof *names, log_name_compare);
    return names;
}

bool log_name_is_archive(const char *path) {
    static const char *const suffixes[] = {".zip", ".tar",  ".tgz", ".txz",
                                           ".tbz", ".tbz2", ".tzst"};
    struct slice name = log_name_without_compression(slice_of(path));
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (ascii_equal_caseless(
                slice_after(name, name.size - size_min(name.size, strlen(suffixes[i]))),
                slice_of(suffixes[i])))
            return true;
    return false;
}
