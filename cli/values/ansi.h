/* What a terminal makes of a line's escape sequences and carriage returns. */
#pragma once

#include "core/base/arena.h"

/* The text itself, which must be padded, or a padded copy that has no escape sequences. */
struct slice ansi_strip(struct slice text, struct arena *arena);

/* What is left of one line after its carriage returns: its last draft that is not blank. */
struct slice ansi_last_draft(struct slice line);
