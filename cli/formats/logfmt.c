#include "cli/formats/logfmt.h"

#include "cli/formats/escapes.h"
#include "cli/formats/logfmt_walk.h"
#include "cli/values/json_text.h"

bool logfmt_read(struct slice text, struct field_writer *fields, struct buffer *scratch) {
    bool any = false;
    struct logfmt_walk walk = logfmt_start(text, scratch);
    for (struct logfmt_pair pair; logfmt_next(&walk, &pair);) {
        if (pair.broken)
            return false;
        any |= pair.has_value;
        if (!pair.has_value || !wanted_has(fields->wanted, pair.key))
            continue;
        if (slice_starts(pair.value, SLICE("\"")))
            pair.value = escapes_decode((struct slice){pair.value.bytes + 1, pair.value.size - 2},
                                        fields->arena);
        fields_add(fields, pair.key, SPELLED_TEXT, pair.value);
    }
    return any;
}

static bool needs_quotes(char byte) {
    return logfmt_is_blank(byte) || byte == '=' || byte == '"';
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
