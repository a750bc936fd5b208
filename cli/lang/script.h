/* The text of a pipeline, and the first mistake found in it.
 *
 * Everything that is made from a script lives in its arena, so a mistake can simply jump out of
 * the parser or the compiler. One thread. */
#pragma once

#include <setjmp.h>

#include "core/base/arena.h"

struct script {
    struct slice text; /* padded */
    const char *path;  /* the file that it came from, or NULL */
    struct arena *arena;

    jmp_buf on_mistake;
    struct slice mistake_place; /* within the text */
    const char *mistake;
};

/* The message says what is wrong, and after a semicolon what to write instead. */
_Noreturn void script_fail(struct script *script, struct slice place, const char *format, ...)
    PRINTF_LIKE(3);

/* Finds the candidate that a misspelt name was most likely meant to be. Zero all but `name`. */
struct suggestion {
    struct slice name;
    struct slice best; /* has no size if none was near */
    size_t distance;
};

void suggestion_consider(struct suggestion *suggestion, struct slice candidate);

/* "; did you mean 'best'?", or else the empty string. */
const char *suggestion_text(const struct suggestion *suggestion, struct arena *arena);
