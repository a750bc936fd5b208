/* Flags, the rewrites that they allow, and the cut into segments. Nothing here is evaluated. */
#include "core/stream/plan.h"

#include "core/ops/ops.h"
#include "tests/unit/check.h"

TEST(the_later_stage_wins) {
    flags_t flags =
        flags_combine(SETS(SORTED) | SETS(SIZED) | CLEARS(ORDERED), CLEARS(SORTED) | SETS(ORDERED));
    assert_int_equal(flags, CLEARS(SORTED) | SETS(SIZED) | SETS(ORDERED));
    assert_int_equal(flags_combine(flags, 0), flags);
}

TEST(each_holder_has_its_mask) {
    assert_int_equal(
        flags_allowed(SETS(SIZED) | SETS(SHORT_CIRCUIT) | CLEARS(SORTED), HELD_BY_SOURCE),
        SETS(SIZED));
    assert_int_equal(flags_allowed(SETS(SIZED) | SETS(SORTED), HELD_BY_OPERATION), SETS(SORTED));
    assert_int_equal(flags_allowed(SETS(SORTED) | CLEARS(ORDERED), HELD_BY_TERMINAL),
                     CLEARS(ORDERED));
}

static void some_keys(void *local, struct batch *batch, struct slice *keys) {
    (void)local, (void)batch, (void)keys;
}

/* Capitals are by a key; p is a peek that can be seen. */
static void append_stage(struct pipeline *pipeline, char letter) {
    struct key_maker key_maker = {.keys = letter == 'D' || letter == 'S' ? some_keys : NULL};
    if (letter == 'f')
        filter_stage(pipeline, (struct predicate){0});
    else if (letter == 'm')
        map_stage(pipeline, (struct mapper){0});
    else if (letter == 'p')
        peek_stage(pipeline, (struct mapper){.closure.effects = EFFECTS_VISIBLE});
    else if (letter == 'd' || letter == 'D')
        distinct_stage(pipeline, key_maker);
    else if (letter == 's' || letter == 'S')
        sorted_stage(pipeline, key_maker);
    else if (letter == 'l')
        limit_stage(pipeline, 10);
    else if (letter == 'k')
        skip_stage(pipeline, 5);
    else if (letter == 'u')
        unordered_stage(pipeline);
    else
        count_stage(pipeline, (struct mapper){0});
}

static struct arena arena;

static struct plan plan_of(const char *letters) {
    arena_release(&arena);
    struct pipeline *pipeline = ARENA_NEW(&arena, struct pipeline);
    pipeline_init(pipeline, &arena, SOURCE_ORDERED);
    for (; *letters; letters++)
        append_stage(pipeline, *letters);
    match_stage(pipeline, (struct predicate){0}, true, NULL, NULL);
    optimize(pipeline);
    return plan_make(pipeline);
}

static const struct stage *stage_of(const char *letters, size_t index) {
    const struct stage *stage = plan_of(letters).pipeline->first;
    while (stage->index < index)
        stage = stage->downstream;
    return stage;
}

TEST(only_stages_that_cannot_matter_are_removed) {
    static const char *const cases[][2] = {
        {"dd", "d-"},   {"dfd", "df-"}, {"dmd", "dmd"}, {"Dd", "Dd"},   {"dD", "dD"},
        {"ss", "s-"},   {"Ss", "Ss"},   {"sSs", "sSs"}, {"sms", "sms"}, {"sus", "sus"},
        {"smc", "-mc"}, {"spc", "spc"}, {"slc", "slc"}, {"Sc", "Sc"},   {"dsl", "-sl"},
        {"sdl", "s-l"}, {"Dsl", "Dsl"}, {"dSl", "dSl"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char left[8] = {0};
        for (const struct stage *stage = stage_of(cases[i][0], 0); stage->downstream;
             stage = stage->downstream)
            left[stage->index] = (char)(stage->removed ? '-' : cases[i][0][stage->index]);
        assert_string_equal(left, cases[i][1]);
    }
}

static bool strategy_has(const char *letters, size_t index, const char *word) {
    return strstr(stage_of(letters, index)->type->strategy, word) != NULL;
}

TEST(the_flags_choose_the_strategy) {
    assert_true(strategy_has("sfd", 2, "neighbours"));
    assert_false(strategy_has("Sd", 1, "neighbours"));
    assert_false(strategy_has("sD", 1, "neighbours"));
    assert_true(strategy_has("ud", 1, "first to arrive"));
    assert_true(strategy_has("Smc", 2, "from the size"));
    assert_false(strategy_has("Sfc", 2, "from the size"));
    assert_false(strategy_has("Spc", 2, "from the size"));
}

TEST(a_sort_keeps_only_what_a_limit_can_reach) {
    assert_int_equal(stage_of("Sl", 0)->demand, 10);
    assert_int_equal(stage_of("smkl", 0)->demand, 15);
    assert_int_equal(stage_of("sfl", 0)->demand, ALL_RECORDS);
}

TEST(segments_end_at_stateful_stages) {
    struct plan plan = plan_of("flmsuk");
    assert_int_equal(plan.count, 4);
    assert_int_equal(plan.segments[1].first->index, 2);
    assert_int_equal(plan.segments[1].last->index, 3);
    assert_true(plan.segments[0].short_circuit);
    assert_false(plan.segments[1].short_circuit);
    assert_true(plan.segments[0].ordered);
    assert_false(plan.segments[2].ordered);
    arena_release(&arena);
}

RUN_TESTS(cmocka_unit_test(the_later_stage_wins), cmocka_unit_test(each_holder_has_its_mask),
          cmocka_unit_test(only_stages_that_cannot_matter_are_removed),
          cmocka_unit_test(the_flags_choose_the_strategy),
          cmocka_unit_test(a_sort_keeps_only_what_a_limit_can_reach),
          cmocka_unit_test(segments_end_at_stateful_stages))
