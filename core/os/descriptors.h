/* More open files than the user's soft limit allows, with that limit kept for children. Safe from
 * any thread. */
#pragma once

#include <stddef.h>

/* Raises the soft limit to the hard one, and returns it. */
size_t descriptors_raise_limit(void);

/* Returns the descriptor under a number above the original limit, if one is free. That leaves the
 * low ones for other threads, which may need one while the limit is lowered. */
int descriptors_move_aside(int descriptor);

/* A child inherits the limit, so it is started between these two. */
void descriptors_lower_limit(void);
void descriptors_restore_limit(void);
