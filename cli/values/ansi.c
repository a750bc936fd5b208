#include "cli/values/ansi.h"

#include "cli/values/cursor.h"
#include "core/base/buffer.h"
#include "core/base/scan.h"

/* From after its ESC. One that is cut off ends with its line. */
ALWAYS_INLINE const char *after_sequence(const char *at, const char *end) {
    bool is_control = at < end && *at == '[';
    if (is_control || at == end || !ascii_is_one_of(*at, "]PX^_")) {
        char highest = is_control ? '?' : '/';
        for (at += is_control; at < end && *at >= ' ' && *at <= highest;)
            at++;
        return at + (at < end && *at != '\n');
    }
    while (at < end && !ascii_is_one_of(*at, "\a\033\n"))
        at++;
    return at + (at < end && *at == '\a');
}

struct slice ansi_strip(struct slice text, struct arena *arena) {
    if (!slice_has(text, '\033'))
        return text;
    char *bytes = arena_allocate(arena, text.size);
    char *to = bytes;
    for (const char *at = text.bytes, *end = slice_end(text); at < end;) {
        struct slice rest = slice_between(at, end);
        size_t plain = scan.nth_byte(rest, '\033', 0);
        copy_padded(to, slice_first(rest, plain));
        to += plain;
        at += plain;
        while (at < end && *at == '\033')
            at = after_sequence(at + 1, end);
    }
    return slice_between(bytes, to);
}

struct slice ansi_last_draft(struct slice line) {
    for (const char *cr; (cr = memrchr(line.bytes, '\r', line.size));) {
        struct slice draft = slice_between(cr + 1, slice_end(line));
        if (ascii_trim(draft).size > 0)
            return draft;
        line = slice_between(line.bytes, cr);
    }
    return line;
}
