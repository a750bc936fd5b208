#include "cli/values/ansi.h"

#include "cli/values/cursor.h"

static struct slice after_bytes_in(struct slice text, char lowest, char highest) {
    while (text.size > 0 && text.bytes[0] >= lowest && text.bytes[0] <= highest)
        text = slice_after(text, 1);
    return text;
}

/* One that is cut off ends with its line. */
static struct slice after_sequence(struct slice text) {
    bool is_string = ascii_is_one_of(byte_at(text, 0), "]PX^_");
    if (!is_string) {
        char highest = take_char(&text, '[') ? '?' : '/';
        text = after_bytes_in(text, ' ', highest);
        return slice_after(text, byte_at(text, 0) != '\n');
    }
    while (text.size > 0 && !take_char(&text, '\a') && !ascii_is_one_of(text.bytes[0], "\033\n"))
        text = slice_after(text, 1);
    return text;
}

struct slice ansi_strip(struct slice text, struct arena *arena) {
    if (!slice_has(text, '\033'))
        return text;
    char *bytes = arena_allocate(arena, text.size);
    char *to = bytes;
    for (const char *escape; (escape = memchr(text.bytes, '\033', text.size));) {
        to = mempcpy(to, text.bytes, (size_t)(escape - text.bytes));
        text = after_sequence(slice_between(escape + 1, slice_end(text)));
    }
    return slice_between(bytes, mempcpy(to, text.bytes, text.size));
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
