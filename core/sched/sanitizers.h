/* What ASan and TSan must be told about fibers. In any other build it all comes to nothing. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __has_feature
#define HAS_FEATURE(name) __has_feature(name)
#else
#define HAS_FEATURE(name) 0
#endif

struct sanitizer_host {
    void *state;
    const void *bottom;
    size_t size;
};

#if defined(__SANITIZE_ADDRESS__) || HAS_FEATURE(address_sanitizer)

#include <sanitizer/asan_interface.h>

enum { BYTES_PER_SHADOW = 8 };

/* A frozen stack takes its shadow along: if it were just cleared, overflows would go unseen. */
__attribute__((no_sanitize_address, unused)) static void
copy_shadow(const char *stack, size_t size, volatile char *copy, int restoring) {
    size_t scale = 0;
    size_t offset = 0;
    __asan_get_shadow_mapping(&scale, &offset);
    volatile char *shadow = (char *)(((uintptr_t)stack >> scale) + offset);
    for (size_t i = 0; i < size / BYTES_PER_SHADOW; i++) {
        if (!restoring)
            copy[i] = shadow[i];
        shadow[i] = restoring ? copy[i] : 0;
    }
}

#define sanitizer_shadow_size(size) ((size) / BYTES_PER_SHADOW)
#define sanitizer_move_shadow_out(stack, size, copy) copy_shadow(stack, size, copy, 0)
#define sanitizer_restore_shadow(stack, size, copy) copy_shadow(stack, size, copy, 1)
#define sanitizer_enter_fiber(host, fiber, bottom, size) \
    __sanitizer_start_switch_fiber(&(host)->state, bottom, size)
#define sanitizer_in_fiber(host, fiber) \
    __sanitizer_finish_switch_fiber(fiber, &(host)->bottom, &(host)->size)
#define sanitizer_leave_fiber(host, fiber, last) \
    __sanitizer_start_switch_fiber((last) ? NULL : (fiber), (host)->bottom, (host)->size)
#define sanitizer_in_host(host) __sanitizer_finish_switch_fiber((host)->state, NULL, NULL)
#define sanitizer_end_fiber(fiber, stack, size) __asan_unpoison_memory_region(stack, size)

#else

#define sanitizer_shadow_size(size) 0
#define sanitizer_move_shadow_out(stack, size, copy) ((void)0)
#define sanitizer_restore_shadow(stack, size, copy) ((void)0)
#define sanitizer_in_fiber(host, fiber) ((void)0)
#define sanitizer_in_host(host) ((void)0)

#if defined(__SANITIZE_THREAD__) || HAS_FEATURE(thread_sanitizer)

#include <sanitizer/tsan_interface.h>

#define sanitizer_enter_fiber(host, fiber, bottom, size) \
    ((host)->state = __tsan_get_current_fiber(),         \
     *(fiber) = *(fiber) ? *(fiber) : __tsan_create_fiber(0), __tsan_switch_to_fiber(*(fiber), 0))
#define sanitizer_leave_fiber(host, fiber, last) __tsan_switch_to_fiber((host)->state, 0)
#define sanitizer_end_fiber(fiber, stack, size) __tsan_destroy_fiber(fiber)

#else

#define sanitizer_enter_fiber(host, fiber, bottom, size) ((void)0)
#define sanitizer_leave_fiber(host, fiber, last) ((void)0)
#define sanitizer_end_fiber(fiber, stack, size) ((void)0)

#endif
#endif
