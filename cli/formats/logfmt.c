#include "cli/formats/logfmt.h"

#include "cli/formats/json.h"
#include "cli/formats/quoted.h"

#include <endian.h>

static bool is_blank(char byte) {
    return (unsigned char)byte <= ' ';
}

/* The first blank, or with `in_key` also equals sign or quote, eight padded bytes at a step. */
static inline const char *find_delimiter(const char *at, const char *end, bool in_key) {
    const uint64_t each = 0x0101010101010101;
    for (uint64_t word; at < end; at += sizeof word) {
        memcpy(&word, at, sizeof word);
        word = le64toh(word);
        uint64_t borrows = word - (' ' + 1) * each;
        if (in_key)
            borrows |= ((word ^ '=' * each) - each) | ((word ^ '"' * each) - each);
        uint64_t found = borrows & ~word & 0x80 * each;
        if (found)
            return at + size_min((size_t)__builtin_ctzll(found) / 8, (size_t)(end - at));
    }
    return end;
}

static inline __attribute__((always_inline)) bool take_pair(struct slice *rest,
                                                            struct logfmt_pair *pair) {
    const char *at = rest->bytes;
    const char *end = slice_end(*rest);
    while (at < end && is_blank(*at))
        at++;
    if (at == end)
        return false;
    const char *key = at;
    at = find_delimiter(at, end, true);
    *pair =
        (struct logfmt_pair){.key = slice_between(key, at), .has_value = at < end && *at == '='};
    const char *value = at += pair->has_value;
    if (at < end && *at == '"') {
        struct slice quoted = slice_between(at, end);
        struct slice inside;
        pair->broken = !quoted_take(&quoted, &inside);
        at = pair->broken ? end : quoted.bytes;
    } else {
        at = find_delimiter(at, end, false);
    }
    pair->has_value &= pair->key.size > 0;
    pair->value = slice_between(value, at);
    *rest = slice_between(at, end);
    return true;
}

bool logfmt_next(struct slice *rest, struct logfmt_pair *pair) {
    return take_pair(rest, pair);
}

bool logfmt_read(struct slice text, struct field_writer *fields) {
    bool any = false;
    for (struct logfmt_pair pair; take_pair(&text, &pair);) {
        if (pair.broken)
            return false;
        any |= pair.has_value;
        if (!pair.has_value || !wanted_has(fields->wanted, pair.key))
            continue;
        if (slice_starts(pair.value, SLICE("\"")))
            pair.value = json_unescape((struct slice){pair.value.bytes + 1, pair.value.size - 2},
                                       fields->arena);
        fields_store(fields, (struct field){pair.key, pair.value, SPELLED_TEXT});
    }
    return any;
}

static bool needs_quotes(char byte) {
    return is_blank(byte) || byte == '=' || byte == '"';
}

void logfmt_write_key(struct buffer *out, struct slice key) {
    for (size_t i = 0; i < key.size; i++)
        buffer_push(out, (char)(needs_quotes(key.bytes[i]) ? '_' : key.bytes[i]));
    if (key.size == 0)
        buffer_push(out, '_');
}

void logfmt_write_value(struct buffer *out, struct slice text) {
    for (size_t i = 0; i < text.size; i++) {
        if (needs_quotes(text.bytes[i])) {
            json_write_string(out, text);
            return;
        }
    }
    buffer_append(out, text);
}
