/* The stages that the passes add before a node, for lines that have no text and records that cannot
 * be read. */
#pragma once

#include "cli/plan/node.h"

/* Appends whichever the node calls for. */
void preamble_stages(const struct node *node, struct pipeline *pipeline);
