#include "core/sched/fiber.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "core/base/memory.h"
#include "core/sched/sanitizers.h"

enum { STACK_SIZE = 1 << 20, GUARD_SIZE = 64 << 10 };

struct run_stack {
    char *bottom;
    struct fiber *occupant;
    void (*entry)(void);
    bool returned;
    struct context host;
    struct sanitizer_host sanitizer;
};

static _Thread_local struct run_stack *active_stack;

struct run_stack *run_stack_create(void) {
    char *mapping = mmap(NULL, GUARD_SIZE + STACK_SIZE, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (mapping == MAP_FAILED || mprotect(mapping, GUARD_SIZE, PROT_NONE) != 0)
        memory_exhausted();
    struct run_stack *stack = memory_zeroed(1, sizeof *stack);
    stack->bottom = mapping + GUARD_SIZE;
    return stack;
}

void run_stack_destroy(struct run_stack *stack) {
    munmap(stack->bottom - GUARD_SIZE, GUARD_SIZE + STACK_SIZE);
    free(stack);
}

static size_t used_by(const struct run_stack *stack, const struct fiber *fiber) {
    return (size_t)(stack->bottom + STACK_SIZE - fiber->context.lowest);
}

static void freeze(const struct run_stack *stack, struct fiber *fiber) {
    size_t used = used_by(stack, fiber);
    size_t needed = used + sanitizer_shadow_size(used);
    if (needed > fiber->frozen_capacity) {
        free(fiber->frozen);
        fiber->frozen = memory_allocate(needed);
        fiber->frozen_capacity = needed;
    }
    sanitizer_move_shadow_out(fiber->context.lowest, used, fiber->frozen + used);
    memcpy(fiber->frozen, fiber->context.lowest, used);
}

static void thaw(const struct run_stack *stack, const struct fiber *fiber) {
    size_t used = used_by(stack, fiber);
    memcpy(fiber->context.lowest, fiber->frozen, used);
    sanitizer_restore_shadow(fiber->context.lowest, used, fiber->frozen + used);
}

void fiber_leave(void) {
    struct run_stack *stack = active_stack;
    sanitizer_leave_fiber(&stack->sanitizer, &stack->occupant->sanitizer_state, stack->returned);
    context_switch(&stack->occupant->context, &stack->host);
    sanitizer_in_fiber(&stack->sanitizer, stack->occupant->sanitizer_state);
}

static void begin(void) {
    sanitizer_in_fiber(&active_stack->sanitizer, NULL);
    active_stack->entry();
    active_stack->returned = true;
    fiber_leave();
}

bool fiber_resume(struct run_stack *stack, struct fiber *fiber, void (*entry)(void)) {
    bool begun = fiber->context.lowest != NULL;
    if (stack->occupant && stack->occupant != fiber)
        freeze(stack, stack->occupant);
    if (begun && stack->occupant != fiber)
        thaw(stack, fiber);
    stack->occupant = fiber;
    stack->entry = entry;
    stack->returned = false;
    active_stack = stack;
    sanitizer_enter_fiber(&stack->sanitizer, &fiber->sanitizer_state, stack->bottom, STACK_SIZE);
    if (begun)
        context_switch(&stack->host, &fiber->context);
    else
        context_start(&stack->host, stack->bottom, STACK_SIZE, begin);
    sanitizer_in_host(&stack->sanitizer);
    if (!stack->returned)
        return false;
    sanitizer_end_fiber(fiber->sanitizer_state, fiber->context.lowest, used_by(stack, fiber));
    free(fiber->frozen);
    stack->occupant = NULL;
    return true;
}
