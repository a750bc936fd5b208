/* In parallel, each piece of the array is first partitioned by itself. That leaves as many high
 * refs before the final boundary as low ones after it, and those change places. */
#include "core/store/partition.h"

#include <stdlib.h>

#include "core/base/memory.h"

/* Refs move whole: to load one that was just stored in halves stalls the processor. */
ALWAYS_INLINE void swap_refs(struct item_ref *a, struct item_ref *b) {
    struct item_ref held;
    memcpy(&held, a, sizeof held);
    memmove(a, b, sizeof held);
    memcpy(b, &held, sizeof held);
}

size_t partition(struct item_ref *refs, size_t count, uint64_t bound) {
    struct item_ref *front = refs;
#pragma GCC unroll 4
    for (struct item_ref *ref = refs; ref < refs + count; ref++) {
        bool is_low = ref->prefix <= bound;
        swap_refs(ref, front);
        front += is_low;
    }
    return (size_t)(front - refs);
}

struct stretch {
    size_t begin, end;
};

struct partitioning {
    struct item_ref *refs;
    size_t count, pieces;
    uint64_t bound;
    struct stretch *lows, *highs; /* of each piece; in the end, only those that are out of place */
    size_t misplaced;
};

static void partition_piece(void *context, size_t piece) {
    struct partitioning *work = context;
    size_t begin = work->count * piece / work->pieces;
    size_t end = work->count * (piece + 1) / work->pieces;
    size_t middle = begin + partition(work->refs + begin, end - begin, work->bound);
    work->lows[piece] = (struct stretch){begin, middle};
    work->highs[piece] = (struct stretch){middle, end};
}

/* What is left of the stretch that has the ref with `skipped` before it in these stretches. */
static struct stretch stretch_at(const struct stretch *stretches, size_t skipped) {
    for (; skipped >= stretches->end - stretches->begin; stretches++)
        skipped -= stretches->end - stretches->begin;
    return (struct stretch){stretches->begin + skipped, stretches->end};
}

static void exchange_piece(void *context, size_t piece) {
    const struct partitioning *work = context;
    size_t end = work->misplaced * (piece + 1) / work->pieces;
    for (size_t done = work->misplaced * piece / work->pieces; done < end;) {
        struct stretch low = stretch_at(work->lows, done);
        struct stretch high = stretch_at(work->highs, done);
        size_t count = size_min(size_min(low.end - low.begin, high.end - high.begin), end - done);
        for (size_t i = 0; i < count; i++)
            swap_refs(&work->refs[low.begin + i], &work->refs[high.begin + i]);
        done += count;
    }
}

size_t partition_in_parallel(struct item_ref *refs, size_t count, uint64_t bound,
                             struct pool *pool) {
    size_t pieces = pool_parallelism(pool);
    struct stretch *stretches = memory_zeroed(2 * pieces, sizeof *stretches);
    struct partitioning work = {refs, count, pieces, bound, stretches, stretches + pieces};
    pool_for_each(pool, pieces, partition_piece, &work);
    size_t boundary = 0;
    for (size_t i = 0; i < pieces; i++)
        boundary += work.lows[i].end - work.lows[i].begin;
    for (size_t i = 0; i < pieces; i++) {
        work.lows[i] = (struct stretch){size_max(work.lows[i].begin, boundary),
                                        size_max(work.lows[i].end, boundary)};
        work.highs[i] = (struct stretch){size_min(work.highs[i].begin, boundary),
                                         size_min(work.highs[i].end, boundary)};
        work.misplaced += work.lows[i].end - work.lows[i].begin;
    }
    pool_for_each(pool, pieces, exchange_piece, &work);
    free(stretches);
    return boundary;
}
