/* What every match of a regex must hold, so that a fast scan can rule text out. */
#pragma once

#include "cli/regex/syntax.h"
#include "core/base/dictionary.h"
#include "core/base/search.h"

/* Any member may be empty. */
struct required {
    struct needle_choices choices;
    const struct needles *best, *narrow; /* of those for one text; `narrow` has no `or_highest` */
    const struct dictionary *dictionary; /* for words that are too many to be needles */

    /* Only where looking costs less than failing to match. Text that matches has one of each. */
    const struct needles *parts[MOST_CHOICES];
    size_t part_count;
    bool are_in_order;

    /* It opens with `.*`, or with lookaheads that do. So it matches from the start of a line if it
     * does from anywhere in it. */
    bool looks_along_line;

    /* These two are about ASCII text. */
    bool is_sufficient;           /* what required_allows, matches */
    const struct needles *starts; /* if there is a match, one starts with one of these */
};

/* Changes the tree. What is found goes into `arena`. */
struct required required_of(struct syntax *syntax, struct arena *arena);

/* Each is false if the padded text cannot match. */
bool required_parts_are_in(const struct required *required, struct slice text);
bool required_allows(const struct required *required, struct slice text, bool is_ascii);
