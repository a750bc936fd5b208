#include "cli/values/ansi.h"

#include "cli/values/cursor.h"

static const char *after_string(const char *at, const char *end) {
    while (at < end && !ascii_is_one_of(*at, "\a\033\n"))
        at++;
    return at + (at < end && *at == '\a');
}

/* One that is cut off ends with its line. */
static const char *after_sequence(const char *at, const char *end) {
    char highest = '/';
    if (at < end && *at == '[') {
        highest = '?';
        at++;
    } else if (at < end && ascii_is_one_of(*at, "]PX^_")) {
        return after_string(at, end);
    }
    while (at < end && *at >= ' ' && *at <= highest)
        at++;
    return at == end || *at == '\n' ? at : at + 1;
}

struct slice ansi_strip(struct slice text, struct arena *arena) {
    if (!slice_has(text, '\033'))
        return text;
    char *bytes = arena_allocate(arena, text.size + GLANCE);
    char *to = bytes;
    const char *at = text.bytes;
    const char *end = slice_end(text);
    while (at < end) {
        glance seen = glance_at(at);
        size_t kept = glance_until((glance_test)(seen == '\033'));
        memcpy(to, &seen, sizeof seen);
        to += kept;
        at += kept;
        if (kept < GLANCE && at < end)
            at = after_sequence(at + 1, end);
    }
    return slice_between(bytes, to - (at - end)); /* the last glance may have gone past the end */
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
