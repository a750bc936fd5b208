#include "cli/logs/pairs.h"

#include "cli/formats/escapes.h"
#include "cli/formats/logfmt.h"
#include "cli/formats/logfmt_walk.h"
#include "cli/formats/quoted.h"
#include "cli/logs/levels.h"
#include "cli/values/cursor.h"
#include "core/base/scan.h"

ALWAYS_INLINE glance_test key_bytes(glance seen) {
    return glance_alphanumeric(seen) | glance_among(seen, "_.-@#") | (glance_test)(seen >= 0x80);
}

ALWAYS_INLINE bool take_key(struct slice *text) {
    char first = byte_at(*text, 0);
    return !ascii_is_digit(first) && !ascii_is_one_of(first, ".-") &&
           take_run(text, key_bytes).size > 0;
}

static bool is_key(struct slice key) {
    return take_key(&key) && key.size == 0;
}

bool pairs_lead(struct slice text) {
    return take_key(&text) && take_char(&text, '=') && !take_char(&text, '=');
}

static struct slice value_of_pair(const struct logfmt_pair *pair, struct arena *arena) {
    return slice_starts(pair->value, SLICE("\""))
               ? escapes_decode((struct slice){pair->value.bytes + 1, pair->value.size - 2}, arena)
               : pair->value;
}

bool pairs_read_logfmt(struct slice text, struct picker *picker) {
    struct recogniser *recogniser = picker->recogniser;
    if (!pairs_lead(text))
        return false;
    size_t pairs = 0;
    size_t words = 0;
    bool has_commas = false;
    struct logfmt_walk walk = logfmt_start(text, &recogniser->marks);
    for (struct logfmt_pair pair; logfmt_next(&walk, &pair);) {
        /* A line that was cut short still has the pairs before that. */
        if (pair.broken)
            break;
        ++*(pair.has_value ? &pairs : &words);
        has_commas |= pairs == 1 && slice_ends(pair.value, SLICE(","));
        pair.value.size -= has_commas && slice_ends(pair.value, SLICE(","));
        const struct picker_key *key = pair.has_value ? picker_key_of(pair.key) : NULL;
        if (key)
            picker_offer(
                picker, key,
                &(struct field){pair.key, value_of_pair(&pair, recogniser->arena), SPELLED_TEXT},
                pairs + words <= 2);
    }
    bool is_logfmt = pairs > 0 && (words < pairs || picker->names_seen >= 2);
    if (is_logfmt && recogniser->fields && has_commas)
        pairs_add_loose(text, recogniser);
    else if (is_logfmt && recogniser->fields)
        logfmt_read(text, recogniser->fields, &recogniser->marks);
    return is_logfmt;
}

static void add_trailing_object(struct slice *message, struct recogniser *recogniser) {
    struct json_scanner *json = recogniser->json;
    json->unwanted = ~wanted_filter(recogniser->fields->wanted);
    size_t offset = json_scan_trailing_object(json, *message);
    for (size_t i = 0; offset < message->size && i < json->member_count; i++)
        fields_add(recogniser->fields, json_unescape(json->members[i].name, recogniser->arena),
                   SPELLED_JSON, json->members[i].value);
    message->size = offset;
}

bool pairs_add_loose(struct slice message, struct recogniser *recogniser) {
    message = take_until(&message, '\n');
    size_t size = message.size;
    if (slice_ends(message, SLICE("}")))
        add_trailing_object(&message, recogniser);
    bool found = message.size < size;
    if (!slice_has(message, '='))
        return found;
    struct logfmt_walk walk = logfmt_start(message, &recogniser->marks);
    for (struct logfmt_pair pair; logfmt_next(&walk, &pair) && !pair.broken;) {
        bool opens = take_one_of(&pair.key, "([{");
        bool is_pair = pair.has_value && is_key(pair.key);
        found |= is_pair;
        if (!is_pair || !wanted_has(recogniser->fields->wanted, pair.key))
            continue;
        /* The sentence's own marks are no part of the value. */
        struct slice *value = &pair.value;
        while (value->size > 0 && value->bytes[0] != '"' &&
               (ascii_is_one_of(slice_end(*value)[-1], ",;") ||
                (ascii_is_one_of(slice_end(*value)[-1], ")]}") &&
                 (opens ||
                  !(slice_has(*value, '(') || slice_has(*value, '[') || slice_has(*value, '{'))))))
            value->size--;
        fields_add(recogniser->fields, pair.key, SPELLED_TEXT,
                   value_of_pair(&pair, recogniser->arena));
    }
    return found;
}

enum level pairs_find_level(struct slice message) {
    struct slice before = slice_first(message, scan.find_text(message, SLICE(" level=")));
    if (before.size == message.size || slice_has(before, '"') || !slice_has(before, '='))
        return LEVEL_NONE;
    struct slice value = slice_after(message, before.size + strlen(" level="));
    struct slice word = take_while(&value, ascii_is_word);
    return level_word_is_plain(word) ? level_of_word(word) : LEVEL_NONE;
}
