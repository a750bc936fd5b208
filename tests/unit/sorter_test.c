/* The sorter, in memory and on disk, against qsort. */
#include "core/store/partition.h"
#include "core/store/sorter.h"

#include "core/sched/pool.h"
#include "tests/unit/check.h"

static int compare_items(const void *left, const void *right) {
    const struct item *a = left;
    const struct item *b = right;
    int order = slice_compare(a->key, b->key);
    return order != 0 ? order : (a->sequence > b->sequence) - (a->sequence < b->sequence);
}

static struct item *random_items(uint64_t *seed, size_t count, struct arena *arena) {
    const struct slice alphabets[] = {SLICE("a"), SLICE("\0\1"), SLICE("ab\xff"),
                                      SLICE("0123456789")};
    struct slice alphabet = RANDOM_ONE_OF(seed, alphabets);
    size_t longest = 1 + random_below(seed, 24);
    size_t common = random_below(seed, 2) * random_below(seed, 30);
    bool has_long_keys = count <= 5000 && random_below(seed, 2);
    struct item *items = ARENA_ARRAY(arena, struct item, count);
    for (size_t i = 0; i < count; i++) {
        struct slice key = random_text(seed, alphabet, common + random_below(seed, longest), arena);
        memset((char *)key.bytes, 'c', common);
        if (has_long_keys && random_below(seed, 3) > 0) {
            /* Such keys are told apart at their start, or only at their end. */
            size_t size = key.size + 100 + random_below(seed, 2) * random_below(seed, 5000);
            char *bytes = memset(arena_allocate(arena, size), 'c', size);
            memcpy(bytes, key.bytes, size_min(key.size, common + 2));
            memcpy(bytes + size - key.size, key.bytes, key.size);
            key = (struct slice){bytes, size};
        }
        items[i] = (struct item){key, i, record_of(i % 2 ? key : padded(arena, "other"), i)};
    }
    return items;
}

/* Leaves the items that the sorter should give, and returns their number. */
static size_t sort_by_model(struct item *items, size_t count, struct sorter_options options) {
    qsort(items, count, sizeof *items, compare_items);
    size_t kept = 0;
    for (size_t i = 0; i < count && kept < options.limit; i++)
        if (!options.unique || kept == 0 || !slice_equal(items[i].key, items[kept - 1].key))
            items[kept++] = items[i];
    return kept;
}

struct expected {
    const struct item *next, *end;
};

static void check_record(struct expected *expected, const struct record *record) {
    assert_true(expected->next < expected->end);
    assert_same_slices(record_text(record), record_text(&expected->next->record));
    assert_int_equal(record->origin, expected->next++->record.origin);
}

static void take_one_by_one(struct sorter *sorter, struct expected *expected) {
    sorter_divide(sorter, 1);
    for (struct item item; sorter_walk(sorter, 0, &item);) {
        check_record(expected, &item.record);
        assert_same_slices(item.key, expected->next[-1].key);
    }
}

static void take_by_walks(struct sorter *sorter, struct expected *expected) {
    enum { WALKS = 5 };
    sorter_divide(sorter, WALKS);
    for (size_t walk = 0; walk < WALKS; walk++)
        for (struct item item;
             sorter_walk(sorter, walk, &item) && sorter_walk_owns(sorter, walk, item.key);)
            check_record(expected, &item.record);
}

static bool check_batch(void *expected, struct batch *batch) {
    for (size_t i = 0; i < batch->count; i++)
        check_record(expected, &batch->records[i]);
    return true;
}

static void take_from_source(struct sorter *sorter, struct expected *expected) {
    struct spliterator *source = sorter_source(sorter, &(struct stage){0});
    assert_int_equal(spliterator_estimate(source), expected->end - expected->next);
    spliterator_for_each(source, check_batch, expected);
    assert_int_equal(spliterator_estimate(source), 0);
    spliterator_destroy(source);
}

static void check_order(struct sorter *sorter, struct sorter_options options, struct item *items,
                        size_t count, uint64_t *seed) {
    static void (*const ways[])(struct sorter *, struct expected *) = {
        take_one_by_one, take_by_walks, take_from_source};
    struct expected expected = {items, items + sort_by_model(items, count, options)};
    RANDOM_ONE_OF(seed, ways)(sorter, &expected);
    assert_ptr_equal(expected.next, expected.end);
}

TEST(random_items_come_out_as_qsort_has_them) {
    static const size_t counts[] = {0, 1, 17, 300, 5000, 70000};
    static const size_t memories[] = {1, 200 << 10, 1 << 20, 1 << 30, 1 << 30};
    static const uint64_t limits[] = {ALL_RECORDS, ALL_RECORDS, ALL_RECORDS, 0, 3, 2000};
    struct pool *pool = pool_create(3);
    struct arena arena = {0};
    for (uint64_t seed = 1, round = 0; round < 150; round++, arena_reset(&arena)) {
        struct spill spill;
        spill_init(&spill, ample_budget());
        struct sorter_options options = {
            pool,   1 + random_below(&seed, 3),   RANDOM_ONE_OF(&seed, memories),
            &spill, RANDOM_ONE_OF(&seed, limits), random_below(&seed, 3) == 0};
        size_t count = counts[round % COUNT_OF(counts)];
        struct item *items = random_items(&seed, count, &arena);
        struct sorter *sorter = sorter_create(options);
        for (size_t i = 0; i < count; i++)
            sorter_add(sorter, random_below(&seed, options.lanes), &items[i]);
        sorter_finish(sorter);
        check_order(sorter, options, items, count, &seed);
        assert_int_equal(spill_error(&spill), 0);
        sorter_destroy(sorter);
        spill_release(&spill);
    }
    arena_release(&arena);
    pool_destroy(pool);
}

static bool note_size(void *largest, struct batch *batch) {
    size_t *counts = largest;
    counts[0] = size_max(counts[0], batch->count);
    counts[1] += batch->count;
    return true;
}

TEST(items_that_are_all_the_same_are_merged_in_small_batches) {
    enum { COUNT = 100000 };
    struct pool *pool = pool_create(1);
    struct arena arena = {0};
    struct spill spill;
    spill_init(&spill, ample_budget());
    struct sorter *sorter =
        sorter_create((struct sorter_options){pool, 1, 1 << 20, &spill, ALL_RECORDS});
    struct slice key = padded(&arena, "the same as every other");
    for (size_t i = 0; i < COUNT; i++)
        sorter_add(sorter, 0, &(struct item){key, 0, record_of(key, NO_ORIGIN)});
    sorter_finish(sorter);
    size_t counts[2] = {0};
    struct spliterator *source = sorter_source(sorter, &(struct stage){0});
    spliterator_for_each(source, note_size, counts);
    assert_in_range(counts[0], 1, COUNT / 10);
    assert_int_equal(counts[1], COUNT);
    assert_int_not_equal(spill.size, 0);
    spliterator_destroy(source);
    sorter_destroy(sorter);
    spill_release(&spill);
    arena_release(&arena);
    pool_destroy(pool);
}

TEST(threads_partition_as_one_does) {
    enum { MOST = 200 };
    struct pool *pool = pool_create(4);
    static const char places[MOST];
    for (uint64_t seed = 1, round = 0; round < 500; round++) {
        struct item_ref refs[MOST];
        size_t count = random_below(&seed, MOST);
        uint64_t bound = random_below(&seed, 10);
        size_t lows = 0;
        for (size_t i = 0; i < count; i++) {
            refs[i] =
                (struct item_ref){round % 2 ? random_below(&seed, 10) : 10 - i / 20, &places[i]};
            lows += refs[i].prefix <= bound;
        }
        assert_int_equal(partition_in_parallel(refs, count, bound, pool), lows);
        bool seen[MOST] = {false};
        for (size_t i = 0; i < count; i++) {
            assert_int_equal(refs[i].prefix <= bound, i < lows);
            assert_false(seen[refs[i].packed - places]);
            seen[refs[i].packed - places] = true;
        }
    }
    pool_destroy(pool);
}

RUN_TESTS(cmocka_unit_test(random_items_come_out_as_qsort_has_them),
          cmocka_unit_test(items_that_are_all_the_same_are_merged_in_small_batches),
          cmocka_unit_test(threads_partition_as_one_does))
