/* jansson as the judge of the JSON scanner. */
#pragma once

#include <jansson.h>

#include "cli/formats/fields.h"
#include "cli/formats/json.h"
#include "cli/formats/json_skeletons.h"
#include "cli/values/value.h"
#include "core/base/ascii.h"

/* RFC 8259 allows these, and real logs have them, but jansson gives up. */
static inline bool is_beyond_jansson(const json_error_t *error) {
    enum json_error_code code = json_error_code(error);
    return code == json_error_numeric_overflow || code == json_error_invalid_utf8 ||
           code == json_error_null_byte_in_key || strstr(error->text, "invalid Unicode");
}

static inline bool same_json(struct value value, const json_t *expected, struct arena *arena) {
    struct number number;
    if (json_is_string(expected))
        return value.kind == VALUE_TEXT &&
               slice_equal(value_bytes(value), (struct slice){json_string_value(expected),
                                                              json_string_length(expected)});
    if (json_typeof(expected) == JSON_INTEGER || json_typeof(expected) == JSON_REAL)
        return value.kind == VALUE_NUMERAL && value_read_number(value, &number) &&
               number.real == json_number_value(expected);
    if (json_is_boolean(expected))
        return value.kind == VALUE_BOOLEAN && value.integer == json_is_true(expected);
    bool same = value.kind == (json_is_array(expected)    ? VALUE_LIST
                               : json_is_object(expected) ? VALUE_OBJECT
                                                          : VALUE_NULL);
    same &= !json_is_array(expected) || value.size == json_array_size(expected);
    for (size_t i = 0; same && i < json_array_size(expected); i++)
        same = same_json(value.items[i], json_array_get(expected, i), arena);
    json_t *object = (json_t *)expected;
    struct slice member;
    for (void *at = json_object_iter(object); same && at; at = json_object_iter_next(object, at))
        same = json_find_member(value_bytes(value), slice_of(json_object_iter_key(at)), arena,
                                &member) &&
               same_json(value_of_json(member, arena), json_object_iter_value(at), arena);
    return same;
}

/* Whether the scanner accepts the padded text just if jansson does, and reads the same values. */
static inline bool json_agrees(struct json_scanner *scanner, struct slice text,
                               struct arena *arena) {
    json_error_t error;
    bool accepted = json_scan(scanner, text);
    json_t *expected = json_loadb(text.bytes, text.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, &error);
    /* jansson passes over a NUL byte after a number. */
    bool valid = expected && !slice_has(text, '\0');
    bool agrees =
        valid ? accepted && same_json(value_of_json(ascii_trim(text), arena), expected, arena)
              : !accepted || (!expected && is_beyond_jansson(&error));
    for (size_t i = 0; valid && agrees && i < scanner->member_count; i++)
        agrees = json_object_get(
                     expected,
                     arena_string(arena, json_unescape(scanner->members[i].name, arena))) != NULL;
    agrees &= !valid || scanner->member_count >= json_object_size(expected);
    json_decref(expected);
    return agrees;
}

/* Whether a scanner that may know the text's shape finds just what one that knows none does. */
static inline bool json_skeletons_agree(struct json_scanner *learned, struct slice text) {
    struct json_scanner fresh = {0};
    bool is_object = json_scan_object(&fresh, text);
    bool agrees = json_scan_object(learned, text) == is_object &&
                  (!is_object || learned->member_count == fresh.member_count);
    if (agrees && is_object && fresh.member_count > 0)
        agrees = memcmp(learned->members, fresh.members,
                        fresh.member_count * sizeof *fresh.members) == 0;
    json_scanner_release(&fresh);
    return agrees;
}

/* Whether each line that gets its slots abreast of the others has those that it would get alone.
 * Adds how many do to `filled`. */
static inline bool json_slots_agree(const struct json_scanner *learned, struct record *lines,
                                    size_t count, struct arena *arena, size_t *filled) {
    struct wanted_names wanted = {0};
    wanted_add(&wanted, SLICE("a"), arena);
    wanted_add(&wanted, SLICE("key"), arena);
    wanted_add(&wanted, SLICE(""), arena);
    for (size_t i = 0; i < count;)
        i += json_fill_slots(learned, lines + i, count - i, &wanted, arena);
    struct json_scanner fresh = {0};
    struct field_writer writer = {0};
    bool agrees = true;
    for (size_t i = 0; i < count; i++) {
        const struct record *line = &lines[i];
        if (line->extra_size == 0)
            continue;
        struct record alone = *line;
        agrees &= json_scan_object(&fresh, record_text(line));
        fields_begin(&writer, record_text(line), &wanted, arena);
        fields_add_members(&writer, fresh.members, fresh.member_count, fresh.has_escaped_names);
        fields_end(&writer, &alone, FIT);
        agrees &= slice_equal(record_extra(line), record_extra(&alone));
        ++*filled;
    }
    buffer_release(&writer.list);
    json_scanner_release(&fresh);
    return agrees;
}
