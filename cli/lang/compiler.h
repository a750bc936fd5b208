/* The compiler: resolves names, checks calls, folds constants, and binds each node of a tree to the
 * function that will evaluate it. A mistake jumps out through script_fail. */
#pragma once

#include "cli/lang/frame.h"
#include "cli/lang/parser.h"

struct compiler {
    struct script *script;
    struct scope *scope;
    struct shape *shape; /* of the records at this point of the pipeline */
    bool is_replacing;   /* within --with, where a name has its usual meaning */
    bool is_skippable;   /* after `and`, `or` or `??`, or in a branch of `if` */
};

/* Each returns the tree to evaluate, which may be a new one. */
struct expr *compile_value(struct compiler *compiler, struct expr *expr);
struct expr *compile_condition(struct compiler *compiler, struct expr *expr);

/* A regex literal, or constant text to be taken as one. */
struct expr *compile_regex(struct compiler *compiler, struct expr *expr);

/* Has the formats note every field that the path could start at. */
void compiler_want_path(struct compiler *compiler, struct path path);

/* The use that is written so, at this point of the pipeline. */
const struct field_use *compiler_use(struct compiler *compiler, enum use_kind kind,
                                     struct slice written, size_t slot);

/* The use to give ordering_watch for a compiled expression; NULL if that is never text. */
const struct field_use *compiler_watch_order(struct compiler *compiler, const struct expr *expr);

/* Gives a compiled condition its `search`. If it has no needles, the part that is evaluated first
 * may get one. */
void condition_add_search(struct compiler *compiler, struct expr *condition);

/* Notes that a compiled expression will be read as a number. */
void compiler_expect_number(struct compiler *compiler, const struct expr *expr);
