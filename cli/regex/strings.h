/* Sets of strings that stand for a regex's matches, in which each place is a class of bytes. All of
 * it lives in the expansion's arena. */
#pragma once

#include "cli/regex/syntax.h"

/* A string, from its end backwards, so that longer ones share their starts. NULL is the empty one.
 */
struct trail {
    const struct trail *before;
    const struct term *byte;
    size_t size;
};

struct string {
    const struct trail *trail;
    bool open; /* more may follow, and nothing is known of it */
};

struct strings {
    struct string *each;
    size_t count;
    uint8_t wide; /* they only hold for text with none of this many highest bytes */
    bool asserts; /* an assertion was passed over */
};

struct expansion {
    struct arena *arena;
    size_t most;          /* strings in a set */
    bool allows_wide;     /* or else a wide class ends a string */
    bool from_line_start; /* the first byte is the end of the line before */
    size_t steps;         /* so far, which are limited */
};

/* The empty string alone. */
struct strings strings_start(struct expansion *expansion);

/* Continues those that are not open with what the term can match. */
struct strings strings_extend(struct expansion *expansion, struct strings strings,
                              const struct term *term);

void strings_add_all(struct expansion *expansion, struct strings *all, struct strings more);
size_t strings_count_open(struct strings strings);
size_t strings_shortest(struct strings strings);

/* Whether they come from the same places of the regex. */
bool strings_equal(struct strings a, struct strings b);

/* A guess at how likely one is to start at a given byte of a log; 1 or more if one is empty. */
double strings_likelihood(struct strings strings);
