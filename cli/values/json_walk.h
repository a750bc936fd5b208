/* Walking JSON that is known to be valid, in place. Text must be padded. It is inline, since a
 * member that comes back through memory takes as long to fetch as to find. */
#pragma once

#include <assert.h>

#include "cli/values/json_tokens.h"

struct json_member {
    struct slice name;  /* between its quotes, still escaped */
    struct slice value; /* as written */
};

ALWAYS_INLINE bool json_is_space(char c) {
    return (unsigned char)c <= ' ';
}

ALWAYS_INLINE const char *json_skip_space(const char *at) {
    while (json_is_space(*at))
        at++;
    return at;
}

ALWAYS_INLINE const char *json_skip_string(const char *at, const char *end) {
    const char *quote = json_end_of_string(at + 1, end);
    assert(quote);
    return quote + 1;
}

const char *json_skip_brackets(const char *at, const char *end);

ALWAYS_INLINE const char *json_skip_value(const char *at, const char *end) {
    if (*at == '"')
        return json_skip_string(at, end);
    return *at == '{' || *at == '[' ? json_skip_brackets(at, end) : json_pass_word(at, end);
}

/* Passes the bracket or comma before an item. NULL at the closing bracket. */
ALWAYS_INLINE const char *json_enter_item(struct slice rest) {
    const char *at = json_skip_space(rest.bytes);
    if (*at != '}' && *at != ']')
        at = json_skip_space(at + 1);
    return *at == '}' || *at == ']' ? NULL : at;
}

ALWAYS_INLINE struct slice json_take_value(struct slice *rest, const char *at) {
    struct slice value = slice_between(at, json_skip_value(at, slice_end(*rest)));
    *rest = slice_between(slice_end(value), slice_end(*rest));
    return value;
}

/* These two walk an array or an object: start `*rest` as its whole text. */
ALWAYS_INLINE bool json_next_element(struct slice *rest, struct slice *element) {
    const char *at = json_enter_item(*rest);
    if (at)
        *element = json_take_value(rest, at);
    return at != NULL;
}

ALWAYS_INLINE bool json_next_member(struct slice *rest, struct json_member *member) {
    const char *at = json_enter_item(*rest);
    if (!at)
        return false;
    const char *after = json_skip_string(at, slice_end(*rest));
    member->name = slice_between(at + 1, after - 1);
    member->value = json_take_value(rest, json_skip_space(json_skip_space(after) + 1));
    return true;
}
