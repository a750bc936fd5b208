/* Sources over what a barrier holds in memory. Arrays and spines are SIZED, and split
 * in halves. */
#pragma once

#include "core/store/item.h"
#include "core/stream/spliterator.h"

/* A packed item, with room to cache some bytes of its key. */
struct item_ref {
    uint64_t prefix;
    const char *packed;
};

/* The records of the array's items, in the array's order. The array is borrowed. */
struct spliterator *array_source(const struct item_ref *refs, size_t count);

/* The records of a spine of items, but for the first `skipped`. The spine is borrowed. */
struct spliterator *spine_source(const struct spine *spine, size_t skipped);

/* No records and no size, only one note, which is borrowed. */
struct spliterator *note_source(const struct note *note);

/* So that a note can keep its place among stored records, it passes for one, with this origin. */
#define NOTE_ORIGIN (NO_ORIGIN - 1)

/* The record borrows from the note and from `scratch`. */
struct record record_of_note(const struct note *note, struct buffer *scratch);

/* Appends a copy of the record to the batch, or raises the note that it stands for. */
void batch_restore(struct batch *batch, const struct record *record);
