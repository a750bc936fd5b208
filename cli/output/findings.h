/* How a person at a terminal is shown the rows of `why` and `changes`. */
#pragma once

#include "cli/output/output.h"

extern const struct output_format view_of_causes, view_of_changes;

/* A change's `trend` has a digit from 0 to TREND_TOP for each stretch of time. */
enum { TREND_WIDTH = 24, TREND_TOP = 8 };
