/* Times are read exactly or not at all, and zones agree with the C library. */
#include <time.h>

#include "cli/values/time_format.h"
#include "tests/unit/check.h"

static const char *const dates[] = {"%Y-%m-%d",  "%Y/%m/%d",    "%d/%b/%Y",    "%d %b %Y",
                                    "%b %d, %Y", "%d.%m.%Y",    "%a %Y-%m-%d", "%Y-%b-%d",
                                    "%Y%m%d",    "%A, %d %B %Y"};
static const char *const gaps[] = {" ",  "T",   "\t",   "|",   "-",   "_",
                                   ", ", " - ", " at ", "] [", " um "};
static const char *const clocks[] = {"%H:%M:%S.%f",    "%H:%M:%S,%f",   "%H:%M:%S:%f",
                                     "%H.%M.%S.%f",    "%H-%M-%S.%f",   "%I:%M:%S.%f %p",
                                     "%-I:%M:%S.%f%P", "%-H:%-M:%-S.%f"};
static const char *const zones[][2] = {{"UTC", ""},
                                       {"UTC", "Z"},
                                       {"UTC", " UTC"},
                                       {"+05:30", "+05:30"},
                                       {"-03", " -03"},
                                       {"-07", " %z"},
                                       {"+09", "%z"},
                                       {"Europe/Paris", " Europe/Paris"},
                                       {"Europe/Paris", " %Z"},
                                       {"Europe/Paris", "%z[Europe/Paris]"},
                                       {"America/Sao_Paulo", " %Z"},
                                       {"America/New_York", " %z %Z"},
                                       {"+02", " (GMT+2)"},
                                       {"Asia/Kolkata", " %Z"},
                                       {"-05", "\u221205:00"}};
static const char *const followers[] = {"",
                                        " INFO up",
                                        " pm01 cron",
                                        " PST-WEB2 sshd",
                                        " am.example.org x",
                                        "|x",
                                        " [311] LOG:",
                                        " -1137 rows",
                                        " -5 degrees",
                                        " +12 rows",
                                        " 200 ok",
                                        ": done",
                                        " - 17",
                                        "]",
                                        "\t2",
                                        " ESTABLISHED",
                                        " 10.0.0.1"};

TEST(a_time_in_any_spelling_is_read_exactly_or_reported) {
    struct buffer format = {0};
    struct buffer text = {0};
    size_t read = 0;
    enum { ROUNDS = 60000 };
    for (uint64_t seed = 1, round = 0; round < ROUNDS; round++, format.size = text.size = 0) {
        /* Noon or so, away from the hour that comes twice. */
        struct instant instant = {(int64_t)(random_below(&seed, 20000) + 4000) * 86400 + 28800 +
                                      (int64_t)random_below(&seed, 50000),
                                  1000 * (uint32_t)random_below(&seed, 1000000)};
        const char *const *zone = RANDOM_ONE_OF(&seed, zones);
        struct calendar calendar = {0};
        assert_true(calendar_set_zone(&calendar, zone[0]));
        buffer_append(&format, slice_of(RANDOM_ONE_OF(&seed, dates)));
        buffer_append(&format, slice_of(RANDOM_ONE_OF(&seed, gaps)));
        buffer_printf(&format, "%s%s", RANDOM_ONE_OF(&seed, clocks), zone[1]);
        buffer_append(&format, slice_of(RANDOM_ONE_OF(&seed, followers)));
        time_write_format(&text, instant, buffer_slice(&format), &calendar);
        struct instant found;
        if (calendar_read(&(struct calendar){0}, buffer_slice(&text), &found) != TIME_FITS)
            continue;
        read++;
        assert_true(time_of_day_may_be_within(buffer_slice(&text)));
        if (instant_compare(found, instant) != 0)
            fail_msg("misread: %s", buffer_string(&text));
    }
    assert_true(read > ROUNDS * 2 / 3);
    buffer_release(&format);
    buffer_release(&text);
}

TEST(whatever_is_taken_for_a_time_shows_in_the_digits_of_its_line) {
    static const char *const pieces[] = {"1", "3",   "12",  "26",   "2026", "14", "09", "7",
                                         "/", "-",   ".",   " ",    ":",    "T",  "e",  "E+",
                                         ",", "Mar", "Sat", "1.7e", "9",    "pm", "h",  "\t"};
    struct buffer text = {0};
    size_t taken = 0;
    for (uint64_t seed = 1, round = 0; round < 300000; round++, text.size = 0) {
        size_t start = random_below(&seed, 130);
        buffer_repeat(&text, SLICE("x"), start);
        for (size_t i = 3 + random_below(&seed, 5); i > 0; i--)
            buffer_append(&text, slice_of(RANDOM_ONE_OF(&seed, pieces)));
        struct slice rest = slice_after(buffer_slice(&text), start);
        if (time_take(&rest, ORDER_DMY, &(struct written_time){0}) == TIME_ABSENT)
            continue;
        taken++;
        if (!time_may_be_within(buffer_slice(&text)))
            fail_msg("missed: %s", buffer_string(&text));
    }
    assert_true(taken > 300);
    buffer_replace(&text, SLICE("built v1.2.3 of 12 in 345 ms: done"));
    assert_false(time_may_be_within(buffer_slice(&text)));
    buffer_release(&text);
}

TEST(zones_agree_with_localtime) {
    static const char *const names[] = {"Europe/Berlin",       "Europe/Dublin", "America/Halifax",
                                        "Australia/Lord_Howe", "America/Nuuk",  "Asia/Kathmandu",
                                        "Africa/Casablanca"};
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        setenv("TZ", names[i], true);
        tzset();
        const struct zone *zone = zone_find(slice_of(names[i]));
        for (int round = 0; round < 3000; round++) {
            struct zone_period period =
                zone_at(zone, (int64_t)random_below(&seed, 8000000000) - 1000000000);
            int64_t ends[] = {period.from, period.until - 1};
            for (size_t end = 0; end < 2; end++) {
                struct tm local;
                if (llabs(ends[end] / 2) > 10000000000 || !localtime_r(&ends[end], &local))
                    continue;
                assert_int_equal(period.offset, local.tm_gmtoff);
                assert_string_equal(period.abbreviation, local.tm_zone);
            }
        }
    }
    assert_null(zone_find(SLICE("../etc/passwd")));
}

RUN_TESTS(cmocka_unit_test(a_time_in_any_spelling_is_read_exactly_or_reported),
          cmocka_unit_test(whatever_is_taken_for_a_time_shows_in_the_digits_of_its_line),
          cmocka_unit_test(zones_agree_with_localtime))
