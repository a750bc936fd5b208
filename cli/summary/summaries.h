/* What the stages that sum records up share in reading their arguments. */
#pragma once

#include "cli/summary/group_state.h"

/* Adds a compiled expression to the code. */
struct expr *summary_add_expr(struct builder *builder, struct group_code *code, struct expr *expr);

/* Reads an aggregate and any `as NAME`, and returns the name of its column. */
struct slice summary_take_aggregate(struct builder *builder, struct group_code *code);

/* Adds the aggregate that a parsed call names, or else `instead`, and returns its usual name. */
struct slice summary_add_aggregate(struct builder *builder, struct group_code *code,
                                   struct expr *call, const struct expr *where,
                                   const struct aggregator *instead);

/* Reads any `where COND`, for that call. NULL if there is none. */
const struct expr *summary_take_where(struct builder *builder, struct group_code *code);

/* Reads the keys after `by`, and makes them the row's next columns. */
void summary_take_keys(struct builder *builder, struct group_code *code);

/* Adds the column `count`. */
void summary_add_count(struct builder *builder, struct group_code *code);

/* From here on the records are the code's rows. */
struct node *summary_describe(struct builder *builder, lower_fn *lower, struct group_code *code);

/* For a stage that groups twice, since its real keys depend on all the records. This is the first
 * time, which yields states. False if those are all that is wanted, as under --partial. */
bool summary_lower_first(const struct node *node, struct pipeline *pipeline);

/* Such a stage keeps the order of records within one input stream, and not across states. */
void summary_refuse_order_in_states(struct builder *builder, const struct group_code *code);
