/* Fibers that take turns on one run stack.
 *
 * A fiber that has left stays on the stack until another needs it. Only then is it frozen: the part
 * that it uses is copied to the heap, to be thawed at the same address. So nobody may hold a
 * pointer into the stack of a fiber that is not running. A stack and its fibers belong to one
 * thread. */
#pragma once

#include <stdbool.h>

#include "core/sched/context.h"

/* Starts zeroed. */
struct fiber {
    struct context context;
    char *frozen;
    size_t frozen_capacity;
    void *sanitizer_state;
};

struct run_stack *run_stack_create(void);
void run_stack_destroy(struct run_stack *stack);

/* Runs the fiber until it leaves or `entry`, with which it begins, returns. True if it has
 * returned, which leaves nothing to release. */
bool fiber_resume(struct run_stack *stack, struct fiber *fiber, void (*entry)(void));

/* Returns from fiber_resume, and comes back with the next. */
void fiber_leave(void);
