/* The explorer's model and drawing, with no terminal. */
#include <stdio.h>
#include <unistd.h>

#include "cli/explore/drawing.h"
#include "cli/explore/keys.h"
#include "cli/values/utf8.h"
#include "core/os/poller.h"
#include "tests/unit/check.h"

enum { ENTRIES = 5000, PATIENCE_MS = 60000 };

static char folder[] = "/tmp/explore-test-XXXXXX";

struct session {
    char *operands[2];
    struct catalog catalog;
    struct model model;
    struct canvas canvas;
    size_t width, height;
};

static void begin(struct session *session, const char *text, const char *first,
                  const char *second) {
    *session = (struct session){{(char *)first, (char *)second}, .width = 100, .height = 24};
    catalog_init(&session->catalog,
                 (struct catalog_settings){session->operands, second ? 2 : 1, .terminator = '\n'},
                 &(struct budget){64 << 20, .spill_directory = "."});
    struct query_settings settings = {.scope.separator = empty_slice,
                                      .program = {.optimizes = true,
                                                  .explores = true,
                                                  .threads = 2,
                                                  .times.slack = -1,
                                                  .style.terminator = '\n'},
                                      .input = {.tail = ALL_RECORDS, .block_size = 16 << 10}};
    model_init(&session->model, slice_of(text), &settings, &session->catalog);
}

static void end(struct session *session) {
    model_release(&session->model);
    catalog_release(&session->catalog);
    canvas_release(&session->canvas);
}

static const char *draw(struct session *session) {
    canvas_release(&session->canvas);
    session->canvas = (struct canvas){session->width, session->height, true};
    model_draw(&session->model, &session->canvas);
    return buffer_string(&session->canvas.text);
}

/* Until no pass has anything more to do. */
static void settle(struct session *session) {
    struct model *model = &session->model;
    struct pollfd news = {model->sources.doorbell, POLLIN};
    for (;; assert_int_equal(poll(&news, 1, PATIENCE_MS), 1)) {
        doorbell_clear(news.fd);
        model_update(model);
        if (model->result->is_whole && !model->result->helper && model->sample->is_whole)
            return;
    }
}

static void press(struct session *session, const char *keys) {
    for (; *keys; keys++) {
        settle(session);
        draw(session);
        model_press(&session->model, *keys);
    }
    settle(session);
}

#define assert_shown(session, text) check_screen(session, text, true, __LINE__)
#define assert_gone(session, text) check_screen(session, text, false, __LINE__)
#define assert_pipeline(session, wanted) \
    assert_slice(buffer_slice(&(session)->model.result->text), wanted)

static void check_screen(struct session *session, const char *text, bool is_shown, int line) {
    const char *screen = draw(session);
    if ((strstr(screen, text) != NULL) != is_shown)
        fail_msg("line %d: \"%s\" should %s on\n%s", line, text, is_shown ? "be" : "not be",
                 screen);
}

/* Every 2,000th entry is an error, and only they have a trace. */
static int make_logs(void **state) {
    (void)state;
    if (!mkdtemp(folder) || chdir(folder) != 0)
        return -1;
    FILE *text = fopen("text.log", "w");
    FILE *json = fopen("json.log", "w");
    for (int i = 1; i <= ENTRIES; i++) {
        fprintf(text, "2026-03-14 %02d:%02d:%02d ", 9 + i / 3600, i / 60 % 60, i % 60);
        fprintf(text, i % 2000 ? "INFO step %d.\n" : "ERROR boom %d.\n\tat a.B.c(B.java:1)\n", i);
    }
    for (int i = 1; i <= 900; i++)
        fprintf(
            json,
            "{\"ts\":\"2026-03-14T09:%02d:%02d.5Z\",\"level\":\"%s\",\"msg\":\"m\\u001b[2J 日本\",\"host\":\"web\\\"%d\",\"a b\":{\"n\":%d}}\n",
            i / 60, i % 60, i % 9 == 4 ? "error" : "info", i % 9, i % 2);
    return fclose(text) | fclose(json);
}

static int remove_logs(void **state) {
    (void)state;
    return unlink("text.log") | unlink("json.log") | rmdir(folder);
}

TEST(any_row_can_be_reached) {
    struct session session;
    begin(&session, "", "text.log", NULL);
    press(&session, "jj");
    assert_shown(&session, " 3 of 5,000 · text.log:3\n");
    press(&session, "Gk");
    assert_shown(&session, "4,999 of 5,000 · text.log:5001\n");
    assert_shown(&session, "step 5000.");
    press(&session, "E");
    assert_shown(&session, "boom 4000. +1 line\n");
    press(&session, "E");
    assert_shown(&session, "2,000 of 5,000");
    press(&session, "E");
    assert_shown(&session, "not found above");
    press(&session, "/STEP 47\\d\\d\n");
    assert_shown(&session, "not found below");
    press(&session, "/step 47\\d\\d\nn");
    assert_shown(&session, "4,701 of 5,000");
    press(&session, "t09:10\n");
    assert_shown(&session, " 600 of 5,000");
    press(&session, "g/B\\.java\n\n");
    assert_shown(&session, "at a.B.c(B.java:1)");
    end(&session);
}

TEST(the_end_may_be_asked_for_before_the_count_is_known) {
    for (int round = 0; round < 20; round++) {
        struct session session;
        begin(&session, "filter not /step \\d*[1-9]\\./", "text.log", NULL);
        model_press(&session.model, 'G');
        press(&session, "k");
        assert_shown(&session, "499 of 500 · text.log:4992\n");
        end(&session);
    }
}

TEST(paging_shows_each_row_in_its_turn) {
    struct session session;
    begin(&session, "", "text.log", NULL);
    session.height = 120;
    for (press(&session, ""); session.model.result->cursor + 1 < ENTRIES; press(&session, " ")) {
        char text[32];
        snprintf(text, sizeof text, " %d.", (int)session.model.result->cursor + 1);
        assert_shown(&session, text);
    }
    end(&session);
}

TEST(a_summary_leads_to_its_entries_and_back) {
    static const char *const cases[][3] = {
        {"patterns", "filter fits(message, \"step <*>\")", "1 of 4,998 "},
        {"PATTERNS", "filter fits(message, \"step <*>\")", "1 of 4,998 "},
        {"count by level", "filter level == \"info\"", "1 of 4,998 "},
        {"limit 9 | top 1 len($3) + 1 | limit 1", "limit 9 | filter (len($3) + 1) == 5", "1 of 9 "},
        {"filter /boom/ | count", "filter /boom/", "1 of 2 "},
        {"timechart every=1m",
         "filter time >= \"2026-03-14T09:00:00Z\" and time < \"2026-03-14T09:01:00Z\"", "1 of 59 "},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct session session;
        begin(&session, cases[i][0], "text.log", NULL);
        press(&session, "\n");
        assert_pipeline(&session, cases[i][1]);
        assert_shown(&session, cases[i][2]);
        press(&session, "u");
        assert_pipeline(&session, cases[i][0]);
        end(&session);
    }
}

TEST(an_entry_is_seen_among_its_neighbours) {
    struct session session;
    begin(&session, "filter /boom/", "json.log", "text.log");
    press(&session, "jc");
    assert_shown(&session, "4,900 of 5,900 · text.log:4001\n");
    assert_shown(&session, "step 3999.");
    press(&session, "c");
    assert_shown(&session, "2 of 2 ");
    assert_gone(&session, "step");
    end(&session);
}

TEST(a_field_becomes_a_stage) {
    struct session session;
    begin(&session, "filter level >= \"error\"", "json.log", NULL);
    press(&session, "y");
    assert_pipeline(&session, "why level >= \"error\"");
    press(&session, "\n");
    assert_pipeline(&session, "filter level >= \"error\" | filter .host == \"web\\\"4\"");
    press(&session, "uu\nG=");
    assert_pipeline(&session, "filter level >= \"error\" | filter .\"a b\".n == 0");
    assert_shown(&session, "1 of 50 ");
    press(&session, "u\nGk!");
    assert_shown(&session, "(nothing)");
    press(&session, "u\nGr");
    assert_shown(&session, "1 of 450 ");
    press(&session, "u\nGs");
    assert_pipeline(&session, "filter level >= \"error\" | top 1000 .\"a b\".n");
    assert_gone(&session, "\x1b");
    end(&session);
}

TEST(the_editor_completes_recalls_and_keeps_the_last_good_result) {
    struct session session;
    begin(&session, "", "json.log", NULL);
    press(&session, "|filt\t .ho\t == web\t");
    assert_shown(&session, "\"web\\\"1\"  \"web\\\"2\"");
    press(&session, "7\t | sortd");
    assert_shown(&session, "did you mean 'sorted'");
    assert_shown(&session, "1 of 100 ");
    press(&session, "\x17tee \"x\"\n");
    assert_shown(&session, "refuses 'tee'");
    press(&session, "\x17\x17\x7f\x7f\n|\x01\x0b");
    assert_shown(&session, "1 of 900 ");
    model_press(&session.model, PRESS_UP);
    assert_pipeline(&session, "filter .host == \"web\\\"7\"");
    press(&session, "\x15"
                    "count\x1b");
    assert_shown(&session, "1 of 100 ");
    end(&session);
}

TEST(the_canvas_spells_out_control_characters) {
    struct canvas canvas = {40, 2, true};
    struct arena arena = {0};
    canvas_add(&canvas, padded(&arena, "a\ab\rc"), (struct fitting){0});
    assert_false(slice_has(buffer_slice(&canvas.text), '\a') ||
                 slice_has(buffer_slice(&canvas.text), '\r'));
    assert_true(slice_ends(buffer_slice(&canvas.text), SLICE("c\n")));
    canvas_release(&canvas);
    arena_release(&arena);
}

static void check_fit(struct session *session) {
    struct slice text = slice_of(draw(session));
    assert_true(session->canvas.line_count <= session->height);
    assert_false(slice_has(text, '\x1b'));
    while (text.size > 0)
        assert_true(utf8_width(take_until(&text, '\n')) <= session->width);
}

TEST(random_keys_and_sizes_do_no_harm) {
    static const char *const phrases[] = {"|\x15timechart by level\n",
                                          "|\025changes\n",
                                          "| | last 3\n",
                                          "|\x15parse csv\n",
                                          "/1\n",
                                          "t09:05\n",
                                          "\x1b"};
    static const char keys[] = "jjkk bgGhlwnNeE\n\n\n=!srcpdyuuuFm?\t\x1b\x1b|";
    for (uint64_t seed = 1; seed <= 4; seed++) {
        uint64_t state_of_keys = seed;
        uint64_t *random = &state_of_keys;
        struct session session;
        begin(&session, "", "json.log", seed % 2 ? "text.log" : NULL);
        for (int step = 0; step < 400; step++) {
            for (const char *key = random_below(random, 8) ? "" : RANDOM_ONE_OF(random, phrases);
                 *key; key++)
                model_press(&session.model, *key);
            model_press(&session.model,
                        random_below(random, 6)
                            ? keys[random_below(random, strlen(keys))]
                            : PRESS_UP + (int)random_below(random, PRESS_OTHER - PRESS_UP));
            session.width = 1 + random_below(random, 130);
            session.height = 1 + random_below(random, 40);
            model_update(&session.model);
            if (!session.model.sources.follows && random_below(random, 3) == 0)
                settle(&session);
            check_fit(&session);
        }
        end(&session);
    }
}

RUN_TESTS_BETWEEN(make_logs, remove_logs, cmocka_unit_test(any_row_can_be_reached),
                  cmocka_unit_test(the_canvas_spells_out_control_characters),
                  cmocka_unit_test(the_end_may_be_asked_for_before_the_count_is_known),
                  cmocka_unit_test(paging_shows_each_row_in_its_turn),
                  cmocka_unit_test(a_summary_leads_to_its_entries_and_back),
                  cmocka_unit_test(an_entry_is_seen_among_its_neighbours),
                  cmocka_unit_test(a_field_becomes_a_stage),
                  cmocka_unit_test(the_editor_completes_recalls_and_keeps_the_last_good_result),
                  cmocka_unit_test(random_keys_and_sizes_do_no_harm))
