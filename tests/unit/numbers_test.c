/* Numbers, sums and dates, against the C library. */
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "cli/values/exact_sum.h"
#include "cli/values/time_format.h"
#include "tests/unit/check.h"

static double random_real(uint64_t *seed) {
    uint64_t bits = random_bits(seed);
    double real = 0;
    memcpy(&real, &bits, sizeof real);
    return isfinite(real) && random_below(seed, 2) ? real
                                                   : (double)((int64_t)bits % 10000000) / 1000;
}

TEST(reals_read_back_equal_and_their_keys_order_them) {
    struct buffer text = {0};
    for (uint64_t seed = 1, round = 0; round < 20000; round++, text.size = 0) {
        struct number pair[] = {
            number_of_real(random_real(&seed)),
            number_of_integer((int64_t)random_bits(&seed) >> random_below(&seed, 64))};
        number_write_real(&text, pair[0].real);
        struct number read;
        assert_true(number_read(buffer_slice(&text), &read));
        assert_true(read.real == pair[0].real && strtod(buffer_string(&text), NULL) == read.real);

        text.size = 0;
        number_write_key(&text, &pair[0]);
        size_t first = text.size;
        number_write_key(&text, &pair[1]);
        int order = slice_compare(slice_first(buffer_slice(&text), first),
                                  slice_after(buffer_slice(&text), first));
        bool is_less = pair[0].real != pair[1].real ? pair[0].real < pair[1].real
                                                    : (__int128)pair[0].real < pair[1].integer;
        assert_int_equal(order < 0, is_less);
    }
    buffer_release(&text);
}

TEST(long_reals_are_written_and_read_as_the_library_does) {
    struct buffer text = {0};
    for (uint64_t seed = 1, round = 0; round < 50000; round++, text.size = 0) {
        double mantissa =
            round % 50 ? (double)(random_bits(&seed) >> 11 | UINT64_C(1) << 52) : 0x1p52;
        double real = ldexp(round % 2 ? mantissa : -mantissa, (int)random_below(&seed, 62) - 68);
        char expected[64];
        for (int digits = 15; digits == 15 || strtod(expected, NULL) != real; digits++)
            snprintf(expected, sizeof expected, "%.*g", digits, real);
        number_write_real(&text, real);
        if (!strchr(expected, 'e'))
            assert_slice(buffer_slice(&text), expected);
        struct number read;
        snprintf(expected, sizeof expected, "%.19g", real * 1.1);
        assert_true(number_read(slice_of(expected), &read) && read.real == strtod(expected, NULL));
    }
    buffer_release(&text);
}

/* Long terms that cancel make a sum take the long way. */
TEST(means_and_deviations_are_alike_both_ways) {
    struct arena arena = {0};
    for (uint64_t seed = 1, round = 0; round < 3000; round++, arena_reset(&arena)) {
        struct exact_sum sums[2] = {{0}};
        struct exact_sum squares = {0};
        uint64_t count = 2 + random_below(&seed, 9);
        for (uint64_t i = 0; i < count; i++) {
            struct number term;
            number_read(slice_of(arena_printf(&arena, "%zu.%zu",
                                              random_below(&seed, (size_t)1 << round % 30),
                                              random_below(&seed, 100))),
                        &term);
            exact_sum_add(&sums[0], &term, &arena);
            exact_sum_add(&sums[1], &term, &arena);
            exact_sum_add_square(&squares, &term, &arena);
        }
        exact_sum_add(&sums[1], &(struct number){NUMBER_REAL, .real = 1e-30}, &arena);
        exact_sum_add(&sums[1], &(struct number){NUMBER_REAL, .real = -1e-30}, &arena);
        assert_true(sums[0].rest.count == 0 && sums[1].rest.count > 0);
        assert_true(exact_sum_mean(&sums[0], count, &arena).real ==
                    exact_sum_mean(&sums[1], count, &arena).real);
        double quick = exact_sum_deviation(&sums[0], &squares, count, &arena).real;
        assert_true(quick == exact_sum_deviation(&sums[1], &squares, count, &arena).real);
    }
    arena_release(&arena);
}

static struct decimal random_magnitude(uint64_t *seed, struct arena *arena) {
    struct decimal number = {0};
    for (size_t limbs = 1 + random_below(seed, 6); limbs > 0; limbs--)
        decimal_add(&number, 1 + random_below(seed, LIMB), (int)random_below(seed, 8) - 4, arena);
    return decimal_magnitude(number, &(bool){0}, arena);
}

TEST(a_mean_of_long_terms_is_that_of_long_division) {
    struct arena arena = {0};
    for (uint64_t seed = 1, round = 0; round < 20000; round++, arena_reset(&arena)) {
        struct decimal magnitude = random_magnitude(&seed, &arena);
        uint64_t count = 1 + random_below(&seed, 1000);
        assert_true(exact_sum_mean(&(struct exact_sum){.rest = magnitude}, count, &arena).real ==
                    decimal_to_real(decimal_divide(magnitude, count, &arena)));
    }
    arena_release(&arena);
}

TEST(a_product_is_the_sum_of_those_of_its_limbs) {
    struct arena arena = {0};
    for (uint64_t seed = 1, round = 0; round < 3000; round++, arena_reset(&arena)) {
        struct decimal a = random_magnitude(&seed, &arena);
        struct decimal b = random_magnitude(&seed, &arena);
        struct decimal left = {0};
        int sign = round % 2 ? 1 : -1;
        decimal_add_product(&left, a, b, sign, &arena);
        for (int i = 0; i < a.count; i++)
            for (int j = 0; j < b.count; j++)
                decimal_add(&left, (__int128)-sign * a.limbs[i] * b.limbs[j],
                            a.lowest + i + b.lowest + j, &arena);
        assert_int_equal(decimal_magnitude(left, &(bool){0}, &arena).count, 0);
    }
    arena_release(&arena);
}

TEST(terms_that_cancel_leave_an_exact_sum) {
    struct arena arena = {0};
    for (uint64_t seed = 1, round = 0; round < 300; round++, arena_reset(&arena)) {
        struct exact_sum sum = {0};
        struct number left_over = number_of_real(random_real(&seed));
        exact_sum_add(&sum, &left_over, &arena);
        for (int sign = -1; sign <= 1; sign += 2) {
            uint64_t same_terms = seed;
            for (int i = 0; i < 50; i++) {
                struct number term = number_of_real(sign * random_real(&same_terms));
                exact_sum_add(&sum, &term, &arena);
            }
        }
        assert_true(exact_sum_total(&sum, &arena).real == left_over.real);
    }
    arena_release(&arena);
}

TEST(a_packed_sum_that_no_integers_could_make_is_a_real) {
    struct arena arena = {0};
    struct exact_sum sum = {0};
    exact_sum_unpack(&sum, &(struct unpacker){.rest = SLICE("\0\x85\1\1\7")}, &arena);
    assert_true(exact_sum_total(&sum, &arena).real == 7 * 0x1p160);
    arena_release(&arena);
}

TEST(dates_agree_with_gmtime) {
    static const char *const spellings[] = {"%04Y-%m-%dT%H:%M:%SZ", "[%d/%b/%04Y:%H:%M:%S +0000]",
                                            "%a %b %e %H:%M:%S %04Y",
                                            "%a, %d %b %04Y %H:%M:%S GMT"};
    struct buffer text = {0};
    struct calendar utc = {0};
    for (uint64_t seed = 1, round = 0; round < 20000; round++, text.size = 0) {
        struct instant instant = {(int64_t)random_below(&seed, 315569520000) - 62167219200, 0};
        time_write_format(&text, instant, slice_of(spellings[round % COUNT_OF(spellings)]), &utc);
        struct instant read;
        assert_true((calendar_read(&utc, buffer_slice(&text), &read) == TIME_FITS));
        assert_int_equal(read.seconds, instant.seconds);
        size_t size = text.size;
        instant_write(&text, instant);
        if (round % COUNT_OF(spellings) == 0)
            assert_same_slices(slice_after(buffer_slice(&text), size),
                               slice_first(buffer_slice(&text), size));
    }
    buffer_release(&text);
}

TEST(a_time_with_no_year_is_at_most_a_day_ahead) {
    static const char cases[][2][PADDING] = {{"Jan  1 11:00:00", "2027-01-01T11:00:00Z"},
                                             {"Jan  1 13:00:00", "2026-01-01T13:00:00Z"},
                                             {"Feb 29 00:00:00", "2024-02-29T00:00:00Z"}};
    struct calendar calendar = {
        .now = timegm(&(struct tm){.tm_year = 126, .tm_mon = 11, .tm_mday = 31, .tm_hour = 12})};
    struct buffer text = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++, text.size = 0) {
        struct instant instant;
        assert_true((calendar_read(&calendar, slice_of(cases[i][0]), &instant) == TIME_FITS));
        instant_write(&text, instant);
        assert_slice(buffer_slice(&text), cases[i][1]);
    }
    buffer_release(&text);
}

TEST(digits_read_as_a_word_are_those_read_one_by_one) {
    struct arena arena = {0};
    for (uint64_t seed = 1, round = 0; round < 20000; round++, arena_reset(&arena)) {
        struct slice text = slice_first(
            random_text(&seed, SLICE("01234567890123456789/:\xb0. "), 20, &arena), round % 11);
        struct number quick = {0};
        struct number plain = {0};
        assert_int_equal(number_read_padded(text, &quick), number_read_any(text, &plain));
        assert_true(quick.real == plain.real);
    }
    arena_release(&arena);
}

RUN_TESTS(cmocka_unit_test(long_reals_are_written_and_read_as_the_library_does),
          cmocka_unit_test(means_and_deviations_are_alike_both_ways),
          cmocka_unit_test(digits_read_as_a_word_are_those_read_one_by_one),
          cmocka_unit_test(reals_read_back_equal_and_their_keys_order_them),
          cmocka_unit_test(a_mean_of_long_terms_is_that_of_long_division),
          cmocka_unit_test(a_product_is_the_sum_of_those_of_its_limbs),
          cmocka_unit_test(terms_that_cancel_leave_an_exact_sum),
          cmocka_unit_test(a_packed_sum_that_no_integers_could_make_is_a_real),
          cmocka_unit_test(dates_agree_with_gmtime),
          cmocka_unit_test(a_time_with_no_year_is_at_most_a_day_ahead))
