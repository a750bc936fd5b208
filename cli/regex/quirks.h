/* The patterns on which PCRE2's optimizations go wrong, and have to be turned off. These look at
 * the text, since they must also answer for syntax that syntax.h does not know. */
#pragma once

#include "core/base/arena.h"
#include "core/base/slice.h"

/* PCRE2 10.42 optimizes wrongly around these: (.*?)++s, and a?(?>b??)a. */
bool quirks_has_atomic_group(struct slice pattern);

/* Its start optimizations also lose matches after a look-ahead at the start, as in (?=a)b?a, and
 * under the JIT where a group of alternatives is followed by a repeat, as in (foobar|foo)\s*bar.
 * This test errs on the safe side. */
bool quirks_start_may_miss(struct slice pattern, int minor_version);

/* Such as (*COMMIT). What they do depends on where a search starts, so that is left to PCRE2. */
bool quirks_has_verb(struct slice pattern);

/* Without case, [[:lower:]] and [[:upper:]] are any letter by byte, and keep their case by
 * character. Returns the pattern with [[:alpha:]] for them, if all of it is caseless. */
struct slice quirks_mend_caseless_classes(struct slice pattern, bool is_caseless,
                                          struct arena *arena);

/* Whether such a class is left, so that the two modes may differ on ASCII. */
bool quirks_has_caseless_class(struct slice pattern, bool is_caseless);

/* A match of `.*x` can only start where the search or a line does. PCRE2 knows that, but forgets it
 * with its start optimizations, and then every failure is quadratic. */
bool quirks_starts_with_any_run(struct slice pattern);
