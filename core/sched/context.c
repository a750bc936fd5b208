#include "core/sched/context.h"

/* A shadow stack (__CET__ & 2) would refuse the return into another context. */
#if defined(__x86_64__) && !defined(PORTABLE_CONTEXT) && !(defined(__CET__) && __CET__ & 2)

#define FUNCTION_THAT_SAVES(name)                                               \
    ".globl " name "\n.hidden " name "\n.type " name ", @function\n" name ":\n" \
    "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"        \
    "mov %rsp, (%rdi); mov %rsp, 8(%rdi)\n"

// clang-format off
__asm__(".pushsection .text\n"
        FUNCTION_THAT_SAVES("context_start")
        "lea (%rsi, %rdx), %rsp; xor %ebp, %ebp; push %rbp; jmp *%rcx\n"
        FUNCTION_THAT_SAVES("context_switch")
        "mov (%rsi), %rsp\n"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret\n"
        ".popsection\n");
// clang-format on

#else

#include <ucontext.h>

__attribute__((noinline)) static void mark_lowest(struct context *context) {
    context->lowest = __builtin_frame_address(0);
}

void context_switch(struct context *from, const struct context *to) {
    ucontext_t here;
    from->registers = &here;
    mark_lowest(from);
    swapcontext(&here, to->registers);
    from->registers = NULL;
}

void context_start(struct context *from, char *stack, size_t size, void (*entry)(void)) {
    ucontext_t fresh;
    getcontext(&fresh);
    fresh.uc_stack.ss_sp = stack;
    fresh.uc_stack.ss_size = size;
    fresh.uc_link = NULL;
    makecontext(&fresh, entry, 0);
    context_switch(from, &(struct context){&fresh, stack});
}

#endif
