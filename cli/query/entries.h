/* The node that makes entries of lines, before all others. */
#pragma once

#include "cli/plan/builder.h"

void build_entries(struct builder *builder);

/* Once the passes have run: tells it what the next node needs, so that it can pass over the rest.
 */
void entries_seek(struct nodes *nodes, struct search *search);

/* After which a pipe's last entry is to be let go, or zero if that would show nothing. */
int64_t entries_silence(const struct nodes *nodes, bool shows_early);
