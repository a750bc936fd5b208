/* The layout of -o pretty, for a caller that wants it for only some records. */
#pragma once

#include "cli/output/output.h"

/* One thread's. It starts with its frame. */
struct printer;

/* A closure whose locals are printers. The output's format must read the log. */
struct closure pretty_closure(struct output *output);

/* Appends the record that the printer's frame has in hand, without its end. If it `is_brief`, long
 * names of threads and loggers give way to the message. */
void pretty_write(struct printer *printer, struct buffer *out, bool is_brief);
