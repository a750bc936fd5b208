/* Switching stacks: the only machine-specific code. x86-64 swaps registers; other machines, and a
 * build with PORTABLE_CONTEXT, use ucontext. A context is kept on its own stack, so it survives
 * being copied away and back. */
#pragma once

#include <stddef.h>

struct context {
    void *registers;
    char *lowest; /* the stack is in use from here up */
};

/* Both save the caller in `from`, and return when something switches to it. `entry` never returns.
 */
void context_start(struct context *from, char *stack, size_t size, void (*entry)(void));
void context_switch(struct context *from, const struct context *to);
