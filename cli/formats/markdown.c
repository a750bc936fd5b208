#include "cli/formats/markdown.h"

#include "cli/values/cursor.h"
#include "cli/values/utf8.h"

/* A colon or a dot could complete a link that GitHub finds by itself, or an emoji's name. */
static bool is_markup(struct slice text, size_t at) {
    char c = text.bytes[at];
    char next = byte_at(text, at + 1);
    bool within_word = at > 0 && ascii_is_word(text.bytes[at - 1]) && text.bytes[at - 1] != '_' &&
                       ascii_is_word(next) && next != '_';
    return ascii_is_one_of(c, "\\|*`[]~$@#!") || (c == '_' && !within_word) ||
           (c == ':' && (next == '/' || ascii_is_letter(next))) ||
           (c == '.' && at >= 3 &&
            ascii_equal_caseless((struct slice){text.bytes + at - 3, 3}, SLICE("www")));
}

ALWAYS_INLINE glance_test never_markup(glance seen) {
    return glance_alphanumeric(seen) | glance_among(seen, " \",-/");
}

void markdown_write_cell(struct buffer *out, struct slice text, struct buffer *scratch) {
    size_t mark = scratch->size;
    utf8_write_harmless(scratch, text);
    text = slice_after(buffer_slice(scratch), mark);
    for (struct slice rest = text;; rest = slice_after(rest, 1)) {
        buffer_append_padded(out, take_run(&rest, never_markup));
        if (rest.size == 0)
            break;
        char c = rest.bytes[0];
        if (ascii_is_one_of(c, "<>&")) {
            buffer_append(out, c == '<'   ? SLICE("&lt;")
                               : c == '>' ? SLICE("&gt;")
                                          : SLICE("&amp;"));
            continue;
        }
        if (is_markup(text, text.size - rest.size))
            buffer_push(out, '\\');
        buffer_push(out, c);
    }
    scratch->size = mark;
}

void markdown_write_code(struct buffer *out, struct slice text, struct buffer *scratch) {
    if (slice_has(text, '|') || slice_has(text, '`') || ascii_trim(text).size == 0) {
        markdown_write_cell(out, text, scratch);
        return;
    }
    buffer_push(out, '`');
    utf8_write_harmless(out, text);
    buffer_push(out, '`');
}
