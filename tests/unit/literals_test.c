/* Sets of texts, and needles among colours, against searching for each text in turn. */
#include "core/base/literals.h"

#include "cli/values/ansi.h"
#include "core/base/scan.h"
#include "tests/unit/check.h"

static size_t longest_that_ends(struct slice text, const struct slice *texts, size_t count) {
    size_t longest = 0;
    for (size_t i = 0; i < count; i++)
        if (slice_ends(text, texts[i]))
            longest = size_max(longest, texts[i].size);
    return longest;
}

static void check_walk(const struct literals *literals, const struct slice *texts, size_t count,
                       struct slice text) {
    struct dictionary_walk walk = {text};
    struct slice found;
    bool has_any = false;
    for (size_t end = 1; end <= text.size; end++) {
        size_t longest = longest_that_ends(slice_first(text, end), texts, count);
        if (longest == 0)
            continue;
        has_any = true;
        assert_true(literals_next(literals, &walk, &found));
        assert_ptr_equal(slice_end(found), text.bytes + end);
        assert_int_equal(found.size, longest);
    }
    assert_false(literals_next(literals, &walk, &found));
    assert_int_equal(literals_are_in(literals, text), has_any);
}

TEST(the_longest_text_is_found_wherever_one_ends) {
    const struct slice alphabets[] = {SLICE("ab"), SLICE("aaaaaaaaaaaaaaab"), SLICE("aAb\0\xff")};
    struct arena arena = {0};
    for (uint64_t seed = 1, round = 0; round < 1000; round++, arena_reset(&arena)) {
        struct slice alphabet = RANDOM_ONE_OF(&seed, alphabets);
        struct slice texts[2 * NEEDLES_MAX];
        size_t count = 1 + random_below(&seed, round % 2 ? 4 : COUNT_OF(texts));
        size_t shortest = 1 + random_below(&seed, round % 3 ? 8 : 50);
        for (size_t i = 0; i < count; i++)
            texts[i] = random_text(&seed, alphabet, shortest + random_below(&seed, 5), &arena);
        check_walk(literals_make(texts, count, &arena), texts, count,
                   random_text(&seed, alphabet, random_below(&seed, 150), &arena));
    }
    arena_release(&arena);
}

TEST(a_word_is_found_at_any_place_in_a_text_of_any_size) {
    struct arena arena = {0};
    const struct slice words[] = {SLICE("x"), SLICE("abcdefg")};
    const struct dictionary *dictionary = dictionary_make(words, COUNT_OF(words), false, &arena);
    char bytes[100];
    for (size_t size = words[1].size; size <= sizeof bytes; size++) {
        for (size_t at = 0; at + words[1].size <= size; at++) {
            memset(bytes, 'a', sizeof bytes);
            memcpy(bytes + at, words[1].bytes, words[1].size);
            assert_true(dictionary_is_in(dictionary, (struct slice){bytes, size}));
            assert_false(
                dictionary_is_in(dictionary, (struct slice){bytes, at + words[1].size - 1}));
        }
    }
    arena_release(&arena);
}

TEST(texts_too_many_for_a_dictionary_are_found_by_their_endings) {
    enum { COUNT = 3000, SIZE = 40 };
    struct arena arena = {0};
    uint64_t seed = 1;
    char every_byte[UINT8_MAX + 1];
    for (size_t i = 0; i < sizeof every_byte; i++)
        every_byte[i] = (char)i;
    struct slice *texts = ARENA_ARRAY(&arena, struct slice, COUNT);
    for (size_t i = 0; i < COUNT; i++)
        texts[i] = random_text(&seed, (struct slice){every_byte, sizeof every_byte}, SIZE, &arena);
    const struct literals *literals = literals_make(texts, COUNT, &arena);
    for (size_t i = 0; i < COUNT; i++) {
        struct slice changed = arena_copy(&arena, texts[i]);
        assert_true(literals_are_in(literals, changed));
        ((char *)changed.bytes)[i % SIZE] ^= 1;
        assert_false(literals_are_in(literals, changed));
    }
    arena_release(&arena);
}

TEST(a_needle_that_colours_split_is_not_passed_over) {
    struct arena arena = {0};
    size_t split = 0;
    size_t passed = 0;
    for (uint64_t seed = 1, round = 0; round < 20000; round++, arena_reset(&arena)) {
        struct needles needles = {.count = 1 + random_below(&seed, 2)};
        for (size_t i = 0; i < needles.count; i++)
            needles.each[i] = needle_of(random_text(&seed, SLICE("abc"), 1 + round % 4, &arena));
        needles_prepare(&needles);
        struct slice text = random_text(&seed, SLICE("abcabcxy\033\033[m"), 24, &arena);
        struct slice bare = ansi_strip(text, &arena);
        bool is_held = scan.find(bare, &needles) < bare.size;
        split += is_held && scan.find(text, &needles) == text.size;
        needles_allow_colours(&needles);
        for (size_t variant = 0; is_held && scan_variant(variant); variant++)
            assert_true(scan_variant(variant)->find(text, &needles) < text.size);
        /* An escape in an earlier step makes a walk sift those that follow. */
        struct slice block =
            slice_of(arena_printf(&arena, "  \033[m%70s\n%.*s\n", "", (int)text.size, text.bytes));
        for (size_t variant = 0; is_held && scan_variant(variant); variant++) {
            struct line_scan walk = {block, '\n', &needles, .at = 2};
            struct line_span spans[SCAN_SPANS];
            assert_int_equal(scan_variant(variant)->lines(&walk, spans), 1);
        }
        passed += bare.size < text.size && scan.find(text, &needles) == text.size;
    }
    assert_true(split > 100 && passed > 100);
    arena_release(&arena);
}

/* Runs of lines with colours and without, some far longer than a walk waits for the next escape. */
static struct slice random_runs(uint64_t *seed, struct arena *arena) {
    struct buffer text = {0};
    for (size_t run = 0; run < 8; run++) {
        for (size_t lines = random_below(seed, 200); lines > 0; lines--) {
            struct slice bytes = run % 2 ? SLICE("abcxy\033\033[m") : SLICE("abxy");
            buffer_append(&text, random_text(seed, bytes, random_below(seed, 90), arena));
            buffer_append(&text, random_below(seed, 150) ? SLICE("\n") : SLICE(" a\033[mbc\n"));
        }
    }
    struct slice copy = arena_copy(arena, buffer_slice(&text));
    buffer_release(&text);
    return copy;
}

static void check_coloured_lines(const struct scan_kernels *kernels, struct slice block,
                                 const struct needles *needles, struct arena *arena) {
    struct line_scan walk = {block, '\n', needles};
    struct line_span spans[SCAN_SPANS];
    size_t count = 0;
    size_t next = 0;
    struct line_span line = {0};
    for (; line.end < block.size; line.end++) {
        if (block.bytes[line.end] != '\n')
            continue;
        if (next == count) {
            count = kernels->lines(&walk, spans);
            next = 0;
        }
        struct slice text = {block.bytes + line.begin, line.end - line.begin};
        struct slice bare = ansi_strip(text, arena);
        bool is_held = scan.find_text(bare, needles->each->text) < bare.size;
        if (next < count && spans[next].index == line.index) {
            assert_memory_equal(&spans[next++], &line, sizeof line);
            assert_true(is_held || slice_has(text, '\033'));
        } else {
            assert_false(is_held);
        }
        line = (struct line_span){line.end + 1, line.end, line.index + 1};
    }
    assert_int_equal(next, count);
    assert_int_equal(walk.lines, line.index);
}

TEST(a_walk_loses_no_line_where_colours_begin_and_end) {
    struct arena arena = {0};
    struct needles needles = {{needle_of(SLICE("abc"))}, 1};
    needles_prepare(&needles);
    needles_allow_colours(&needles);
    for (uint64_t seed = 1, round = 0; round < 50; round++, arena_reset(&arena)) {
        struct slice block = random_runs(&seed, &arena);
        for (size_t variant = 0; scan_variant(variant); variant++)
            check_coloured_lines(scan_variant(variant), block, &needles, &arena);
    }
    arena_release(&arena);
}

RUN_TESTS(cmocka_unit_test(the_longest_text_is_found_wherever_one_ends),
          cmocka_unit_test(a_word_is_found_at_any_place_in_a_text_of_any_size),
          cmocka_unit_test(texts_too_many_for_a_dictionary_are_found_by_their_endings),
          cmocka_unit_test(a_needle_that_colours_split_is_not_passed_over),
          cmocka_unit_test(a_walk_loses_no_line_where_colours_begin_and_end))
