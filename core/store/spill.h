/* A temporary file that has no name from birth, so nothing is left however the process ends. One
 * file holds any number of extents, so spilling takes one descriptor.
 *
 * The first failure sticks: later calls do nothing, and the owner checks spill_error before it
 * trusts what it has read. Any thread may use extents of its own. */
#pragma once

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>

#include "core/base/budget.h"
#include "core/base/slice.h"

struct spill {
    const struct budget *budget; /* borrowed; it names the folder */
    pthread_mutex_t lock;
    int descriptor; /* opened by the first reservation */
    uint64_t size;
    atomic_int error;
};

struct extent {
    uint64_t offset;
    uint64_t size;
};

static inline uint64_t extent_end(struct extent extent) {
    return extent.offset + extent.size;
}

void spill_init(struct spill *spill, const struct budget *budget);
void spill_release(struct spill *spill);

/* Room that is not written takes no disk. */
struct extent spill_reserve(struct spill *spill, uint64_t size);
void spill_write(struct spill *spill, uint64_t offset, struct slice bytes);
bool spill_read(struct spill *spill, uint64_t offset, char *bytes, size_t size);

/* Reserves room at the end, and writes there. */
struct extent spill_append(struct spill *spill, struct slice bytes);

/* Gives an extent's disk space back, where the file system can. */
void spill_discard(struct spill *spill, struct extent extent);

/* Says that a stage could not spill; takes its name, the directory and the reason. */
#define SPILL_FAILURE "'%s' is past the memory budget and cannot spill to %s: %s"

/* The errno of the first failure, or zero. A withdrawn budget counts as one. */
static inline int spill_error(const struct spill *spill) {
    return budget_is_withdrawn(spill->budget) ? ECANCELED : spill->error;
}
