/* Sorting items in memory, by key and then by sequence. */
#pragma once

#include <endian.h>

#include "core/base/budget.h"
#include "core/sched/pool.h"
#include "core/store/stored.h"

/* Eight bytes that order keys by their next PREFIX_BYTES from `depth` on: those bytes, then how
 * many the key has left, up to one more than fit. The key is padded, and has at least `depth`. */
enum { PREFIX_BYTES = 7 };

static inline uint64_t key_prefix(struct slice key, size_t depth) {
    uint64_t word = word_at(key.bytes + depth);
    size_t left = key.size - depth;
    if (left > PREFIX_BYTES)
        return (be64toh(word) & ~(uint64_t)0xff) | (PREFIX_BYTES + 1);
    return (be64toh(word) & ~(UINT64_MAX >> 8 * left)) | left;
}

/* Fills `refs` with the spine's items, in order. All their keys share their first `depth` bytes.
 * With no pool, it all happens on the calling thread. If the budget is withdrawn, it gives up and
 * leaves nothing of use. */
void item_sort(const struct spine *spine, size_t depth, struct item_ref *refs, struct pool *pool,
               const struct budget *budget);
