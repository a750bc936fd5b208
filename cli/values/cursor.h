/* Small steps along a text. Each take_ removes what it reads from the front, or else nothing. */
#pragma once

#include <assert.h>

#include "core/base/ascii.h"
#include "core/base/glance.h"

/* NUL past the end. */
ALWAYS_INLINE char byte_at(struct slice text, size_t at) {
    return (char)(at < text.size ? text.bytes[at] : '\0');
}

ALWAYS_INLINE bool take_char(struct slice *text, char c) {
    bool found = text->size > 0 && text->bytes[0] == c;
    text->bytes += found;
    text->size -= found;
    return found;
}

ALWAYS_INLINE bool take_one_of(struct slice *text, const char *set) {
    return text->size > 0 && ascii_is_one_of(text->bytes[0], set) &&
           take_char(text, text->bytes[0]);
}

ALWAYS_INLINE size_t count_while(struct slice text, bool (*belongs)(char)) {
    size_t count = 0;
    while (count < text.size && belongs(text.bytes[count]))
        count++;
    return count;
}

ALWAYS_INLINE struct slice take_while(struct slice *text, bool (*belongs)(char)) {
    struct slice taken = {text->bytes, count_while(*text, belongs)};
    text->bytes += taken.size;
    text->size -= taken.size;
    return taken;
}

/* take_while for a padded text whose runs are long. */
ALWAYS_INLINE struct slice take_run(struct slice *text, glance_test (*belong)(glance)) {
    size_t size = 0;
    for (size_t step = GLANCE; step == GLANCE && size < text->size; size += step)
        step = glance_until(~belong(glance_at(text->bytes + size)));
    struct slice run = slice_first(*text, size);
    *text = slice_after(*text, run.size);
    return run;
}

/* The same, but no more than `most` bytes of it. */
ALWAYS_INLINE struct slice take_run_up_to(struct slice *text, glance_test (*belong)(glance),
                                          size_t most) {
    struct slice start = slice_first(*text, most);
    struct slice run = take_run(&start, belong);
    *text = slice_after(*text, run.size);
    return run;
}

static inline bool is_space_or_tab(char c) {
    return c == ' ' || c == '\t';
}

ALWAYS_INLINE bool take_blanks(struct slice *text) {
    return take_while(text, is_space_or_tab).size > 0;
}

/* Up to `most` digits, of which there must be `fewest`. */
ALWAYS_INLINE bool take_number(struct slice *text, size_t fewest, size_t most, int *number) {
    size_t count = 0;
    int value = 0;
    for (; count < most && ascii_is_digit(byte_at(*text, count)); count++)
        value = 10 * value + (text->bytes[count] - '0');
    if (count < fewest)
        return false;
    *number = value;
    *text = slice_after(*text, count);
    return true;
}

/* Whether a word that ends before `rest` stands alone, and is not the start of a name such as pm-1
 * or am.example.org. */
static inline bool ends_token(struct slice rest) {
    char next = byte_at(rest, 0);
    return !ascii_is_word(next) &&
           !(ascii_is_one_of(next, "-./@=") && ascii_is_word(byte_at(rest, 1)));
}

/* Whether 16 bytes fit those of a form. That is a literal, so the limits become constants. */
ALWAYS_INLINE bool glance_fits_form(const char *bytes, const char *form, size_t from) {
    glance lowest = {0};
    glance span = {0};
#pragma GCC unroll 16
    for (size_t i = 0; i < GLANCE; i++) {
        char c = (char)(from + i < strlen(form) ? form[from + i] : '?');
        lowest[i] = c == '9' ? '0' : (unsigned char)c;
        span[i] = c == '9' ? 9 : c == '?' ? UINT8_MAX : 0;
    }
    return glance_bits((glance_test)(glance_at(bytes + from) - lowest <= span)) ==
           glance_first_bits(GLANCE);
}

/* In a form, 9 stands for any digit and ? for any byte. It has up to 32 bytes, and with more than
 * five the text must be padded. */
ALWAYS_INLINE bool starts_in_form(struct slice text, const char *form) {
    enum { SHORT = 5 };
    size_t size = strlen(form);
    assert(size <= 2 * (size_t)GLANCE);
    bool fits = text.size >= size;
    if (size > SHORT)
        return fits && glance_fits_form(text.bytes, form, 0) &&
               (size <= GLANCE || glance_fits_form(text.bytes, form, GLANCE));
#pragma GCC unroll 5
    for (size_t i = 0; i < size; i++)
        fits = fits && (form[i] == '9' ? ascii_is_digit(text.bytes[i])
                                       : form[i] == '?' || form[i] == text.bytes[i]);
    return fits;
}
