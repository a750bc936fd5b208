/* The recogniser: what a line of any log says of itself. The answer depends on that line alone, and
 * a part that is in doubt is left out. Text must be padded. */
#pragma once

#include "cli/logs/entry.h"

/* Of several lines, the first has the time and the level, and all are the message. */
void entry_read(struct recogniser *recogniser, struct slice text, unsigned parts,
                struct entry *entry);
