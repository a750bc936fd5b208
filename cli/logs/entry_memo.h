/* A stage that asks for several parts of most entries reads each once, and keeps the other parts
 * here. What it asked for in one batch decides for the next. One thread's; it starts zeroed. */
#pragma once

#include "cli/logs/entry.h"

struct entry_memo {
    size_t asks[3];       /* in this batch: for the time, the level and the message */
    unsigned parts;       /* that are read together */
    struct buffer briefs; /* of this batch's records, by their positions */
};

void entry_memo_next_batch(struct entry_memo *memo);
void entry_memo_release(struct entry_memo *memo);

/* As entry_read, for the text of the record at that position. What that leaves in the recogniser's
 * arena must stay for as long as the record may be asked about. */
void entry_memo_read(struct entry_memo *memo, struct recogniser *recogniser, size_t position,
                     struct slice text, unsigned parts, struct entry *entry);
