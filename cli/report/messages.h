/* Messages for a person. Whatever they quote is made harmless for a terminal. */
#pragma once

#include "cli/lang/script.h"
#include "core/base/buffer.h"

/* Appends a line. The message may hold any bytes, and a long one is cut. */
void message_write(struct buffer *out, struct slice message, bool colored);

/* The mistake, its line of the pipeline, and a caret. */
void message_write_mistake(struct buffer *out, const struct script *script, bool colored);
