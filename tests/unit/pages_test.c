#include "core/base/memory.h"

#include "tests/unit/check.h"

/* Each block is filled with its own byte, so one that overlaps another shows. */
TEST(pages_are_zeroed_and_apart) {
    struct {
        char *bytes;
        size_t size;
    } blocks[24] = {0};
    for (uint64_t seed = 1, round = 0; round < 300 + COUNT_OF(blocks); round++) {
        bool is_ending = round >= 300;
        size_t at = is_ending ? round - 300 : random_below(&seed, COUNT_OF(blocks));
        char own = (char)(at + 1);
        size_t size = blocks[at].size;
        if (size > 0) {
            assert_int_equal(slice_span_of((struct slice){blocks[at].bytes, size}, own), size);
            memory_release_pages(blocks[at].bytes, size);
        }
        if (is_ending)
            continue;
        size = blocks[at].size =
            ((size_t)32 << 10 << random_below(&seed, 7)) + random_below(&seed, 2);
        blocks[at].bytes = memory_pages(size);
        assert_int_equal(slice_span_of((struct slice){blocks[at].bytes, size}, 0), size);
        memset(blocks[at].bytes, own, size);
    }
}

RUN_TESTS(cmocka_unit_test(pages_are_zeroed_and_apart))
