#include "cli/regex/required.h"
#include "tests/unit/check.h"
#include "tests/unit/regex_oracle.h"

static void write_pattern(struct buffer *out, uint64_t *seed, int depth) {
    static const char *const atoms[] = {
        "a", "b",     "ab",    "foo",   "bar",         "foobar", "k",    "s",      "é",    " ",
        ".", "\\s",   "\\S",   "\\d",   "\\w",         "[ab]",   "[^a]", "[aA]",   "[45]", "\\.",
        "1", "[0-9]", "[k-s]", "\\x61", "[[:alpha:]]", "{a",     "\\n",  "\u212a", "[é4]"};
    static const char *const anchors[] = {"^",     "$",    "\\b",  "\\A",    "\\z",     "(?i)",
                                          "(?-i)", "(?s)", "(?m)", "(?<!a)", "\\Qa|\\E"};
    static const char *const openings[] = {"(", "(", "(?:", "(?:", "(?=", "(?!", "(?>", "(?i:"};
    static const char *const quantifiers[] = {"",     "",      "",   "",   "",    "",
                                              "",     "?",     "*",  "+",  "{2}", "{0,2}",
                                              "{1,}", "{1,6}", "*?", "++", "??"};
    for (size_t pieces = 1 + random_below(seed, 4); pieces > 0; pieces--) {
        size_t choice = random_below(seed, 12);
        if (choice == 0) {
            buffer_append(out, slice_of(RANDOM_ONE_OF(seed, anchors)));
            continue;
        }
        if (choice < 4 && depth < 2) {
            buffer_append(out, slice_of(RANDOM_ONE_OF(seed, openings)));
            write_pattern(out, seed, depth + 1);
            buffer_push(out, ')');
        } else {
            buffer_append(out, slice_of(RANDOM_ONE_OF(seed, atoms)));
        }
        buffer_append(out, slice_of(RANDOM_ONE_OF(seed, quantifiers)));
        if (pieces > 1 && random_below(seed, 3) == 0)
            buffer_append(out, random_below(seed, 3) ? SLICE("|") : SLICE(".*"));
    }
}

static struct slice random_subject(uint64_t *seed, struct buffer *out) {
    static const char *const parts[] = {"a",    "a",      "b",  "ab",     "A",      "foo",  "FOO",
                                        "bar",  "foobar", " ",  "1",      "4",      ".",    "k",
                                        "s",    "é",      "É",  "\u212a", "\u017f", "\xff", "a|",
                                        "\x1c", "\n",     "{a", "\u0663", "\xc3"};
    out->size = 0;
    for (size_t count = random_below(seed, 8); count > 0; count--)
        buffer_append(out, slice_of(RANDOM_ONE_OF(seed, parts)));
    return buffer_slice(out);
}

/* Whether the matcher finds the oracle's first match, if both come to a verdict. */
static bool regex_agrees(const struct regex *regex, struct slice pattern, bool caseless,
                         struct slice subject) {
    struct regex_verdict verdict = regex_judge(pattern, caseless, subject);
    struct matcher matcher = {0};
    struct slice found;
    bool agrees = matcher_test(&matcher, regex, subject) == (verdict.result > 0) &&
                  needles_agree(regex, subject, verdict.result > 0);
    matcher_start(&matcher, regex, subject);
    if (verdict.result > 0)
        agrees &= matcher_next(&matcher) && matcher_group(&matcher, 0, &found) &&
                  found.bytes == subject.bytes + verdict.begin &&
                  found.size == verdict.end - verdict.begin;
    agrees |= matcher.exhausted || verdict.result < PCRE2_ERROR_NOMATCH;
    matcher_release(&matcher);
    return agrees;
}

/* More words than there can be needles, from so few letters that they overlap. */
static void write_word_list(struct buffer *out, uint64_t *seed) {
    static const char *const letters[] = {"a", "a", "b", "B", "k", "s",
                                          "1", "4", " ", "o", "f", "r"};
    static const char *const frames[][2] = {{"", ""}, {"(", ")"}, {"\\b(?:", ")$"}, {"a(", ")b"}};
    const char *const *frame = RANDOM_ONE_OF(seed, frames);
    buffer_append(out, slice_of(frame[0]));
    for (size_t words = NEEDLES_MAX + 1 + random_below(seed, 50); words > 0; words--) {
        for (size_t size = (random_below(seed, 20) ? 3 : 1) + random_below(seed, 4); size > 0;
             size--)
            buffer_append(out, slice_of(RANDOM_ONE_OF(seed, letters)));
        buffer_append(out, slice_of(words > 1 ? "|" : frame[1]));
    }
}

TEST(random_regexes_agree_with_the_interpreter) {
    const char *wanted = getenv("REGEX_ROUNDS");
    struct arena arena = {0};
    struct buffer pattern = {0};
    struct buffer subject = {0};
    for (uint64_t seed = 1, rounds = wanted ? strtoul(wanted, NULL, 10) : 3400; rounds > 0;
         rounds--, arena_reset(&arena)) {
        pattern.size = 0;
        if (rounds % 10 == 0)
            write_word_list(&pattern, &seed);
        else {
            static const char *const leads[] = {".*", ".+",    ".*?",  "(.*)",  "(.*)?", "^",
                                                "^",  "(?m)^", "\\w+", "[^b]+", "",      "",
                                                "",   "",      "",     "",      ""};
            buffer_append(&pattern, slice_of(RANDOM_ONE_OF(&seed, leads)));
            write_pattern(&pattern, &seed, 0);
            buffer_append(&pattern, slice_of(random_below(&seed, 5) ? "" : "$"));
        }
        bool caseless = random_below(&seed, 4) == 0;
        const struct regex *regex =
            regex_compile(buffer_slice(&pattern), slice_of(caseless ? "i" : ""), &arena,
                          &(struct regex_error){0});
        assert_non_null(regex);
        for (int i = 0; i < 20; i++)
            if (!regex_agrees(regex, buffer_slice(&pattern), caseless,
                              random_subject(&seed, &subject)))
                fail_msg("/%s/%s on \"%s\"", buffer_string(&pattern), caseless ? "i" : "",
                         buffer_string(&subject));
    }
    buffer_release(&pattern);
    buffer_release(&subject);
    arena_release(&arena);
}

static const struct regex *compiled(const char *pattern, struct arena *arena) {
    return regex_compile(slice_of(pattern), empty_slice, arena, &(struct regex_error){0});
}

TEST(parts_out_of_order_are_no_match_however_long_the_text) {
    struct arena arena = {0};
    struct buffer text = {0};
    buffer_append(&text, SLICE("123456 "));
    for (size_t i = 0; i < 20000; i++)
        buffer_append(&text, SLICE("id n "));
    struct matcher matcher = {0};
    const struct regex *regex = compiled("id.*n.*\\d{6}", &arena);
    assert_false(matcher_test(&matcher, regex, buffer_slice(&text)));
    matcher_start(&matcher, regex, buffer_slice(&text));
    assert_false(matcher_next(&matcher));
    assert_false(matcher.exhausted);
    buffer_append(&text, SLICE("654321"));
    assert_true(matcher_test(&matcher, regex, buffer_slice(&text)));
    matcher_release(&matcher);
    buffer_release(&text);
    arena_release(&arena);
}

/* Where each match starts and ends. */
static void write_matches(struct buffer *out, const struct regex *regex, struct slice subject) {
    struct matcher matcher = {0};
    out->size = 0;
    matcher_start(&matcher, regex, subject);
    for (struct slice found; matcher_next(&matcher) && matcher_group(&matcher, 0, &found);)
        buffer_printf(out, "%td+%zu ", found.bytes - subject.bytes, found.size);
    matcher_release(&matcher);
}

TEST(lookaheads_along_a_line_match_wherever_they_would_if_tried_at_each_place) {
    static const char *const parts[] = {
        "(?=.*a)",    "(?=.*?\\bb)", "(?=.+é)", "(?=.*foo|k)", "(?=.*$)", "(?!.*1)", "(?=(?s).*4)",
        "(?=.{2,}s)", "(?=.*+)",     ".*",      ".*?a",        "b",       "\\.*"};
    struct arena arena = {0};
    struct buffer pattern = {0};
    struct buffer subject = {0};
    struct buffer found[2] = {0};
    for (uint64_t seed = 1, round = 0; round < 600; round++, arena_reset(&arena)) {
        pattern.size = 0;
        buffer_append(&pattern, SLICE("(?#)"));
        for (size_t count = 1 + random_below(&seed, 3); count > 0; count--)
            buffer_append(&pattern, slice_of(RANDOM_ONE_OF(&seed, parts)));
        /* Nothing is assumed of a pattern that opens with a comment. */
        const struct regex *plain = compiled(buffer_string(&pattern), &arena);
        const struct regex *quick = compiled(buffer_string(&pattern) + strlen("(?#)"), &arena);
        for (int i = 0; i < 20; i++) {
            write_matches(&found[0], plain, random_subject(&seed, &subject));
            write_matches(&found[1], quick, buffer_slice(&subject));
            assert_string_equal(buffer_string(&found[1]), buffer_string(&found[0]));
        }
    }
    buffer_release(&found[0]);
    buffer_release(&found[1]);
    buffer_release(&pattern);
    buffer_release(&subject);
    arena_release(&arena);
}

TEST(no_case_of_a_letter_is_ruled_out) {
    struct arena arena = {0};
    struct buffer all = {0};
    for (int32_t code = 'A'; code < 0xd800; code++)
        utf8_write(&all, code);
    struct buffer letter = {0};
    struct matcher every = {0};
    struct matcher one = {0};
    for (int32_t code = 0xa0; code < 0x560; code++, letter.size = 0, arena_reset(&arena)) {
        buffer_append(&letter, SLICE("(?i)"));
        utf8_write(&letter, code);
        const struct regex *regex = compiled(buffer_string(&letter), &arena);
        size_t cases = 0;
        matcher_start(&every, regex, buffer_slice(&all));
        for (struct slice found; matcher_next(&every) && matcher_group(&every, 0, &found); cases++)
            assert_true(matcher_test(&one, regex, found));
        assert_true(cases > 0);
    }
    matcher_release(&every);
    matcher_release(&one);
    buffer_release(&letter);
    buffer_release(&all);
    arena_release(&arena);
}

TEST(needles_are_found_where_they_are_sure) {
    /* "=" is for exact, and "~" for or_highest. */
    static const char *const cases[][2] = {{"ERROR|FATAL", "=ERROR,FATAL,;"},
                                           {"time(out|d)", "=timeout,timed,;"},
                                           {"colou?r", "=color,colour,;"},
                                           {".*50[0-9]+", "=50[0-9],;"},
                                           {"(?i:no)|YES", "=no,YES,;"},
                                           {"^\\d+ refused$", "\\d refused,~; refused,;^\\d,~;"},
                                           {"^$", "^$,;"},
                                           {"^ *$", "^$,^ ,;"},
                                           {"GET.*Mozilla", "Mozilla,;GET,;"},
                                           {"GET.*404", "GET,;404,;"},
                                           {"a.*(x.*foo|bar)", "foo,bar,;a,;x,bar,;"},
                                           {"a|\\w", ""},
                                           {"(?=.*GET)(?=.*Mozilla)", "Mozilla,;GET,;"},
                                           {"(?!secret)", ""},
                                           {"(?<*<b>)bold", ""},
                                           {"(abc)*", ""}};
    struct arena arena = {0};
    struct buffer found = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++, found.size = 0) {
        struct needle_choices choices = regex_needles(compiled(cases[i][0], &arena));
        buffer_append(&found, slice_of(choices.exact ? "=" : ""));
        for (size_t c = 0; c < choices.count; c++) {
            for (size_t n = 0; n < choices.each[c]->count; n++)
                buffer_printf(&found, "%.*s,", SLICE_ARGS(choices.each[c]->each[n].text));
            buffer_append(&found, slice_of(choices.each[c]->or_highest ? "~;" : ";"));
        }
        assert_slice(buffer_slice(&found), cases[i][1]);
    }
    buffer_release(&found);
    arena_release(&arena);
}

static bool no_class(struct slice atom, struct regex_modes modes, struct byte_set *members) {
    (void)atom, (void)modes, (void)members;
    return false;
}

TEST(a_long_list_of_words_still_rules_text_out) {
    struct arena arena = {0};
    struct buffer pattern = {0};
    for (int i = 100; i < 400; i++)
        buffer_printf(&pattern, "task%d|", i);
    buffer_append(&pattern, SLICE("ask1x"));
    for (int caseless = 0; caseless < 2; caseless++) {
        struct syntax syntax =
            syntax_read(buffer_slice(&pattern), (struct regex_modes){caseless}, no_class, &arena);
        struct required all = required_of(&syntax, &arena);
        assert_true(all.is_sufficient);
        assert_true(required_allows(&all, SLICE("a task399."), true));
        assert_true(required_allows(&all, SLICE("task1x"), true));
        assert_false(required_allows(&all, SLICE("task400 task39 ta123"), true));
        assert_int_equal(required_allows(&all, SLICE("TASK100"), true), caseless);
        assert_int_equal(required_allows(&all, SLICE("tas\u212a100"), false), caseless);
    }
    buffer_release(&pattern);
    arena_release(&arena);
}

RUN_TESTS(
    cmocka_unit_test(lookaheads_along_a_line_match_wherever_they_would_if_tried_at_each_place),
    cmocka_unit_test(no_case_of_a_letter_is_ruled_out),
    cmocka_unit_test(parts_out_of_order_are_no_match_however_long_the_text),
    cmocka_unit_test(random_regexes_agree_with_the_interpreter),
    cmocka_unit_test(needles_are_found_where_they_are_sure),
    cmocka_unit_test(a_long_list_of_words_still_rules_text_out))
