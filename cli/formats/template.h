/* The shape of a log message: its text with the parts that vary replaced by their kinds. */
#pragma once

#include "core/base/buffer.h"

void template_write(struct buffer *out, struct slice text);
