/* What the unit tests share: cmocka, seeded random numbers, and padded texts. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "core/base/arena.h"
#include "core/base/budget.h"
#include "core/base/buffer.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

/* All the files are linked into one program, which runs the tests of the file that it is given. */
void unit_file_add(const char *path, int (*run)(void));

#define RUN_TESTS_BETWEEN(setup, teardown, ...)                \
    static int run_file(void) {                                \
        const struct CMUnitTest tests[] = {__VA_ARGS__};       \
        return cmocka_run_group_tests(tests, setup, teardown); \
    }                                                          \
    __attribute__((constructor)) static void add_file(void) {  \
        unit_file_add(__FILE__, run_file);                     \
    }

#define RUN_TESTS(...) RUN_TESTS_BETWEEN(NULL, NULL, __VA_ARGS__)

#define assert_slice(actual, expected) check_slices(actual, slice_of(expected), __LINE__)
#define assert_same_slices(actual, expected) check_slices(actual, expected, __LINE__)

static inline void check_slices(struct slice actual, struct slice expected, int line) {
    if (!slice_equal(actual, expected))
        fail_msg("line %d: \"%.*s\" is not \"%.*s\"", line, SLICE_ARGS(actual),
                 SLICE_ARGS(expected));
}

/* SplitMix64. Each thread needs a seed of its own. */
static inline uint64_t random_bits(uint64_t *seed) {
    uint64_t bits = *seed += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

static inline size_t random_below(uint64_t *seed, size_t limit) {
    return limit > 0 ? random_bits(seed) % limit : 0;
}

#define RANDOM_ONE_OF(seed, array) ((array)[random_below(seed, COUNT_OF(array))])

static inline struct slice random_text(uint64_t *seed, struct slice alphabet, size_t size,
                                       struct arena *arena) {
    char *bytes = arena_allocate(arena, size);
    for (size_t i = 0; i < size; i++)
        bytes[i] = alphabet.bytes[random_below(seed, alphabet.size)];
    return (struct slice){bytes, size};
}

static inline struct slice padded(struct arena *arena, const char *text) {
    return arena_copy(arena, slice_of(text));
}

/* For a test in which memory is not the point. */
static inline struct budget *ample_budget(void) {
    static struct budget budget = {1 << 28, .spill_directory = "/tmp"};
    return &budget;
}
