/* A message's outline: its first line, with a wildcard for each word that is plainly a value, such
 * as a number, an address or a path. Values that stand together are one wildcard. */
#pragma once

#include "core/base/buffer.h"

#define WILDCARD "<*>"

/* What is past these limits is one wildcard. */
enum { MOST_WORDS = 120, LONGEST_OUTLINE = 2000 };

/* Appends the outline of a padded message, and returns how many words it has. */
size_t outline_write(struct buffer *out, struct slice message);

/* Removes the marks and blanks before an outline's next word, and that word. False at its end,
 * where `marks` has what is left. */
bool outline_take_word(struct slice *outline, struct slice *marks, struct slice *word);

/* Whether the pattern is the outline, but for words that it has as wildcards. */
bool outline_fits(struct slice outline, struct slice pattern);
