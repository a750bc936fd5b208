/* The passes over a plan, in the order that they run. A mistake jumps out through script_fail. */
#pragma once

#include "cli/plan/node.h"
#include "cli/plan/program.h"

/* Where fields are read, blank lines count for nothing. */
void pass_blank_lines(struct nodes *nodes);

/* Has the records counted before the first stage that could fail to read one, so that a gate knows
 * whether any was read. */
void pass_read_count(struct nodes *nodes);

/* Finds the node whose state --partial hands to --merge, and leaves just those on this side of it.
 * Returns that node, or NULL if the pipeline runs whole. */
const struct node *pass_cut(struct nodes *nodes, struct script *script, enum program_mode mode);

/* Tells the source what it may leave out. */
struct pushdown pass_pushdown(struct nodes *nodes, const struct program *program,
                              const struct program_settings *settings);
