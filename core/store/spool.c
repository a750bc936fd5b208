#include "core/store/spool.h"

#include <stdlib.h>

#include "core/base/memory.h"

enum { TAKEN_FROM_DISK = 256 << 10 };

static void release_newest(struct spool *spool) {
    spool->store->held -= spool->newest.size;
    buffer_release(&spool->newest);
}

void spool_append(struct spool *spool, struct slice bytes) {
    struct spool_store *store = spool->store;
    buffer_append(&spool->newest, bytes);
    store->held += bytes.size;
    if (store->held <= store->budget || spool->newest.size == 0)
        return;
    struct extent extent = spill_append(&store->spill, buffer_slice(&spool->newest));
    spool->extents =
        memory_reserve(spool->extents, &spool->capacity, spool->count + 1, sizeof extent);
    spool->extents[spool->count++] = extent;
    release_newest(spool);
}

bool spool_take(struct spool *spool, struct buffer *into) {
    if (spool->first == spool->count) {
        bool any = spool->newest.size > 0;
        buffer_append(into, buffer_slice(&spool->newest));
        release_newest(spool);
        return any;
    }
    struct extent *oldest = &spool->extents[spool->first];
    struct extent part = {oldest->offset, size_min(oldest->size, TAKEN_FROM_DISK)};
    if (!spill_read(&spool->store->spill, part.offset, buffer_reserve(into, part.size), part.size))
        return false;
    into->size += part.size;
    spill_discard(&spool->store->spill, part);
    *oldest = (struct extent){oldest->offset + part.size, oldest->size - part.size};
    spool->first += oldest->size == 0;
    return true;
}

void spool_release(struct spool *spool) {
    for (size_t i = spool->first; i < spool->count; i++)
        spill_discard(&spool->store->spill, spool->extents[i]);
    free(spool->extents);
    release_newest(spool);
    *spool = (struct spool){.store = spool->store};
}
