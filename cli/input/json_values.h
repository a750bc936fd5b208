/* --json: a record for each value of a sequence, or for each element of a top-level array.
 *
 * The framer finds where the values end, and the splitter's workers then check them and make them
 * compact. A stream is framed in order, by a codec. A file is framed by the workers too. */
#pragma once

#include "cli/input/codecs.h"
#include "core/source/blocks.h"

extern const struct codec json_values_codec;
extern const struct splitter json_values_splitter;

/* As range_source, for a reading with that splitter. */
struct spliterator *json_range_source(struct reading *reading, struct reader *reader, size_t input);
