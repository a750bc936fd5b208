/* The budget of one run: memory for all of its state, and a folder for what does not fit.
 *
 * State that cannot spill claims what it holds. State that can has a share of the limit, and every
 * share shrinks as the claims grow. Safe from any thread. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* Set the first three members, and zero the rest. */
struct budget {
    atomic_size_t limit;        /* or zero, to have `find_limit` asked when it is first needed */
    size_t (*find_limit)(void); /* which takes a dozen system calls */
    const char *spill_directory;

    atomic_size_t claimed;
    atomic_size_t taken;      /* from every share, in BUDGET_PARTS */
    atomic_bool is_withdrawn; /* the run is abandoned, so all work on its state may stop */
};

enum { BUDGET_PARTS = 256 };

size_t budget_limit(struct budget *budget);

/* Changes the caller's claim, which starts at zero and must end there, to `bytes`. False if all
 * claims together are then past the limit. */
bool budget_claim(struct budget *budget, size_t *claim, size_t bytes);

/* What the claims have left of a share. It is never less than a quarter. */
static inline size_t budget_left_of(const struct budget *budget, size_t share) {
    return share -
           share / BUDGET_PARTS * atomic_load_explicit(&budget->taken, memory_order_relaxed);
}

static inline bool budget_is_withdrawn(const struct budget *budget) {
    return atomic_load_explicit(&budget->is_withdrawn, memory_order_relaxed);
}
