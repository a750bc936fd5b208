/* For the stages that give a record fields as `set` would. */
#pragma once

#include "cli/plan/builder.h"

/* The code of a stage that assigns to these names. With `only_adds`, a field that the record has
 * stays, and a missing value is passed over. */
struct code *assigner_make(struct builder *builder, struct row_names names, bool only_adds);

/* Gives it an expression that the stage evaluates before it assigns. */
void assigner_add_expr(struct builder *builder, struct code *assigner, struct expr *expr);

/* One that only adds needs this once all the stages are built. It drops the names that none of
 * them can read, and makes its shape want the rest. */
void assigner_settle(struct code *assigner, struct shape *shape, struct arena *arena);

/* Gives the record in hand a value for each name. The frame's code is from assigner_make. */
void assigner_apply(struct frame *frame, const struct value *values);

/* What the stage itself keeps with that code. */
void assigner_attach(struct code *code, const void *details);
const void *assigner_details(const struct frame *frame);
