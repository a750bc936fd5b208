/* How much memory, how many threads and what blocks a run uses unless it is told. */
#pragma once

#include "core/base/arena.h"
#include "core/base/budget.h"

/* A quarter of the least that the machine, the control groups and the process's limits allow. */
size_t limits_memory(void);

enum { MAX_THREADS = 1024 };

/* One for each processor that the process may use, by its affinity and its groups' quotas. */
size_t limits_threads(void);

/* For inputs of that size in all, which may be unknown. */
size_t limits_block_size(uint64_t input_size, struct budget *budget);

/* Each thread's stack and malloc arena reserve many addresses, which count under ulimit -v. Before
 * any thread starts. */
void limits_suit_address_space(void);

enum resource { RESOURCE_MEMORY, RESOURCE_PROCESSORS };

/* The lowest limit of the groups that `membership` (as in /proc/self/cgroup) lists and of their
 * ancestors, in the tree at `root`. SIZE_MAX if there is none. */
size_t limits_of_cgroups(enum resource resource, struct slice membership, const char *root,
                         struct arena *arena);
