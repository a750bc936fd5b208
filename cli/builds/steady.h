/* What stays the same about an entry from one run to the next. It errs towards keeping, since what
 * it drops could hide news from a gate. */
#pragma once

#include "cli/logs/entry.h"

/* Appends the padded text without its envelopes, times, durations, places in files, addresses, ids
 * and temporary names. It appends nothing for blank text. */
void steady_write(struct buffer *out, struct recogniser *recogniser, struct slice text);
