/* Each recognizer returns the size of what it finds at the start of the text, or zero. */
#include "cli/formats/template.h"

#include "cli/values/address.h"
#include "cli/values/cursor.h"

static bool is_hex(char byte) {
    return ascii_hex_value(byte) >= 0;
}

static bool is_alphanumeric(char byte) {
    return ascii_is_letter(byte) || ascii_is_digit(byte);
}

static size_t if_word_ends(struct slice text, size_t size) {
    return size < text.size && is_alphanumeric(text.bytes[size]) ? 0 : size;
}

static size_t uuid_size(struct slice text) {
    static const char form[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
    for (size_t i = 0; i < sizeof form - 1; i++)
        if (i >= text.size || (form[i] == '-' ? text.bytes[i] != '-' : !is_hex(text.bytes[i])))
            return 0;
    return if_word_ends(text, sizeof form - 1);
}

static bool is_ipv4_byte(char byte) {
    return ascii_is_digit(byte) || byte == '.';
}

static bool is_ipv6_byte(char byte) {
    return is_hex(byte) || byte == ':' || byte == '.';
}

/* An address has three or more, or two colons together. Numbers are thus soon ruled out. */
static bool has_separators(struct slice run) {
    int count = 0;
    for (size_t i = 0; i < run.size; i++)
        count += !is_hex(run.bytes[i]) + (i > 0 && run.bytes[i] == ':' && run.bytes[i - 1] == ':');
    return count >= 3;
}

ALWAYS_INLINE size_t address_size(struct slice text, bool (*belongs)(char)) {
    enum { SHORTEST = 3, LONGEST = 48 };
    struct slice run = slice_first(text, count_while(slice_first(text, LONGEST), belongs));
    run.size -= slice_ends(run, SLICE(".")) ||
                (slice_ends(run, SLICE(":")) && !slice_ends(run, SLICE("::")));
    struct address address;
    return run.size >= SHORTEST && if_word_ends(text, run.size) && has_separators(run) &&
                   address_read(run, &address)
               ? run.size
               : 0;
}

/* 0x..., or a word of hex digits that is long and mixed enough to be neither a word nor a number.
 */
static size_t hex_size(struct slice text) {
    enum { SHORTEST = 6 };
    bool prefixed = slice_starts(text, SLICE("0x")) || slice_starts(text, SLICE("0X"));
    struct slice digits = slice_after(text, prefixed ? 2 : 0);
    digits.size = count_while(digits, is_hex);
    if (prefixed)
        return digits.size > 0 ? if_word_ends(text, digits.size + 2) : 0;
    bool mixed = count_while(digits, ascii_is_digit) < digits.size &&
                 count_while(digits, ascii_is_letter) < digits.size;
    return digits.size >= SHORTEST && mixed ? if_word_ends(text, digits.size) : 0;
}

static size_t number_size(struct slice text) {
    size_t whole = count_while(text, ascii_is_digit);
    size_t decimals = whole > 0 && slice_starts(slice_after(text, whole), SLICE("."))
                          ? count_while(slice_after(text, whole + 1), ascii_is_digit)
                          : 0;
    return whole + (decimals > 0 ? decimals + 1 : 0);
}

static size_t identifier_size(struct slice text, struct slice *kind) {
    size_t size = uuid_size(text);
    *kind = SLICE("<uuid>");
    if (size > 0)
        return size;
    size = address_size(text, is_ipv6_byte);
    size = size > 0 ? size : address_size(text, is_ipv4_byte);
    *kind = size > 0 ? SLICE("<ip>") : SLICE("<hex>");
    return size > 0 ? size : hex_size(text);
}

void template_write(struct buffer *out, struct slice text) {
    for (char previous = ' '; text.size > 0;) {
        struct slice kind;
        bool may_start =
            !is_alphanumeric(previous) && (is_hex(text.bytes[0]) || text.bytes[0] == ':');
        size_t size = may_start ? identifier_size(text, &kind) : 0;
        if (size == 0) {
            size = number_size(text);
            kind = size > 0 ? SLICE("<num>")
                            : slice_first(text, size_max(count_while(text, ascii_is_letter), 1));
            size = size > 0 ? size : kind.size;
        }
        buffer_append(out, kind);
        previous = text.bytes[size - 1];
        text = slice_after(text, size);
    }
}
