#include "cli/input/json_framer.h"
#include "cli/input/json_values.h"
#include "core/base/scan.h"
#include "tests/unit/check.h"
#include "tests/unit/json_oracle.h"

static void frame_in_steps(struct slice text, size_t most, struct buffer *out) {
    void *framer = json_values_codec.start(NULL);
    for (out->size = 0; text.size > 0; text = slice_after(text, most)) {
        size_t room = 8 * text.size + 8;
        struct codec_step step = {slice_first(text, most), buffer_reserve(out, room), room};
        assert_true(json_values_codec.step(framer, &step));
        out->size += room - step.room;
    }
    for (size_t i = 0; i < out->size; i++)
        if (out->bytes[i] == MARK_COMPACT)
            out->bytes[i] = MARK_UNSURE;
    free(framer);
}

static void write_space(struct buffer *out, uint64_t *seed) {
    static const char *const spaces[] = {"", "", "", "", "", " ", "\t", "\r\n "};
    buffer_append(out, slice_of(RANDOM_ONE_OF(seed, spaces)));
}

static void write_string(struct buffer *out, uint64_t *seed) {
    static const char *const parts[] = {"a",       "b",
                                        "key",     "é",
                                        "\\n",     "\\\"",
                                        "\\\\",    "\\/",
                                        "\\u0061", "\\ud83d\\ude00",
                                        "{[,:]}",  "some words that carry it over a vector's end"};
    buffer_push(out, '"');
    for (size_t count = random_below(seed, 4); count > 0; count--)
        buffer_append(out, slice_of(RANDOM_ONE_OF(seed, parts)));
    buffer_push(out, '"');
}

static void write_value(struct buffer *out, uint64_t *seed, int depth) {
    static const char *const scalars[] = {"0",    "-0",     "12",  "-7.250",
                                          "1e3",  "2.5E-2", "0.1", "9007199254740993",
                                          "true", "false",  "null"};
    size_t choice = depth == 0  ? random_below(seed, 4)
                    : depth < 4 ? random_below(seed, 10)
                                : 3 + random_below(seed, 7);
    write_space(out, seed);
    if (choice < 3) {
        buffer_push(out, choice < 2 ? '{' : '[');
        for (size_t count = random_below(seed, 6); count > 0; count--) {
            if (choice < 2) {
                write_string(out, seed);
                write_space(out, seed);
                buffer_push(out, ':');
            }
            write_value(out, seed, depth + 1);
            buffer_append(out, slice_of(count > 1 ? "," : ""));
            write_space(out, seed);
        }
        buffer_push(out, choice < 2 ? '}' : ']');
    } else if (choice < 7) {
        write_string(out, seed);
    } else {
        buffer_append(out, slice_of(RANDOM_ONE_OF(seed, scalars)));
    }
    write_space(out, seed);
}

static void mutate(struct buffer *text, uint64_t *seed) {
    static const char bytes[] = "\"\\{}[],: 01.e-+tu\t\x01\x7f";
    size_t at = random_below(seed, text->size);
    size_t choice = random_below(seed, 6);
    if (choice == 0)
        text->size = at;
    else if (choice < 3 && text->size > 0)
        memmove(text->bytes + at, text->bytes + at + 1, --text->size - at);
    else
        text->bytes[at] = RANDOM_ONE_OF(seed, bytes);
}

TEST(random_and_mutated_documents_agree_with_jansson) {
    struct json_scanner scanner = {0};
    struct arena arena = {0};
    struct buffer text = {0};
    for (uint64_t seed = 1, round = 0; round < 10000; round++, arena_reset(&arena)) {
        text.size = 0;
        write_value(&text, &seed, 0);
        assert_true(json_scan(&scanner, buffer_slice(&text)));
        for (int mutations = 0; mutations < 3; mutations++, mutate(&text, &seed))
            if (!json_agrees(&scanner, buffer_slice(&text), &arena))
                fail_msg("%s", buffer_string(&text));
    }
    buffer_release(&text);
    arena_release(&arena);
    json_scanner_release(&scanner);
}

TEST(a_known_skeleton_changes_no_verdict_and_no_member) {
    struct buffer valid = {0};
    struct buffer text = {0};
    struct arena arena = {0};
    size_t followed = 0;
    size_t filled = 0;
    for (uint64_t seed = 1, round = 0; round < 300; round++, arena_reset(&arena)) {
        struct json_scanner scanner = {0};
        struct record lines[12 * 20];
        for (int document = 0; document < 12; document++) {
            valid.size = 0;
            write_value(&valid, &seed, 0);
            for (int turn = 0; turn < 20; turn++) {
                buffer_replace(&text, ascii_trim(buffer_slice(&valid)));
                if (turn > 6)
                    mutate(&text, &seed);
                if (!json_skeletons_agree(&scanner, buffer_slice(&text)))
                    fail_msg("%s", buffer_string(&text));
                lines[turn * 12 + document] = record_of(arena_copy(&arena, buffer_slice(&text)), 0);
                followed += json_follow_skeleton(&scanner, buffer_slice(&text));
            }
        }
        assert_true(json_slots_agree(&scanner, lines, COUNT_OF(lines), &arena, &filled));
        json_scanner_release(&scanner);
    }
    assert_true(followed > 3000 && filled > 3000);
    arena_release(&arena);
    buffer_release(&valid);
    buffer_release(&text);
}

/* A value that comes a byte at a time is never passed over whole. */
TEST(values_are_cut_alike_whole_and_bytewise) {
    struct buffer text = {0};
    struct buffer cuts[2] = {{0}};
    for (uint64_t seed = 1, round = 0; round < 3000; round++, text.size = 0) {
        for (int i = 0; i < 4; i++, buffer_push(&text, '\n'))
            write_value(&text, &seed, 0);
        for (uint64_t i = 0; i < round % 4; i++)
            mutate(&text, &seed);
        frame_in_steps(buffer_slice(&text), 1, &cuts[0]);
        frame_in_steps(buffer_slice(&text), SIZE_MAX, &cuts[1]);
        assert_same_slices(buffer_slice(&cuts[0]), buffer_slice(&cuts[1]));
        struct slice object =
            slice_after(buffer_slice(&text), scan.nth_byte(buffer_slice(&text), '{', 0));
        for (size_t variant = 0; scan_variant(variant); variant++)
            assert_int_equal(scan_variant(variant)->json_extent(object).size,
                             scan.json_extent(object).size);
    }
    buffer_release(&text);
    buffer_release(&cuts[0]);
    buffer_release(&cuts[1]);
}

TEST(what_jansson_refuses_but_logs_have_is_accepted) {
    static const char *const texts[] = {"{\"a\":123456789012345678901234567890}", "[1e999]",
                                        "\"\\ud800\"", "\"\xff\""};
    struct json_scanner scanner = {0};
    struct arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_true(json_scan(&scanner, padded(&arena, texts[i])));
    arena_release(&arena);
    json_scanner_release(&scanner);
}

TEST(nesting_ends_at_its_limit) {
    struct json_scanner scanner = {0};
    struct buffer text = {0};
    for (size_t depth = JSON_MAX_DEPTH; depth <= JSON_MAX_DEPTH + 1; depth++, text.size = 0) {
        buffer_repeat(&text, SLICE("["), depth);
        buffer_repeat(&text, SLICE("]"), depth);
        assert_int_equal(json_scan(&scanner, buffer_slice(&text)), depth == JSON_MAX_DEPTH);
    }
    buffer_release(&text);
    json_scanner_release(&scanner);
}

RUN_TESTS(cmocka_unit_test(values_are_cut_alike_whole_and_bytewise),
          cmocka_unit_test(a_known_skeleton_changes_no_verdict_and_no_member),
          cmocka_unit_test(random_and_mutated_documents_agree_with_jansson),
          cmocka_unit_test(what_jansson_refuses_but_logs_have_is_accepted),
          cmocka_unit_test(nesting_ends_at_its_limit))
