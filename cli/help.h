/* --help, made from the tables of options, stages, functions and aggregates. */
#pragma once

#include "core/base/arena.h"
#include "core/base/buffer.h"

void help_write(struct buffer *out);

/* On whatever has that name. False, after a complaint, if nothing has. */
bool help_write_topic(struct buffer *out, const char *topic, struct arena *arena);
