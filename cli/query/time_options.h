/* --since, --until, --seek and --by-time: the nodes that stand before the user's own. */
#pragma once

#include "cli/plan/builder.h"

/* Adds those that the settings ask for, and tells the program's pushdown what the source can do. */
void build_time_options(struct builder *builder);

/* Once a stage has turned out to read a header, which has no time, the range must come after it. */
void move_range_after_header(struct builder *builder);
