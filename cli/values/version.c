#include "cli/values/version.h"

#include "cli/values/cursor.h"

/* What may follow some numbers, lowest first; and within a suffix, what may come next. */
enum { BEFORE_RELEASE = 1, RELEASE, AFTER_RELEASE, MORE_NUMBERS };
enum { END, NUMBER, WORD };

static bool is_version_byte(char c) {
    return ascii_is_word(c) || ascii_is_one_of(c, ".-+~");
}

bool version_is_valid(struct slice text) {
    enum { LONGEST = 250 };
    text = ascii_trim(text);
    take_one_of(&text, "vV");
    return ascii_is_digit(byte_at(text, 0)) && count_while(text, is_version_byte) == text.size &&
           text.size <= LONGEST;
}

/* False if it was zero. */
static bool write_number(struct buffer *out, char kind, struct slice digits) {
    digits = slice_after(digits, slice_span_of(digits, '0'));
    buffer_push(out, kind);
    buffer_push(out, (char)digits.size);
    buffer_append(out, digits);
    return digits.size > 0;
}

/* 1.1.1w, 9.6p1 and 1.0.post1 are patches of their release. Any other suffix leads up to it. */
static char place_of_suffix(struct slice suffix) {
    bool attached = !take_one_of(&suffix, ".-_~");
    struct slice word = take_while(&suffix, ascii_is_letter);
    if (suffix.size == 0 && (word.size == 0 || ascii_equal_caseless(word, SLICE("final")) ||
                             ascii_equal_caseless(word, SLICE("release"))))
        return RELEASE;
    bool patches = (attached && word.size == 1 && (suffix.size == 0 || word.bytes[0] == 'p')) ||
                   ascii_equal_caseless(word, SLICE("post"));
    return patches ? AFTER_RELEASE : BEFORE_RELEASE;
}

void version_write_key(struct buffer *out, struct slice text) {
    text = ascii_trim(text);
    take_one_of(&text, "vV");
    const char *build = memchr(text.bytes, '+', text.size);
    if (build)
        text = slice_between(text.bytes, build);
    size_t significant = out->size;
    do {
        if (write_number(out, MORE_NUMBERS, take_while(&text, ascii_is_digit)))
            significant = out->size;
    } while (starts_in_form(text, ".9") && take_char(&text, '.'));
    out->size = significant;
    char place = place_of_suffix(text);
    buffer_push(out, place);
    while (place != RELEASE && text.size > 0) {
        if (ascii_is_digit(text.bytes[0])) {
            write_number(out, NUMBER, take_while(&text, ascii_is_digit));
        } else if (ascii_is_letter(text.bytes[0])) {
            buffer_push(out, WORD);
            for (; ascii_is_letter(byte_at(text, 0)); text = slice_after(text, 1))
                buffer_push(out, ascii_lower(text.bytes[0]));
        } else {
            text = slice_after(text, 1);
        }
    }
    buffer_push(out, END);
}
