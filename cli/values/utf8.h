/* Text by character; the sole user of utf8proc. A byte that is not part of valid UTF-8 counts as
 * one character, and passes through unchanged. */
#pragma once

#include "core/base/buffer.h"

/* The size of the first character of `text`, which is not empty. `*code` is -1 if it is invalid. */
size_t utf8_decode(struct slice text, int32_t *code);
void utf8_write(struct buffer *out, int32_t code);

bool utf8_is_valid(struct slice text);
size_t utf8_length(struct slice text);

/* `text` without its first `characters`. */
struct slice utf8_after(struct slice text, size_t characters);

/* The text is padded, unless it has no ASCII. */
void utf8_write_upper(struct buffer *out, struct slice text);
void utf8_write_lower(struct buffer *out, struct slice text);

bool utf8_equal_caseless(struct slice a, struct slice b);

/* With U+FFFD for each invalid byte. */
void utf8_write_valid(struct buffer *out, struct slice text);

/* For a terminal: control characters, reordering marks and invalid bytes are spelled as escapes. */
void utf8_write_harmless(struct buffer *out, struct slice text);

/* How many terminal columns harmless text takes. */
size_t utf8_width(struct slice text);

/* As much of the start of harmless text as fits in that many columns. */
struct slice utf8_within(struct slice text, size_t columns);
