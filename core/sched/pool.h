/* The fork/join pool. Each thread has a deque: it takes its own newest task, and steals the
 * others' oldest. Threads start when there is work for them, so an unused pool costs nothing.
 *
 * Any thread may fork and join, tasks included. A thread that joins works meanwhile, so every task
 * runs even if no thread can be started. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>

struct pool;

/* A completion count. Start it zeroed, and keep it alive until pool_join returns. */
struct task_group {
    atomic_size_t pending;
};

/* `parallelism` counts the thread that joins, so 1 starts no thread. */
struct pool *pool_create(size_t parallelism);

/* Every group must have been joined. */
void pool_destroy(struct pool *pool);

size_t pool_parallelism(const struct pool *pool);

/* How many processors this process may run on. */
size_t pool_usable_processors(void);

/* Has `run(argument)` called once, on any thread. */
void pool_fork(struct pool *pool, struct task_group *group, void (*run)(void *), void *argument);

/* Returns when every task of the group has, those forked meanwhile included. It runs only that
 * group's tasks, so it is never held up by another's. */
void pool_join(struct pool *pool, struct task_group *group);

/* Calls `run(context, i)` for each i below `count`, halving the range among the threads. */
void pool_for_each(struct pool *pool, size_t count, void (*run)(void *, size_t), void *context);
