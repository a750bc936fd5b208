#include "cli/formats/logfmt.h"

#include "cli/formats/json.h"
#include "cli/formats/quoted.h"

static bool is_blank(char byte) {
    return (unsigned char)byte <= ' ';
}

bool logfmt_next(struct slice *rest, struct logfmt_pair *pair) {
    const char *at = rest->bytes;
    const char *end = slice_end(*rest);
    while (at < end && is_blank(*at))
        at++;
    if (at == end)
        return false;
    const char *key = at;
    while (at < end && !is_blank(*at) && *at != '=' && *at != '"')
        at++;
    *pair =
        (struct logfmt_pair){.key = slice_between(key, at), .has_value = at < end && *at == '='};
    const char *value = at += pair->has_value;
    if (at < end && *at == '"') {
        struct slice quoted = slice_between(at, end);
        struct slice inside;
        pair->broken = !quoted_take(&quoted, &inside);
        at = pair->broken ? end : quoted.bytes;
    } else {
        while (at < end && !is_blank(*at))
            at++;
    }
    pair->has_value &= pair->key.size > 0;
    pair->value = slice_between(value, at);
    *rest = slice_between(at, end);
    return true;
}

bool logfmt_read(struct slice text, struct field_writer *fields) {
    bool any = false;
    for (struct logfmt_pair pair; logfmt_next(&text, &pair);) {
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
