#include "cli/values/utf8.h"

#include <endian.h>
#include <utf8proc.h>

#include "cli/values/cursor.h"
#include "core/base/ascii.h"

enum { REPLACEMENT = 0xfffd, SHARP_S = 0xdf, ZERO_WIDTH_JOINER = 0x200d, AS_EMOJI = 0xfe0f };

static bool is_ascii(char byte) {
    return (unsigned char)byte < 0x80;
}

size_t utf8_decode(struct slice text, int32_t *code) {
    if (is_ascii(text.bytes[0])) {
        *code = (unsigned char)text.bytes[0];
        return 1;
    }
    utf8proc_ssize_t size =
        utf8proc_iterate((const utf8proc_uint8_t *)text.bytes, (utf8proc_ssize_t)text.size, code);
    return size > 0 ? (size_t)size : 1;
}

void utf8_write(struct buffer *out, int32_t code) {
    out->size += (size_t)utf8proc_encode_char(code, (utf8proc_uint8_t *)buffer_reserve(out, 4));
}

/* Removes the first character from `text`, and returns its bytes. */
ALWAYS_INLINE struct slice take_character(struct slice *text, int32_t *code) {
    struct slice character = slice_first(*text, utf8_decode(*text, code));
    *text = slice_after(*text, character.size);
    return character;
}

/* Removes the ASCII from the front of `text`, and returns it. */
ALWAYS_INLINE struct slice take_ascii(struct slice *text) {
    size_t size = 0;
    if (text->size > 0 && !is_ascii(text->bytes[0]))
        return slice_first(*text, 0);
    for (uint64_t word; size + sizeof word <= text->size; size += sizeof word) {
        memcpy(&word, text->bytes + size, sizeof word);
        if (word & 0x8080808080808080)
            break;
    }
    while (size < text->size && is_ascii(text->bytes[size]))
        size++;
    struct slice ascii = slice_first(*text, size);
    *text = slice_after(*text, size);
    return ascii;
}

static bool is_printable_ascii(char byte) {
    return byte >= ' ' && byte <= '~';
}

bool utf8_is_valid(struct slice text) {
    int32_t code = 0;
    for (take_ascii(&text); text.size > 0 && code >= 0; take_ascii(&text))
        take_character(&text, &code);
    return code >= 0;
}

size_t utf8_length(struct slice text) {
    size_t length = take_ascii(&text).size;
    for (int32_t code; text.size > 0; length += 1 + take_ascii(&text).size)
        take_character(&text, &code);
    return length;
}

struct slice utf8_after(struct slice text, size_t characters) {
    for (int32_t code; characters > 0 && text.size > 0; characters--)
        take_character(&text, &code);
    return text;
}

/* Flips the case of the letters from `first` on. */
static void write_ascii_case(struct buffer *out, struct slice ascii, unsigned char first) {
    char *to = buffer_reserve(out, ascii.size);
    for (size_t at = 0; at < ascii.size; at += GLANCE) {
        glance seen = glance_at(ascii.bytes + at);
        seen ^= (glance)glance_between(seen, first, first + 'z' - 'a') & ('a' - 'A');
        memcpy(to + at, &seen, GLANCE);
    }
    out->size += ascii.size;
}

static void write_case(struct buffer *out, struct slice text, bool upper) {
    for (;;) {
        write_ascii_case(out, take_ascii(&text), upper ? 'a' : 'A');
        if (text.size == 0)
            return;
        int32_t code = 0;
        struct slice character = take_character(&text, &code);
        /* Unicode gives ß no upper case of one character, though utf8proc does. */
        if (code < 0 || code == SHARP_S)
            buffer_append(out, character);
        else
            utf8_write(out, upper ? utf8proc_toupper(code) : utf8proc_tolower(code));
    }
}

void utf8_write_upper(struct buffer *out, struct slice text) {
    write_case(out, text, true);
}

void utf8_write_lower(struct buffer *out, struct slice text) {
    write_case(out, text, false);
}

bool utf8_equal_caseless(struct slice a, struct slice b) {
    while (a.size > 0 && b.size > 0) {
        int32_t codes[2] = {0};
        struct slice left = take_character(&a, &codes[0]);
        if (!slice_equal(left, take_character(&b, &codes[1])) &&
            (codes[0] < 0 || codes[1] < 0 ||
             utf8proc_tolower(codes[0]) != utf8proc_tolower(codes[1])))
            return false;
    }
    return a.size == b.size;
}

void utf8_write_valid(struct buffer *out, struct slice text) {
    for (buffer_append(out, take_ascii(&text)); text.size > 0;
         buffer_append(out, take_ascii(&text))) {
        int32_t code = 0;
        take_character(&text, &code);
        utf8_write(out, code < 0 ? REPLACEMENT : code);
    }
}

/* Most Latin, Cyrillic and Chinese letters need no look at the tables. Zero for anything else. */
static size_t width_of_common_letter(int32_t code) {
    if ((code >= 0xc0 && code < 0x250) || (code >= 0x400 && code < 0x480))
        return 1;
    return code >= 0x4e00 && code < 0x9fa0 ? 2 : 0;
}

static bool misleads_terminal(int32_t code) {
    if (width_of_common_letter(code))
        return false;
    utf8proc_category_t category = utf8proc_category(code);
    bool reorders = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return reorders || category == UTF8PROC_CATEGORY_CC || category == UTF8PROC_CATEGORY_ZL ||
           category == UTF8PROC_CATEGORY_ZP;
}

void utf8_write_harmless(struct buffer *out, struct slice text) {
    for (buffer_append(out, take_while(&text, is_printable_ascii)); text.size > 0;
         buffer_append(out, take_while(&text, is_printable_ascii))) {
        int32_t code = 0;
        struct slice character = take_character(&text, &code);
        if (code == '\t' || code == '\n' || code == '\r')
            buffer_append(out, slice_of(code == '\t' ? "\\t" : code == '\n' ? "\\n" : "\\r"));
        else if (code < 0 || ascii_is_control(character.bytes[0]))
            buffer_escape(out, "\\x", character.bytes[0], 'a');
        else if (character.size > 1 && misleads_terminal(code))
            buffer_printf(out, "\\u%04x", (unsigned)code);
        else
            buffer_append(out, character);
    }
}

static size_t width_after(int32_t previous, int32_t code) {
    if (code == AS_EMOJI)
        return utf8proc_charwidth(previous) == 1;
    if (previous == ZERO_WIDTH_JOINER)
        return 0;
    size_t width = code < 0 || (code >= ' ' && code <= '~') ? 1 : width_of_common_letter(code);
    return width ? width : (size_t)utf8proc_charwidth(code);
}

size_t utf8_width(struct slice text) {
    size_t width = take_while(&text, is_printable_ascii).size;
    for (int32_t code = 0, previous = width > 0 ? ' ' : 0; text.size > 0; previous = code) {
        take_character(&text, &code);
        width += width_after(previous, code);
    }
    return width;
}

struct slice utf8_within(struct slice text, size_t columns) {
    struct slice rest = text;
    for (int32_t code = 0, previous = 0; rest.size > 0; previous = code) {
        const char *begin = take_character(&rest, &code).bytes;
        if (width_after(previous, code) > columns)
            return slice_between(text.bytes, begin);
        columns -= width_after(previous, code);
    }
    return text;
}
