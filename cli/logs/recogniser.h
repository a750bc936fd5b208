/* The recogniser: what a line of any log says of itself. The answer depends on that line alone, and
 * a part that is in doubt is left out. Text must be padded. */
#pragma once

#include "cli/logs/entry.h"

/* Whether a line is so plainly prose that it has no envelope, no header and no time. */
bool line_is_sentence(struct slice line);

/* Of several lines, the first has the time and the level, and all are the message. */
void entry_read(struct recogniser *recogniser, struct slice text, unsigned parts,
                struct entry *entry);
