/* The short cuts in reading a log's line, against the ways that take none. */
#include "cli/logs/header.h"
#include "cli/logs/joiner.h"
#include "cli/logs/recogniser.h"
#include "cli/values/ansi.h"
#include "tests/unit/check.h"

enum { ROUNDS = 40000 };

static struct slice random_line(const char *start, uint64_t *seed, struct arena *arena) {
    static const char *const words[] = {"said",        "Completed",
                                        "200",         "in",
                                        "INFO",        "ERROR",
                                        "error:",      "[main]",
                                        "[WARN]",      "(x)",
                                        "<a>",         "I",
                                        "I/tag(7):",   "-",
                                        "|",           "a.BadError:",
                                        "note:",       "DETAIL: ",
                                        "Traceback (", "at",
                                        "level=warn",  "09:00:00",
                                        "9:00AM",      "2026-03-14",
                                        "Mar 14",      "14/3/26",
                                        "1 pm",        "135536",
                                        "web",         "app[1]:",
                                        "stdout",      "F",
                                        "01O",         "api-7d9f-x7k2p",
                                        "/a/b",        "{\"a\":1}",
                                        "\033[1m",     "\t",
                                        "\r",          ""};
    struct buffer line = {0};
    buffer_append(&line, slice_of(start));
    for (size_t left = random_below(seed, 7); left > 0; left--) {
        buffer_append(&line, slice_of(RANDOM_ONE_OF(seed, words)));
        if (left > 1 && random_below(seed, 8) > 0)
            buffer_push(&line, ' ');
    }
    struct slice text = arena_copy(arena, buffer_slice(&line));
    buffer_release(&line);
    return text;
}

TEST(a_line_in_githubs_stamp_has_the_class_that_the_long_way_gives) {
    struct arena arena = {0};
    struct json_scanner json = {0};
    struct recogniser recogniser = {&(struct calendar){0}, &json, &arena};
    for (uint64_t seed = 1, round = 0; round < ROUNDS; round++, arena_reset(&arena)) {
        struct slice line = random_line("2026-03-14T09:00:00.1234567Z ", &seed, &arena);
        struct line_class quick = line_class_of(&recogniser, line, round % 2);
        struct line_class plain = line_class_the_long_way(&recogniser, line, round % 2);
        if (quick.kind != plain.kind || quick.level != plain.level ||
            quick.source != plain.source || quick.is_stamped != plain.is_stamped ||
            quick.is_part != plain.is_part || quick.is_level_line != plain.is_level_line)
            fail_msg("%.*s", SLICE_ARGS(line));
    }
    recogniser_release(&recogniser);
    json_scanner_release(&json);
    arena_release(&arena);
}

static bool read_header(struct slice line, bool may_have_time, struct header *header) {
    return header_by_layout(line, may_have_time ? AT_START : AT_TIMELESS_START, ORDER_DMY,
                            header) ||
           header_with_prefix(line, may_have_time, ORDER_DMY, header);
}

TEST(a_line_whose_digits_show_no_time_has_the_same_header_if_none_is_sought) {
    struct arena arena = {0};
    size_t headers = 0;
    for (uint64_t seed = 2, round = 0; round < ROUNDS; round++, arena_reset(&arena)) {
        struct slice line = ascii_trim(random_line("", &seed, &arena));
        struct header quick;
        struct header plain;
        if (time_may_be_within(line) && time_of_day_may_be_within(line))
            continue;
        bool has_header = read_header(line, true, &plain);
        if (read_header(line, false, &quick) != has_header ||
            (has_header && (quick.level != plain.level || quick.rest.bytes != plain.rest.bytes)))
            fail_msg("%.*s", SLICE_ARGS(line));
        headers += has_header;
    }
    assert_true(headers > 20);
    arena_release(&arena);
}

TEST(a_line_in_which_no_word_starts_a_time_has_none) {
    struct arena arena = {0};
    struct json_scanner json = {0};
    struct recogniser recogniser = {&(struct calendar){0}, &json, &arena};
    size_t spared = 0;
    for (uint64_t seed = 4, round = 0; round < ROUNDS; round++, arena_reset(&arena)) {
        struct slice line = ansi_strip(random_line("", &seed, &arena), &arena);
        if (time_may_start_word(line))
            continue;
        struct entry entry;
        entry_read(&recogniser, line, ALL_PARTS, &entry);
        if (entry.written_time.size > 0)
            fail_msg("%.*s", SLICE_ARGS(line));
        spared += time_may_be_within(line);
    }
    assert_true(spared > 100);
    recogniser_release(&recogniser);
    json_scanner_release(&json);
    arena_release(&arena);
}

TEST(a_line_that_plainly_has_a_time_has_one_the_long_way) {
    static const char *const starts[] = {"a.log 2026-03-14 09:00:00.1 ",
                                         "ERROR:a.b:c 2026-03-14 09:00:00 ",
                                         "a=b.c 2026-03-14 09:00:00 ",
                                         "a.b: 2026-03-14 09:00:00 ",
                                         "192.0.2.7:5 [14/Mar/2026:09:00:00] ",
                                         "2026-03-14T09:00:00+01:00 ",
                                         "2026-03-14T09:00:00Z web "};
    struct arena arena = {0};
    struct json_scanner json = {0};
    struct recogniser recogniser = {&(struct calendar){0}, &json, &arena};
    size_t plain_ones = 0;
    for (uint64_t seed = 5, round = 0; round < ROUNDS; round++, arena_reset(&arena)) {
        struct slice start = random_line(RANDOM_ONE_OF(&seed, starts), &seed, &arena);
        struct slice line = random_line(
            arena_printf(&arena, "%.*s - [a thread whose name is long enough] ", SLICE_ARGS(start)),
            &seed, &arena);
        if (line_plain_kind(&recogniser, line) != LINE_TIMED)
            continue;
        struct line_class class = line_class_the_long_way(&recogniser, line, false);
        if (class.kind != LINE_TIMED || !line_ends_all(class))
            fail_msg("%.*s", SLICE_ARGS(line));
        plain_ones++;
    }
    assert_true(plain_ones > ROUNDS / 10);
    recogniser_release(&recogniser);
    json_scanner_release(&json);
    arena_release(&arena);
}

TEST(colours_are_removed_wherever_they_lie_in_a_glance) {
    static const char *const sequences[] = {"\033[m", "\033[38;2;100;100;100;48;2;9;9;9m", "\033(B",
                                            "\033]0;title\a", "\033]8;;url\033\\"};
    static const char *const cut_off[] = {"", "\033", "\033[", "\033[1;", "\033]0;t"};
    struct arena arena = {0};
    for (uint64_t seed = 3, round = 0; round < ROUNDS / 10; round++, arena_reset(&arena)) {
        struct buffer coloured = {0};
        struct buffer plain = {0};
        for (size_t left = random_below(&seed, 5); left > 0; left--) {
            struct slice text =
                random_text(&seed, SLICE("ab1[;m \n"), random_below(&seed, 40), &arena);
            buffer_append(&coloured, slice_of(RANDOM_ONE_OF(&seed, sequences)));
            buffer_append(&coloured, text);
            buffer_append(&plain, text);
        }
        buffer_append(&coloured, slice_of(RANDOM_ONE_OF(&seed, cut_off)));
        size_t size = coloured.size;
        buffer_append(&coloured, SLICE("1m\033[1m"));
        assert_same_slices(ansi_strip(slice_first(buffer_slice(&coloured), size), &arena),
                           buffer_slice(&plain));
        buffer_release(&coloured);
        buffer_release(&plain);
    }
    arena_release(&arena);
}

RUN_TESTS(cmocka_unit_test(a_line_in_githubs_stamp_has_the_class_that_the_long_way_gives),
          cmocka_unit_test(a_line_whose_digits_show_no_time_has_the_same_header_if_none_is_sought),
          cmocka_unit_test(a_line_in_which_no_word_starts_a_time_has_none),
          cmocka_unit_test(a_line_that_plainly_has_a_time_has_one_the_long_way),
          cmocka_unit_test(colours_are_removed_wherever_they_lie_in_a_glance))
