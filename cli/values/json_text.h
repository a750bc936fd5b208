/* JSON that is known to be valid: walked in place, unescaped and written, and never built into a
 * tree. Numbers keep their digits, and strings may hold invalid UTF-8 and lone surrogates. Text
 * must be padded. */
#pragma once

#include "cli/values/json_walk.h"
#include "core/base/arena.h"
#include "core/base/buffer.h"

/* The last member of that name. */
bool json_find_member(struct slice object, struct slice name, struct arena *arena,
                      struct slice *value);

struct slice json_decode_escapes(struct slice escaped, struct arena *arena);

/* The bytes that the inside of a string stands for: itself, or a copy in `arena`. A lone surrogate
 * becomes U+FFFD, and an escape that JSON lacks stays as it is. */
ALWAYS_INLINE struct slice json_unescape(struct slice escaped, struct arena *arena) {
    return padded_has(escaped, '\\') ? json_decode_escapes(escaped, arena) : escaped;
}

void json_write_string(struct buffer *out, struct slice text);
void json_write_compact(struct buffer *out, struct slice json);
