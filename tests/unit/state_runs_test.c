/* States on disk, against an array of them. */
#include "core/store/state_runs.h"

#include <endian.h>

#include "tests/unit/check.h"

enum { KEYS = 30000, WRITERS = 3, DEAD = 1 };

/* Pairs of keys share a hash. */
static struct slice key_of(uint64_t words[2 + PADDING / sizeof(uint64_t)], size_t index) {
    words[0] = htobe64(index / 2 * (UINT64_MAX / KEYS * 2));
    words[1] = htobe64(index);
    return (struct slice){(const char *)words, 2 * sizeof *words};
}

static bool is_dead(const void *context, struct slice state) {
    (void)context;
    return word_at(state.bytes) == DEAD;
}

static void add_run(struct state_runs *runs, uint64_t *model, uint64_t *seed) {
    struct state_writer writers[WRITERS] = {0};
    uint64_t words[2 + PADDING / sizeof(uint64_t)] = {0};
    size_t gap = (size_t)1 << random_below(seed, 12);
    for (size_t i = random_below(seed, gap); i < KEYS; i += 1 + random_below(seed, gap)) {
        uint64_t state[1 + PADDING / sizeof(uint64_t)] = {0};
        model[i] = *state = random_below(seed, 5) ? random_bits(seed) | 2 : DEAD;
        if (random_below(seed, 5) == 0)
            model[i] = 0;
        state_writer_add(&writers[i * WRITERS / KEYS], &runs->spill, key_of(words, i),
                         (struct slice){(const char *)state, model[i] ? sizeof *state : 0});
    }
    state_runs_add(runs, writers, WRITERS);
}

static void check_states(struct state_runs *runs, const uint64_t *model, size_t gap) {
    struct state_finder finder = {0};
    uint64_t words[2 + PADDING / sizeof(uint64_t)] = {0};
    for (size_t i = gap - 1; i < KEYS; i += gap) {
        struct slice state = state_find(&finder, runs, key_of(words, i));
        if (state.size > 0)
            assert_int_equal(word_at(state.bytes), model[i]);
        else
            assert_in_range(model[i], 0, DEAD);
    }
    state_finder_release(&finder);
}

TEST(the_newest_state_of_a_key_is_found) {
    struct pool *pool = pool_create(4);
    uint64_t *model = calloc(KEYS, sizeof *model);
    struct state_runs runs;
    state_runs_init(&runs, ample_budget());
    for (uint64_t seed = 1, round = 0; round < 60; round++) {
        add_run(&runs, model, &seed);
        state_runs_merge(&runs, pool, is_dead, NULL);
        assert_in_range(runs.count, 1, 16);
        check_states(&runs, model, round % 2 ? 1 : 4001);
    }
    state_runs_release(&runs);
    free(model);
    pool_destroy(pool);
}

RUN_TESTS(cmocka_unit_test(the_newest_state_of_a_key_is_found))
