/* Every set of vector kernels that this processor runs, against byte-by-byte models. */
#include "core/base/scan.h"

#include "core/base/ascii.h"
#include "core/base/search.h"
#include "core/base/short_key.h"
#include "tests/unit/check.h"

enum { ROUNDS = 1500, LONGEST = 700 };

static void for_random_texts(void (*check)(const struct scan_kernels *, struct slice,
                                           struct arena *)) {
    const struct slice alphabets[] = {
        SLICE("ab \n"), SLICE("aAbB=@`\"\\\t\n\0\x80\xff "),
        SLICE("aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaab \n")};
    struct arena arena = {0};
    for (size_t variant = 0; scan_variant(variant); variant++) {
        for (uint64_t round = 0, seed = 1; round < ROUNDS; round++, arena_reset(&arena)) {
            /* What lies past the text looks like more of it, and must not count. */
            struct slice text =
                random_text(&seed, RANDOM_ONE_OF(&seed, alphabets), LONGEST + PADDING, &arena);
            check(scan_variant(variant), slice_first(text, random_below(&seed, LONGEST)), &arena);
        }
    }
    arena_release(&arena);
}

static struct needle random_needle(uint64_t *seed, struct arena *arena) {
    size_t size = random_below(seed, 20) ? 1 + random_below(seed, 7) : 70;
    struct needle needle = needle_of(random_text(seed, SLICE("aaabB @\x80"), size, arena));
    if (random_below(seed, 2))
        return needle;
    struct byte_set *sets = arena_zeroed(arena, size * sizeof *sets);
    for (size_t i = 0; i < size; i++) {
        byte_set_add(&sets[i], (uint8_t)needle.text.bytes[i]);
        byte_set_add(&sets[i], (uint8_t) "aAb=\xff"[random_below(seed, 5)]);
    }
    needle.sets = sets;
    return needle;
}

static struct needles random_needles(uint64_t *seed, struct arena *arena) {
    static const uint8_t highest[] = {1, ALL_PAST_ASCII - 1, ALL_PAST_ASCII};
    struct needles needles = {.or_highest =
                                  random_below(seed, 4) ? 0 : RANDOM_ONE_OF(seed, highest)};
    for (size_t count = 1 + random_below(seed, random_below(seed, 3) ? 3 : NEEDLES_MAX);
         needles.count < count;)
        needles.each[needles.count++] = random_needle(seed, arena);
    needles_prepare(&needles);
    return needles;
}

static size_t model_find(struct slice text, const struct needles *needles) {
    for (size_t at = 0; at < text.size; at++) {
        bool found = (uint8_t)text.bytes[at] >= 256 - needles->or_highest;
        for (size_t i = 0; i < needles->count; i++)
            found |= needle_starts(&needles->each[i], slice_after(text, at));
        if (found)
            return at;
    }
    return text.size;
}

static bool model_contains(struct slice text, const struct needles *needles) {
    return model_find(text, needles) < text.size;
}

static void check_lines(const struct scan_kernels *kernels, struct slice text,
                        struct arena *arena) {
    static uint64_t seed;
    struct needles needles = random_needles(&seed, arena);
    assert_int_equal(kernels->find(text, &needles), model_find(text, &needles));
    needles_tune(&needles, text);
    assert_int_equal(kernels->find(text, &needles) < text.size, model_contains(text, &needles));
    struct line_scan walk = {
        .block = text, .terminator = '\n', .needles = random_below(&seed, 4) ? &needles : NULL};
    struct buffer found = {0};
    struct line_span spans[SCAN_SPANS];
    for (size_t count; (count = kernels->lines(&walk, spans)) > 0;)
        buffer_write(&found, spans, count * sizeof *spans);
    struct buffer expected = {0};
    struct line_span span = {0};
    for (; span.end < text.size; span.end++) {
        if (text.bytes[span.end] != '\n')
            continue;
        if (!walk.needles ||
            model_contains(slice_after(slice_first(text, span.end), span.begin), &needles))
            buffer_write(&expected, &span, sizeof span);
        span = (struct line_span){span.end + 1, span.end, span.index + 1};
    }
    assert_same_slices(buffer_slice(&found), buffer_slice(&expected));
    assert_int_equal(walk.lines, span.index);
    assert_int_equal(walk.line_begin, span.begin);
    assert_int_equal(walk.wanted,
                     walk.needles && model_contains(slice_after(text, span.begin), &needles));
    buffer_release(&found);
    buffer_release(&expected);
}

TEST(lines_and_needles_are_found) {
    for_random_texts(check_lines);
}

TEST(the_highest_bytes_count_as_needles) {
    char bytes[256 + PADDING] = {0};
    for (size_t i = 0; i < 256; i++)
        bytes[i] = (char)i;
    struct needles needles = {{needle_of(SLICE("none"))}, 1};
    needles_prepare(&needles);
    for (size_t variant = 0; scan_variant(variant); variant++)
        for (needles.or_highest = 0; needles.or_highest <= ALL_PAST_ASCII; needles.or_highest++)
            assert_int_equal(scan_variant(variant)->find((struct slice){bytes, 256}, &needles),
                             256 - needles.or_highest);
}

static void check_words(const struct scan_kernels *kernels, struct slice text,
                        struct arena *arena) {
    (void)arena;
    size_t index = 0;
    for (size_t at = 0, begin = 0; at <= text.size; at++) {
        if (at < text.size && !ascii_is_one_of(text.bytes[at], " \t\n"))
            continue;
        if (at > begin) {
            struct slice word = kernels->word(text, index++);
            assert_ptr_equal(word.bytes, text.bytes + begin);
            assert_int_equal(word.size, at - begin);
        }
        begin = at + 1;
    }
    assert_int_equal(kernels->word(text, index).size, 0);
}

TEST(words_are_found) {
    for_random_texts(check_words);
}

static void check_bytes(const struct scan_kernels *kernels, struct slice text,
                        struct arena *arena) {
    uint32_t *marks = ARENA_ARRAY(arena, uint32_t, text.size + MARK_SLACK);
    uint32_t *pair_marks = ARENA_ARRAY(arena, uint32_t, text.size + MARK_SLACK);
    kernels->marks(text, marks);
    kernels->pair_marks(text, pair_marks);
    assert_int_equal(kernels->first_mark(text), marks[0]);
    bool ascii = true;
    size_t spaces = 0;
    for (size_t at = 0; at < text.size; at++) {
        unsigned char byte = (unsigned char)text.bytes[at];
        ascii &= byte < 0x80;
        if (byte == '"' || byte == '\\' || byte < ' ')
            assert_int_equal(*marks++, at);
        if (byte <= ' ' || ascii_is_one_of((char)byte, "\"\\="))
            assert_int_equal(*pair_marks++, at);
        if (byte == ' ')
            assert_int_equal(kernels->nth_byte(text, ' ', spaces++), at);
    }
    assert_int_equal(*marks, text.size);
    assert_int_equal(*pair_marks, text.size);
    assert_int_equal(kernels->nth_byte(text, ' ', spaces), text.size);
    assert_int_equal(kernels->is_ascii(text), ascii);
}

TEST(marks_and_bytes_are_found) {
    for_random_texts(check_bytes);
}

static void check_texts(const struct scan_kernels *kernels, struct slice text,
                        struct arena *arena) {
    static uint64_t seed;
    size_t size = 1 + random_below(&seed, random_below(&seed, 10) ? 6 : 90);
    struct slice sought = random_text(&seed, SLICE("aaaaab \n"), size, arena);
    const char *found = memmem(text.bytes, text.size, sought.bytes, sought.size);
    assert_int_equal(kernels->find_text(text, sought),
                     found ? (size_t)(found - text.bytes) : text.size);
}

TEST(texts_are_found) {
    for_random_texts(check_texts);
}

static void check_classes(const struct scan_kernels *kernels, struct slice text) {
    struct word_masks expected = {0};
    struct number_masks of_numbers = {0};
    for (size_t at = 0; at < size_min(text.size, 64); at++) {
        char c = text.bytes[at];
        expected.spaces |= (uint64_t)(c == ' ') << at;
        expected.lower |= (uint64_t)ascii_is_lower(c) << at;
        expected.hex_lower |= (uint64_t)(c >= 'a' && c <= 'f') << at;
        expected.digits |= (uint64_t)ascii_is_digit(c) << at;
        expected.slashes |= (uint64_t)(c == '/') << at;
        of_numbers.digits = expected.digits;
        of_numbers.colons |= (uint64_t)(c == ':') << at;
        of_numbers.marks |= (uint64_t)(c >= '!' && c <= '/') << at;
        of_numbers.exponents |= (uint64_t)(ascii_lower(c) == 'e') << at;
        expected.names |=
            (uint64_t)(ascii_is_letter(c) || ascii_is_digit(c) || ascii_is_one_of(c, "-./_")) << at;
    }
    struct word_masks masks;
    kernels->word_masks(text, &masks);
    assert_memory_equal(&masks, &expected, sizeof masks);
    struct number_masks numbers;
    kernels->number_masks(text, &numbers);
    assert_memory_equal(&numbers, &of_numbers, sizeof numbers);
    size_t printable = 0;
    while (printable < text.size && text.bytes[printable] >= ' ' && text.bytes[printable] <= '~')
        printable++;
    assert_int_equal(kernels->first_unprintable(text), printable);
}

TEST(every_byte_has_its_class) {
    char text[200 + PADDING];
    for (size_t variant = 0; scan_variant(variant); variant++) {
        for (uint64_t seed = 1, round = 0; round < 20000; round++) {
            memset(text, 'a', sizeof text);
            text[random_below(&seed, 100)] = (char)round;
            check_classes(scan_variant(variant), (struct slice){text, random_below(&seed, 200)});
        }
    }
}

TEST(a_cr_is_lone_unless_the_text_has_an_lf_next) {
    char text[200 + PADDING];
    for (size_t variant = 0; scan_variant(variant); variant++) {
        for (size_t at = 0; at < 200; at++) {
            memset(text, 'a', sizeof text);
            text[at] = '\r';
            assert_false(scan_variant(variant)->has_lone_cr((struct slice){text, at}));
            assert_true(scan_variant(variant)->has_lone_cr((struct slice){text, 200}));
            text[at + 1] = '\n';
            assert_true(scan_variant(variant)->has_lone_cr((struct slice){text, at + 1}));
            assert_false(scan_variant(variant)->has_lone_cr((struct slice){text, 201}));
        }
    }
}

TEST(bytes_are_counted) {
    char text[200 + PADDING];
    for (size_t i = 0; i < sizeof text; i++)
        text[i] = "abcde"[i * 11 % 7 % 5];
    for (size_t variant = 0; scan_variant(variant); variant++)
        for (size_t size = 0, count = 0; size <= 200; count += text[size++] == 'b')
            assert_int_equal(scan_variant(variant)->count_byte((struct slice){text, size}, 'b'),
                             count);
}

static size_t model_cell_ends(struct slice text, uint32_t *ends) {
    enum { AT_START, PLAIN, QUOTED, CLOSED, CLOSED_CR } state = AT_START;
    size_t count = 0;
    for (size_t at = 0; at < text.size; at++) {
        char c = text.bytes[at];
        if (state == QUOTED) {
            state = c == '"' ? CLOSED : QUOTED;
        } else if (c == '\n' || (c == ';' && state != CLOSED_CR)) {
            ends[count++] = (uint32_t)at;
            state = AT_START;
        } else if (c == '"' && (state == AT_START || state == CLOSED)) {
            state = QUOTED;
        } else if (c == '\r' && state == CLOSED) {
            state = CLOSED_CR;
        } else if (c == '"' || state >= CLOSED) {
            break;
        } else {
            state = PLAIN;
        }
    }
    return count;
}

TEST(cell_ends_are_those_outside_sound_quotes) {
    static const char *const pieces[] = {"a;",       "bcd;",      "plain text\n", "e\r\n",
                                         "\"f;g\";", "\"h\"\r\n", "\"\";",        "\"i\n\"\"j\"\n",
                                         ";",        "\"\"\"\"\n"};
    static const char *const flaws[] = {"k\"", "\"l\"m", "\"n\"\r;", "\"", " \"o\";"};
    struct buffer text = {0};
    for (uint64_t seed = 1, round = 0; round < 5000; round++, text.size = 0) {
        for (size_t i = random_below(&seed, 60); i > 0; i--)
            buffer_append(&text, slice_of(random_below(&seed, 50) ? RANDOM_ONE_OF(&seed, pieces)
                                                                  : RANDOM_ONE_OF(&seed, flaws)));
        struct slice part = slice_first(buffer_slice(&text), random_below(&seed, 400));
        uint32_t expected[400];
        size_t count = model_cell_ends(part, expected);
        for (size_t variant = 0; scan_variant(variant); variant++) {
            uint32_t ends[400 + MARK_SLACK];
            assert_int_equal(scan_variant(variant)->cell_ends(part, ';', ends), count);
            assert_memory_equal(ends, expected, count * sizeof *ends);
        }
    }
    buffer_release(&text);
}

TEST(a_glance_sees_what_a_loop_does) {
    struct arena arena = {0};
    for (uint64_t seed = 1, round = 0; round < ROUNDS; round++, arena_reset(&arena)) {
        struct slice text = random_text(&seed, SLICE("0123456789/:\xb5"), 64, &arena);
        size_t digits = 0;
        while (digits < GLANCE && ascii_is_digit(text.bytes[digits]))
            digits++;
        assert_int_equal(glance_until(~glance_between(glance_at(text.bytes), '0', '9')), digits);
        struct slice changed = arena_copy(&arena, text);
        ((char *)changed.bytes)[random_below(&seed, 40)] = 'x';
        for (changed.size = 0; changed.size < 40; changed.size++) {
            assert_int_equal(padded_has(changed, 'x'), slice_has(changed, 'x'));
            assert_int_equal(keys_equal(changed, slice_first(text, changed.size)),
                             !slice_has(changed, 'x'));
            assert_false(
                keys_equal(slice_first(text, changed.size), slice_first(text, changed.size + 1)));
        }
    }
    arena_release(&arena);
}

RUN_TESTS(cmocka_unit_test(the_highest_bytes_count_as_needles),
          cmocka_unit_test(a_glance_sees_what_a_loop_does),
          cmocka_unit_test(a_cr_is_lone_unless_the_text_has_an_lf_next),
          cmocka_unit_test(bytes_are_counted), cmocka_unit_test(texts_are_found),
          cmocka_unit_test(every_byte_has_its_class),
          cmocka_unit_test(cell_ends_are_those_outside_sound_quotes),
          cmocka_unit_test(lines_and_needles_are_found), cmocka_unit_test(words_are_found),
          cmocka_unit_test(marks_and_bytes_are_found))
