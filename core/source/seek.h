/* Finding a range of stamps in a file by bisection. */
#pragma once

#include "core/source/reader.h"
#include "core/stream/splitter.h"
#include "core/stream/stamp.h"

/* Narrows what is wanted of a reader with `read_at` to what can be in the range, given its slack.
 * Where the lines that it looks at break that promise, it leaves the reader as it is. */
void seek_range(struct reader *reader, const struct splitter *splitter, struct key_maker stamps,
                struct stamp_range range, size_t input);
