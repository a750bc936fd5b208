/* pthread_once for paths so hot that the call itself shows. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

struct once {
    pthread_once_t control;
    atomic_bool is_done;
};

#define ONCE_INIT \
    { PTHREAD_ONCE_INIT, false }

static inline void once_run(struct once *once, void (*prepare)(void)) {
    if (__builtin_expect(atomic_load_explicit(&once->is_done, memory_order_acquire), true))
        return;
    pthread_once(&once->control, prepare);
    atomic_store_explicit(&once->is_done, true, memory_order_release);
}
