/* --explain: the plan, for people or as JSON. */
#pragma once

#include "cli/plan/program.h"

void explain_write(struct buffer *out, const struct program *program,
                   const struct input_settings *input, size_t threads, bool as_json);
