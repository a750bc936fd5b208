/* A stream that can be read again: what has been read of it is kept in a spool. Each reader gives
 * that, and then goes on with the stream itself. Any number may read at once, on any threads. */
#pragma once

#include "cli/input/input.h"

/* Turns an input_stream into an input_recorded, which lasts as long as the arena. One that is
 * limited breaks off at 2 GiB, so that an endless stream does not fill the disk. */
void recording_start(struct input *input, bool is_limited, const struct budget *budget,
                     struct arena *arena);
