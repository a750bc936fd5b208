/* For the stages that give a record fields as `set` would. */
#pragma once

#include "cli/plan/builder.h"

/* The code of a stage that assigns to these names, which may get expressions of its own. With
 * `only_adds`, a field that the record has stays, and a missing value is passed over. */
struct code *assigner_make(struct builder *builder, struct row_names names, bool only_adds);

/* Must be called for one that only adds, once all the stages are built. `shape` is its own. */
void assigner_drop_unread(struct code *assigner, struct shape *shape, struct arena *arena);

/* Gives the record in hand a value for each name. The frame's code is from assigner_make. */
void assigner_apply(struct frame *frame, const struct value *values);

/* What the stage itself keeps with that code. */
void assigner_attach(struct code *code, const void *details);
const void *assigner_details(const struct frame *frame);
