/* Cells of a Markdown table. */
#pragma once

#include "core/base/buffer.h"

/* Appends text so that it shows as itself: no bar, line break, HTML, link or emphasis takes effect.
 * `scratch` is left as it was found. */
void markdown_write_cell(struct buffer *out, struct slice text, struct buffer *scratch);

/* Likewise as a code span, in which nothing needs escaping, unless a table could not hold that. */
void markdown_write_code(struct buffer *out, struct slice text, struct buffer *scratch);
