/* Walking, unescaping and writing JSON that is known to be valid. */
#include "cli/values/json_text.h"

#include "cli/values/utf8.h"
#include "core/base/scan.h"

const char *json_end_of_any_string(const char *at, const char *end) {
    while (at && at < end) {
        uint32_t near = json_mark_bits(at); /* escapes tend to come close together */
        at += near ? size_min((unsigned)__builtin_ctz(near), (size_t)(end - at))
                   : scan.first_mark(slice_between(at, end));
        if (at < end && *at == '"')
            return at;
        /* Some writers escape every letter past ASCII. */
        do
            at = at < end ? json_pass_escape(at, end) : NULL;
        while (at && *at == '\\');
    }
    return NULL;
}

const char *json_skip_brackets(const char *at, const char *end) {
    for (size_t depth = 0;;) {
        char c = *at;
        at = c == '"' ? json_skip_string(at, end) : at + 1;
        depth += c == '{' || c == '[';
        depth -= c == '}' || c == ']';
        if (depth == 0)
            return at;
    }
}

bool json_find_member(struct slice object, struct slice name, struct arena *arena,
                      struct slice *value) {
    bool found = false;
    for (struct json_member member; json_next_member(&object, &member);) {
        if (member.name.size >= name.size && slice_equal(json_unescape(member.name, arena), name)) {
            *value = member.value;
            found = true;
        }
    }
    return found;
}

ALWAYS_INLINE bool take_code_unit(struct slice *text, int32_t *unit) {
    if (!slice_starts(*text, SLICE("\\u")) || !json_pass_escape(text->bytes, slice_end(*text)))
        return false;
    *unit = 0;
#pragma GCC unroll 4
    for (size_t i = 2; i < 6; i++) /* a branch could not tell letters from digits ahead */
        *unit = *unit << 4 | ((text->bytes[i] & 0xf) + 9 * (text->bytes[i] > '9'));
    *text = slice_after(*text, 6);
    return true;
}

static bool take_unicode_escape(struct slice *text, int32_t *code) {
    enum { HIGH = 0xd800, LOW = 0xdc00, SURROGATES = 0x400, REPLACEMENT = 0xfffd };
    if (!take_code_unit(text, code))
        return false;
    struct slice after = *text;
    int32_t low = 0;
    if (*code >= HIGH && *code < LOW && take_code_unit(&after, &low) && low >= LOW &&
        low < LOW + SURROGATES) {
        *code = 0x10000 + (*code - HIGH) * SURROGATES + (low - LOW);
        *text = after;
    } else if (*code >= HIGH && *code < LOW + SURROGATES) {
        *code = REPLACEMENT;
    }
    return true;
}

/* The escapes of one letter, both ways. Zero where there is none. */
static const char byte_of_letter[UINT8_MAX + 1] = {
    ['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
    ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t'};
static const char letter_of_byte[UINT8_MAX + 1] = {
    ['"'] = '"',  ['\\'] = '\\', ['\b'] = 'b', ['\f'] = 'f',
    ['\n'] = 'n', ['\r'] = 'r',  ['\t'] = 't'};

struct slice json_decode_escapes(struct slice escaped, struct arena *arena) {
    /* No escape is shorter than what it stands for, so the buffer never has to grow. */
    struct buffer out = {arena_allocate(arena, escaped.size + 8), 0, escaped.size + 8};
    for (;;) {
        if (escaped.size > 0 && escaped.bytes[0] != '\\') {
            size_t plain = scan.nth_byte(escaped, '\\', 0);
            buffer_append(&out, slice_first(escaped, plain));
            escaped = slice_after(escaped, plain);
        }
        int32_t code = 0;
        if (escaped.size == 0)
            return buffer_slice(&out);
        if (take_unicode_escape(&escaped, &code)) {
            utf8_write(&out, code);
        } else if (escaped.size > 1 && byte_of_letter[(uint8_t)escaped.bytes[1]]) {
            buffer_push(&out, byte_of_letter[(uint8_t)escaped.bytes[1]]);
            escaped = slice_after(escaped, 2);
        } else {
            buffer_push(&out, '\\');
            escaped = slice_after(escaped, 1);
        }
    }
}

void json_write_string(struct buffer *out, struct slice text) {
    buffer_push(out, '"');
    for (;;) {
        size_t plain = scan.first_mark(text);
        buffer_append_padded(out, slice_first(text, plain));
        if (plain == text.size)
            break;
        uint8_t mark = (uint8_t)text.bytes[plain];
        if (letter_of_byte[mark]) {
            buffer_push(out, '\\');
            buffer_push(out, letter_of_byte[mark]);
        } else {
            buffer_escape(out, "\\u00", (char)mark, 'a');
        }
        text = slice_after(text, plain + 1);
    }
    buffer_push(out, '"');
}

void json_write_compact(struct buffer *out, struct slice json) {
    char *to = buffer_reserve(out, json.size);
    for (const char *at = json.bytes; at < slice_end(json);) {
        if (*at != '"') {
            *to = *at++;
            to += !json_is_space(*to);
            continue;
        }
        struct slice string = slice_between(at, json_skip_string(at, slice_end(json)));
        copy_padded(to, string);
        to += string.size;
        at += string.size;
    }
    out->size = (size_t)(to - out->bytes);
}
