/* Outlines that are made with masks, against those that are made byte by byte. */
#include "cli/logs/outline.h"

#include "core/base/scan.h"
#include "tests/unit/check.h"

/* With no bit set, every byte is looked at. */
static void find_no_masks(struct slice text, struct word_masks *masks) {
    (void)text;
    *masks = (struct word_masks){0};
}

static void write_random_message(struct buffer *out, uint64_t *seed) {
    static const char *const prose[] = {"the ", "a ", "connection ", "failed ", "face ", "to "};
    static const char *const others[] = {
        "deadbeef", "abcdefa", "7",  "12.5",   "u-17_x", "/a/b", "?q=",   "a.com", "x@y.z",
        "Mar",      "Tue",     "MB", "<1 sec", "é",      "\\",   " (12)", " ()",   "=",
        ": ",       "  ",      "\t", " ",      "\"",     ",",    "Word",  "+",     "\n"};
    size_t others_in_ten = random_below(seed, 10);
    for (size_t i = random_below(seed, random_below(seed, 20) ? 40 : 600); i > 0; i--)
        buffer_append(out, slice_of(random_below(seed, 10) < others_in_ten
                                        ? RANDOM_ONE_OF(seed, others)
                                        : RANDOM_ONE_OF(seed, prose)));
}

TEST(masks_change_no_outline) {
    struct scan_kernels best = scan;
    struct buffer message = {0};
    struct buffer quick = {0};
    struct buffer plain = {0};
    for (uint64_t seed = 1, round = 0; round < 20000; round++) {
        message.size = quick.size = plain.size = 0;
        write_random_message(&message, &seed);
        scan.word_masks = find_no_masks;
        size_t words = outline_write(&plain, buffer_slice(&message));
        scan = best;
        assert_int_equal(outline_write(&quick, buffer_slice(&message)), words);
        assert_same_slices(buffer_slice(&quick), buffer_slice(&plain));
    }
    buffer_release(&message);
    buffer_release(&quick);
    buffer_release(&plain);
}

RUN_TESTS(cmocka_unit_test(masks_change_no_outline))
