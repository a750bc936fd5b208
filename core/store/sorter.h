/* A sorter takes items from many lanes and gives them back by key and then sequence. It holds them
 * in spined buffers, and past its memory writes sorted runs and merges them.
 *
 * Each lane adds from one thread at a time, in order of sequence. The calls from sorter_finish on
 * come after all adding, from one thread. */
#pragma once

#include "core/store/item.h"
#include "core/store/spill.h"
#include "core/stream/run.h"
#include "core/stream/stage.h"

struct sorter_options {
    struct pool *pool;
    size_t lanes;
    size_t memory;
    struct spill *spill; /* borrowed; its owner checks it for failure */
    uint64_t limit;      /* only this many items are wanted, or ALL_RECORDS */
    bool unique;         /* only the first item of each key is wanted */
    bool is_walked;      /* and not taken as a source, so more runs can be merged at once */
};

struct sorter *sorter_create(struct sorter_options options);
void sorter_destroy(struct sorter *sorter);

/* Makes room for about `items` more in this lane. */
void sorter_expect(struct sorter *sorter, size_t lane, uint64_t items);

/* False if an item with this padded key could not be within the limit. */
bool sorter_admits(const struct sorter *sorter, size_t lane, struct slice key);

void sorter_add(struct sorter *sorter, size_t lane, const struct item *item);

void sorter_finish(struct sorter *sorter);

/* Either walk the items on up to `lanes` threads. Each walk starts at the first item of a key, and
 * may go on to the very end. Its own keys are those before the start of the next walk. An item
 * lasts until the walk's next. */
uint64_t sorter_count(const struct sorter *sorter);
void sorter_divide(struct sorter *sorter, size_t walks);
bool sorter_walk(struct sorter *sorter, size_t walk, struct item *item);
bool sorter_walk_owns(const struct sorter *sorter, size_t walk, struct slice key);

/* Or take their records as a source, which reports a failure to spill in the stage's name. */
struct spliterator *sorter_source(struct sorter *sorter, const struct stage *stage);

/* Fails the batch, in the stage's name, if the spill file has failed. */
bool spill_is_sound(struct spill *spill, const struct stage *stage, struct batch *batch);
