/* The validating pass. A vector scan first lists every quote, backslash and control byte, so the
 * end of a plain string is just the next entry of that list.
 *
 * Each step takes a position and returns the next, or NULL. Reading the byte at `end` is safe, as
 * the text is padded; a step that accepts it leaves a position past the end, and that is refused
 * wherever a loop could go on. */
#include <stdlib.h>

#include "cli/formats/json.h"
#include "cli/formats/json_skeletons.h"
#include "cli/formats/wanted.h"
#include "core/base/ascii.h"
#include "core/base/memory.h"
#include "core/base/scan.h"

struct pass {
    struct json_scanner *scanner;
    const char *begin, *end;
    const uint32_t *mark; /* the first that has not been passed */
};

void json_scanner_release(struct json_scanner *scanner) {
    free(scanner->marks);
    free(scanner->skeletons);
    free(scanner->members);
    *scanner = (struct json_scanner){0};
}

ALWAYS_INLINE const char *skip_space(struct pass *pass, const char *at) {
    for (; (unsigned char)*at <= ' ' && at < pass->end; at++) {
        if (*at == '\t' || *at == '\n' || *at == '\r')
            pass->mark++;
        else if (*at != ' ')
            break;
    }
    return at;
}

/* `at` is a mark within a string, and not its closing quote. Returns that quote's mark. */
static const uint32_t *pass_escapes(const char *begin, const char *end, const uint32_t *mark) {
    for (const char *at = begin + *mark; at < end; at = begin + *mark) {
        if (*at == '"')
            return mark;
        if (!json_pass_escape(at, end))
            return NULL;
        mark += at[1] == '"' || at[1] == '\\' ? 2 : 1;
    }
    return NULL;
}

/* `at` is the opening quote, and so the present mark. */
ALWAYS_INLINE const char *pass_string(struct pass *pass, const char *at, bool is_name) {
    if (at >= pass->end)
        return NULL;
    const uint32_t *closing = pass->mark + 1;
    at = pass->begin + *closing;
    if (*at != '"' || at == pass->end) {
        pass->scanner->has_escaped_names |= is_name;
        closing = pass_escapes(pass->begin, pass->end, closing);
        if (!closing)
            return NULL;
        at = pass->begin + *closing;
    }
    pass->mark = closing + 1;
    return at + 1;
}

ALWAYS_INLINE const char *pass_scalar(struct pass *pass, const char *at) {
    return *at == '"' ? pass_string(pass, at, false) : json_pass_word(at, pass->end);
}

/* Passes a member's name and colon. */
ALWAYS_INLINE const char *pass_name(struct pass *pass, const char *at, struct slice *name) {
    const char *after = *at == '"' ? pass_string(pass, at, true) : NULL;
    if (!after)
        return NULL;
    *name = slice_between(at + 1, after - 1);
    after = skip_space(pass, after);
    return *after == ':' ? skip_space(pass, after + 1) : NULL;
}

static const char *pass_nested(struct pass *outer, const char *at, size_t depth);

/* `at` is the opening bracket. */
ALWAYS_INLINE const char *pass_container(struct pass *pass, const char *at, size_t depth,
                                         bool is_object, bool lists_members) {
    char closing = is_object ? '}' : ']';
    at = skip_space(pass, at + 1);
    if (*at == closing)
        return at + 1;
    while (at < pass->end) {
        struct json_member member;
        const char *value = is_object ? pass_name(pass, at, &member.name) : at;
        if (!value)
            return NULL;
        if (*value == '{' || *value == '[') {
            struct pass inner = *pass; /* a copy, so that ours can stay in registers */
            at = pass_nested(&inner, value, depth + 1);
            pass->mark = inner.mark;
        } else {
            at = pass_scalar(pass, value);
        }
        if (!at)
            return NULL;
        member.value = slice_between(value, at);
        if (lists_members && (!(pass->scanner->unwanted & wanted_bit(member.name)) ||
                              pass->scanner->has_escaped_names))
            *json_add_member(pass->scanner) = member;
        at = skip_space(pass, at);
        if (*at != ',')
            return *at == closing ? at + 1 : NULL;
        at = skip_space(pass, at + 1);
    }
    return NULL;
}

static const char *pass_nested(struct pass *outer, const char *at, size_t depth) {
    if (depth > JSON_MAX_DEPTH)
        return NULL;
    struct pass pass = *outer;
    at = *at == '{' ? pass_container(&pass, at, depth, true, false)
                    : pass_container(&pass, at, depth, false, false);
    outer->mark = pass.mark;
    return at && at <= pass.end ? at : NULL;
}

static bool scan_text(struct json_scanner *scanner, struct slice text, bool object_only) {
    scanner->member_count = 0;
    scanner->has_escaped_names = false;
    if (text.size + MARK_SLACK > scanner->mark_capacity)
        scanner->marks = memory_reserve(scanner->marks, &scanner->mark_capacity,
                                        text.size + MARK_SLACK, sizeof *scanner->marks);
    struct pass pass = {scanner, text.bytes, slice_end(text), scanner->marks};
    const char *at = skip_space(&pass, text.bytes);
    if (at == pass.end || (object_only && *at != '{'))
        return false;
    scan.marks(text, scanner->marks);
    if (*at == '{') {
        at = pass_container(&pass, at, 1, true, true);
    } else {
        struct pass inner = pass;
        at = *at == '[' ? pass_nested(&inner, at, 1) : pass_scalar(&inner, at);
        pass.mark = inner.mark;
    }
    return at && skip_space(&pass, at) == pass.end;
}

bool json_scan(struct json_scanner *scanner, struct slice text) {
    return scan_text(scanner, text, false);
}

bool json_scan_object(struct json_scanner *scanner, struct slice text) {
    scanner->member_count = 0;
    scanner->has_escaped_names = false;
    if (text.size > 0 && text.bytes[0] == '{' && json_follow_skeleton(scanner, text))
        return true;
    bool is_object = scan_text(scanner, text, true);
    if (is_object && text.bytes[0] == '{')
        json_learn_skeleton(scanner, text);
    return is_object;
}

/* Walks back from the end to the matching brace, which takes one pass however many the prefix has.
 */
static size_t opening_brace(struct slice text) {
    size_t depth = 0;
    bool in_string = false;
    for (size_t at = text.size; at-- > 0;) {
        char c = text.bytes[at];
        if (c == '"') {
            size_t backslashes = 0;
            while (backslashes < at && text.bytes[at - 1 - backslashes] == '\\')
                backslashes++;
            in_string ^= backslashes % 2 == 0;
        } else if (!in_string && c == '}') {
            depth++;
        } else if (!in_string && c == '{' && --depth == 0) {
            return at;
        }
    }
    return text.size;
}

size_t json_scan_trailing_object(struct json_scanner *scanner, struct slice text) {
    if (json_scan_object(scanner, text))
        return 0;
    if (!slice_ends(ascii_trim(text), SLICE("}")))
        return text.size;
    size_t offset = opening_brace(text);
    /* A line that starts as an object and was cut short has no prefix: it is broken. */
    bool is_prefixed = offset > 0 && !slice_starts(ascii_trim(text), SLICE("{\""));
    return is_prefixed && json_scan_object(scanner, slice_after(text, offset)) ? offset : text.size;
}
