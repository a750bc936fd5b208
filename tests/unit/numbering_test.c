/* A block need not wait for the numbers of its lines until something depends on them. */
#include "core/source/sources.h"
#include "tests/unit/check.h"

enum { LINE = 4, BLOCK = 10 * LINE, INPUT = 3 };

struct slow_reader {
    struct reader base;
    struct spliterator *source;
    struct lane other;
    const char *failure; /* of the first block */
};

/* While the first block is being read, it plays a second thread, which takes the next. */
static const char *read_slowly(struct reader *base, struct buffer *into, uint64_t offset,
                               size_t count) {
    struct slow_reader *reader = (struct slow_reader *)base;
    if (offset == 0) {
        assert_int_equal(spliterator_advance(reader->source, &reader->other), PULL_READY);
        assert_int_equal(reader->other.batch->count, BLOCK / LINE);
        if (reader->failure)
            return reader->failure;
    }
    buffer_repeat(into, SLICE("abc\n"), count / LINE);
    return NULL;
}

static void close_nothing(struct reader *reader) {
    (void)reader;
}

/* Returns the second batch, with its numbers. */
static struct batch *overtake(const char *failure) {
    struct reading reading = {{.terminator = '\n'}, BLOCK};
    struct slow_reader reader = {
        {.read_at = read_slowly, .size = 9 * BLOCK, .close = close_nothing},
        .other = {1, batch_create(), .awaits_numbers = true},
        .failure = failure};
    reader.source = range_source(&reading, &reader.base, INPUT);
    struct lane lane = {0, batch_create()};
    assert_int_equal(spliterator_advance(reader.source, &lane), PULL_READY);
    assert_int_equal(lane.batch->note_count, failure != NULL);
    batch_destroy(lane.batch);
    spliterator_destroy(reader.source);
    batch_await_numbers(reader.other.batch);
    return reader.other.batch;
}

TEST(a_block_that_overtakes_another_gets_its_numbers_later) {
    struct batch *batch = overtake(NULL);
    assert_int_equal(batch->count, BLOCK / LINE);
    assert_int_equal(batch->records[0].origin, origin_of(INPUT, BLOCK / LINE + 2));
    batch_destroy(batch);
}

TEST(it_counts_for_nothing_if_the_input_broke_off_before_it) {
    struct batch *batch = overtake("it broke");
    assert_int_equal(batch->count, 0);
    batch_destroy(batch);
}

RUN_TESTS(cmocka_unit_test(a_block_that_overtakes_another_gets_its_numbers_later),
          cmocka_unit_test(it_counts_for_nothing_if_the_input_broke_off_before_it))
