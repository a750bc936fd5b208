/* A regex as a tree, for reasoning about what its matches hold. The tree matches at least what the
 * regex does. PCRE2 alone decides what a match is, and is also asked what each class means. */
#pragma once

#include "core/base/arena.h"
#include "core/base/byte_set.h"

enum term_kind {
    TERM_BYTE,
    TERM_SEQUENCE,
    TERM_CHOICE,
    TERM_REPEAT,    /* of its one part */
    TERM_ASSERTION, /* takes no text; any part has to match from there on */
    TERM_UNKNOWN,   /* may take any */
};

struct term {
    enum term_kind kind;
    struct term *parts;
    size_t count;
    size_t least, most; /* of a repeat; SIZE_MAX for no bound */

    struct slice spelling; /* of a byte, ^ or $ */

    /* Of a byte. */
    struct byte_set set;
    uint8_t wide;    /* how many of the highest bytes may start a character that it matches too */
    bool is_literal; /* it is the byte in `literal`, and perhaps its other case */
    char literal;
};

struct regex_modes {
    bool caseless, dot_matches_all;
    bool by_character; /* even where the text is ASCII */
};

struct syntax {
    struct term root;
    bool is_faithful;     /* assertions aside, it matches no more than the regex does */
    size_t widest_choice; /* the most alternatives in one place */
};

/* Adds the ASCII characters that a pattern for one character matches. False if it is no pattern. */
typedef bool members_fn(struct slice atom, struct regex_modes modes, struct byte_set *members);

/* `pattern` must be a valid regex, and outlive the tree, which lives in `arena`. At any syntax that
 * is not understood here, the whole root is unknown. */
struct syntax syntax_read(struct slice pattern, struct regex_modes modes, members_fn *members,
                          struct arena *arena);
