#include <errno.h>

#include "core/base/hash.h"
#include "core/base/hash_map.h"
#include "core/base/memory.h"
#include "core/base/spine.h"
#include "core/base/varint.h"
#include "core/store/spool.h"
#include "tests/unit/check.h"

TEST(table_values_stay_put_as_it_grows) {
    enum { KEYS = 20000 };
    struct arena arena = {0};
    struct hash_map table;
    hash_map_init(&table, sizeof(size_t));
    size_t **values = ARENA_ARRAY(&arena, size_t *, KEYS);
    for (size_t pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < KEYS; i++) {
            struct slice key = slice_of(arena_printf(&arena, "%0*zu", (int)(i % 70), i));
            size_t *value = hash_map_intern(&table, key, hash_bytes(key));
            assert_int_equal((*value)++, pass);
            values[i] = pass == 0 ? value : values[i];
            assert_ptr_equal(hash_map_find(&table, key, hash_bytes(key)), values[i]);
            assert_same_slices(hash_map_key(&table, value), key);
        }
    }
    size_t walked = 0;
    size_t cursor = 0;
    for (const size_t *value; (value = hash_map_next(&table, &cursor));)
        assert_ptr_equal(value, values[walked++]);
    assert_int_equal(walked, KEYS);
    hash_map_release(&table);
    arena_release(&arena);
}

TEST(table_tells_apart_keys_with_one_hash) {
    struct arena arena = {0};
    struct hash_map table = {0};
    for (int i = 0; i < 300; i++)
        hash_map_intern(&table, slice_of(arena_printf(&arena, "%040d", i)), 7);
    assert_int_equal(table.count, 300);
    assert_null(hash_map_find(&table, slice_of(arena_printf(&arena, "%040d", 300)), 7));
    hash_map_release(&table);
    arena_release(&arena);
}

TEST(many_keys_are_looked_up_as_each_would_be) {
    enum { AT_ONCE = 300 };
    struct arena arena = {0};
    struct hash_map table;
    hash_map_init(&table, sizeof(size_t));
    for (uint64_t seed = 1, round = 0; round < 100; round++, arena_reset(&arena)) {
        struct slice keys[AT_ONCE];
        uint64_t hashes[AT_ONCE];
        void *values[AT_ONCE];
        size_t count = random_below(&seed, AT_ONCE);
        for (size_t i = 0; i < count; i++) {
            /* Keys that differ only in how many NULs end them, or only in their last bytes. */
            struct slice key = random_text(&seed, SLICE("\0a"), 40, &arena);
            keys[i] = slice_first(key, random_below(&seed, 40));
            memset((char *)key.bytes, '\0', keys[i].size - size_min(keys[i].size, 7));
        }
        hash_each(keys, count, hashes);
        for (size_t i = 0; i < count; i++) {
            assert_int_equal(hashes[i], hash_bytes(keys[i]));
            hashes[i] &= ~(uint64_t)0 << 56; /* so that many agree */
        }
        bool interning = round % 3 > 0;
        size_t known = table.count;
        hash_map_look_up_each(&table, keys, hashes, count, interning, values);
        assert_true(interning || table.count == known);
        for (size_t i = 0; i < count; i++) {
            assert_ptr_equal(values[i], hash_map_find(&table, keys[i], hashes[i]));
            if (interning)
                assert_same_slices(hash_map_key(&table, values[i]), keys[i]);
        }
    }
    assert_in_range(table.count, 2000, 6000);
    hash_map_release(&table);
    arena_release(&arena);
}

TEST(a_large_buffer_stays_aligned_and_whole_as_it_grows) {
    struct buffer buffer = {0};
    for (uint64_t i = 0; i < 1 << 20; i++) {
        buffer_write(&buffer, &i, sizeof i);
        if (buffer.size > 32 << 10)
            assert_int_equal((uintptr_t)buffer.bytes % CACHE_LINE, 0);
    }
    for (uint64_t i = 0; i < 1 << 20; i++)
        assert_int_equal(word_at(buffer.bytes + i * sizeof i), i);
    buffer_release(&buffer);
}

TEST(spine_chunks_double_and_never_move) {
    struct spine spine = {0};
    char *first = spine_reserve(&spine, 1);
    for (size_t i = 0; i < 100000; i++)
        spine_commit(&spine, mempcpy(spine_reserve(&spine, sizeof i), &i, sizeof i));
    assert_ptr_equal(spine.chunks[0].bytes, first);
    size_t expected = 0;
    for (size_t i = 0; i < spine.chunk_count; i++) {
        assert_true(i == 0 || spine.chunks[i].capacity >= 2 * spine.chunks[i - 1].capacity);
        for (size_t at = 0; at < spine.chunks[i].size; at += sizeof expected, expected++)
            assert_memory_equal(spine.chunks[i].bytes + at, &expected, sizeof expected);
    }
    assert_int_equal(expected, spine.items);
    spine_release(&spine);
}

TEST(spool_keeps_its_order_across_the_disk) {
    struct spool_store store = {.budget = 100};
    spill_init(&store.spill, ample_budget());
    struct spool spool = {.store = &store};
    struct buffer given = {0};
    struct buffer taken = {0};
    struct arena arena = {0};
    for (uint64_t seed = 1, round = 0; round < 2000; round++) {
        struct slice bytes = random_text(&seed, SLICE("abcdef"), random_below(&seed, 80), &arena);
        spool_append(&spool, bytes);
        buffer_append(&given, bytes);
        assert_in_range(store.held, 0, store.budget);
        if (random_below(&seed, 5) == 0)
            spool_take(&spool, &taken);
    }
    while (spool_take(&spool, &taken))
        continue;
    assert_same_slices(buffer_slice(&taken), buffer_slice(&given));
    spool_release(&spool);
    spill_release(&store.spill);
    buffer_release(&given);
    buffer_release(&taken);
    arena_release(&arena);
}

TEST(spill_failure_sticks) {
    struct spill spill;
    struct budget budget = {.spill_directory = "/no/such/directory"};
    spill_init(&spill, &budget);
    spill_write(&spill, spill_reserve(&spill, 1).offset, SLICE("x"));
    assert_false(spill_read(&spill, 0, &(char){0}, 1));
    assert_int_equal(spill_error(&spill), ENOENT);
    spill_release(&spill);
}

TEST(unpacker_notices_a_cut) {
    struct buffer packed = {0};
    varint_append(&packed, UINT64_MAX);
    varint_append_sized(&packed, SLICE("text"));
    for (size_t size = 0; size <= packed.size; size++) {
        struct unpacker from = {.rest = slice_first(buffer_slice(&packed), size)};
        bool same =
            unpack_varint(&from) == UINT64_MAX && slice_equal(unpack_sized(&from), SLICE("text"));
        assert_int_equal(same, size == packed.size);
        assert_int_equal(from.broken, size < packed.size);
    }
    buffer_release(&packed);
}

RUN_TESTS(cmocka_unit_test(table_values_stay_put_as_it_grows),
          cmocka_unit_test(table_tells_apart_keys_with_one_hash),
          cmocka_unit_test(many_keys_are_looked_up_as_each_would_be),
          cmocka_unit_test(a_large_buffer_stays_aligned_and_whole_as_it_grows),
          cmocka_unit_test(spine_chunks_double_and_never_move),
          cmocka_unit_test(spool_keeps_its_order_across_the_disk),
          cmocka_unit_test(spill_failure_sticks), cmocka_unit_test(unpacker_notices_a_cut))
