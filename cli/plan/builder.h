/* A stage's row, and what its function has to work with. That function reads the stage's
 * arguments from the parser, binds their names, and describes the stage in its node. A mistake
 * jumps out through script_fail. */
#pragma once

#include "cli/formats/row.h"
#include "cli/lang/compiler.h"
#include "cli/plan/node.h"
#include "cli/plan/program.h"

struct builder {
    struct program *program;
    const struct program_settings *settings;
    struct script *script;
    struct arena *arena;
    struct parser parser;
    struct compiler compiler;
    struct nodes nodes; /* the last is that of the stage being read */

    const struct stage_row *row; /* of that stage */
    struct slice name;           /* as it is written */
    bool parenthesised;
    bool shows_entries; /* the stages so far only select among them */
    bool at_source;     /* nothing but `skip` has come before it */
};

/* What a user would want it for, by which --help groups the stages. */
enum purpose { TO_SELECT, TO_RESHAPE, TO_SUM_UP, TO_EXPLAIN, TO_CHECK, TO_PACE, TO_ACT, PURPOSES };

struct stage_row {
    const char *name;
    void (*build)(struct builder *builder);
    const char *usage;
    const char *summary;
    const char *example;
    enum purpose purpose;
    bool reads_words;      /* its arguments are not made of tokens */
    bool needs_only_exprs; /* it sees no more of a record than its expressions do */
    bool has_effects;      /* it runs commands or writes files */
};

typedef void build_fn(struct builder *builder);

/* Reading arguments. */

bool builder_at_end(const struct builder *builder);

/* Fails with the stage's usage if there are no more arguments. */
void builder_need_more(struct builder *builder);

struct expr *builder_value(struct builder *builder);
struct expr *builder_condition(struct builder *builder);

/* One token: a literal or a $name. */
struct expr *builder_constant(struct builder *builder);

struct stage_option {
    const char *name;
    struct expr *value; /* NULL if it is not given */
};

/* Takes each name=value that comes next. `options` ends in one with no name. Before an expression,
 * an unknown name is left for that. */
void builder_options(struct builder *builder, struct stage_option *options);
void builder_leading_options(struct builder *builder, struct stage_option *options);

/* The option that a name stands for; any other name is a mistake. */
struct stage_option *builder_option_named(struct builder *builder, struct stage_option *options,
                                          struct slice name);

/* These give `fallback` for NULL. A span is in nanoseconds. Rates and spans are above zero. */
uint64_t builder_count(struct builder *builder, const struct expr *constant, uint64_t least,
                       uint64_t fallback);
double builder_rate(struct builder *builder, const struct expr *constant, double fallback);
int64_t builder_span(struct builder *builder, const struct expr *constant, int64_t fallback);
bool builder_flag(struct builder *builder, const struct expr *constant);

/* A mistake if the run will not have all of its input at once. */
void builder_need_whole_input(struct builder *builder);

/* Makes this the stage that compares with the baseline; NULL if there is none, or it is taken. In
 * the baseline's own run, the stage is to yield the records that it will later find in the hoard.
 */
struct hoard *builder_take_baseline(struct builder *builder);

/* Making code and shapes. */

/* A zeroed struct of `size` bytes that starts with `struct code`, for the records as they now are.
 */
void *builder_code(struct builder *builder, size_t size);
void builder_add_expr(struct builder *builder, struct code *code, struct expr *expr);

/* A closure for one expression. */
struct closure builder_closure(struct builder *builder, struct expr *expr, enum effects effects);

/* From here on the records are new ones. */
struct shape *builder_new_shape(struct builder *builder);

/* The text is going to be seen. A mistake if it still holds a field that was changed. */
void builder_show_text(struct builder *builder);
extern const char stale_text_message[];

void builder_know_name(struct builder *builder, struct slice name);

/* Every stage's function calls this once, and may then fill in more of the node. */
struct node *builder_describe(struct builder *builder, lower_fn *lower, struct closure closure,
                              unsigned traits);

/* Rows. */

/* What an expression that has not been compiled yet is called in a row; empty if nothing. */
struct slice builder_natural_name(struct builder *builder, const struct expr *expr);

/* Takes any `as NAME`, and adds that or else `natural`. True if there was one. */
bool builder_name_column(struct builder *builder, struct row_names *row, struct slice natural);

struct shape *builder_row_shape(struct builder *builder, struct row_names row);

/* What a stage needs to make its rows. */
struct row_maker {
    struct row_names row;
    const struct shape *shape;
};

/* Makes the record in hand that row, or fails the batch. */
void row_maker_apply(const struct row_maker *maker, struct frame *frame,
                     const struct value *values);
