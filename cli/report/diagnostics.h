/* Messages on stderr. Whatever they quote is made harmless for a terminal. Each is one write, so
 * any thread may make one. */
#pragma once

#include "cli/lang/script.h"
#include "core/base/buffer.h"

enum exit_status { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_ERROR = 2, EXIT_TIMED_OUT = 124 };

/* Before any thread starts. */
void diagnostics_use_color(bool color);

void complain(const char *format, ...) PRINTF_LIKE(1);

/* For a message that holds any bytes. A long one is cut. */
void complain_of(struct slice message);

/* The mistake, its line of the pipeline, and a caret. */
void complain_of_mistake(const struct script *script);

/* Bytes as they are. */
void diagnostics_write(struct slice bytes);
