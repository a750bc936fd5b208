/* What was found in a batch's lines while they were joined, so that later stages need not read them
 * again. It all lies in the batch's arena, and goes from thread to thread with it. */
#pragma once

#include "cli/logs/entry.h"
#include "core/stream/batch.h"

/* entry_read, which leaves what it has found in the recogniser's `reading`. */
void reading_take(struct recogniser *recogniser, struct slice text, unsigned parts,
                  struct entry *entry);

/* Likewise leaves where a line's time is written. */
void reading_of_stamp(struct recogniser *recogniser, struct slice line, struct slice time);

/* Before any is kept, while the batch's records are still its lines. */
void readings_begin(struct batch *batch);

/* The reading must be that of the line's whole text. */
void readings_keep(struct batch *batch, const struct record *line,
                   const struct brief_entry *reading);

/* Sets those parts of the entry, if all were kept for a record with just this text. Its
 * other members are left undefined. */
bool readings_find(const struct batch *batch, const struct record *record,
                   struct recogniser *recogniser, unsigned parts, struct entry *entry);
