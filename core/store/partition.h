/* Moving the refs whose prefix is at most a bound to the front of their array, in no useful order.
 * Both return how many those are. */
#pragma once

#include "core/sched/pool.h"
#include "core/store/stored.h"

size_t partition(struct item_ref *refs, size_t count, uint64_t bound);
size_t partition_in_parallel(struct item_ref *refs, size_t count, uint64_t bound,
                             struct pool *pool);
