#include "cli/values/exact_sum.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "cli/values/civil.h"
#include "cli/values/cursor.h"

/* Digits further from the point than this are past any double, and are left out. */
enum { MOST_PLACES = 400 };

static const int64_t powers_of_ten[] = {1,      10,      100,      1000,      10000,
                                        100000, 1000000, 10000000, 100000000, LIMB};

/* `text` is a decimal with no sign, and may have an exponent. */
static void add_written(struct decimal *sum, struct slice text, int sign, struct arena *arena) {
    struct slice digits = text;
    long place = (long)take_while(&text, ascii_is_digit).size;
    take_char(&text, '.');
    take_while(&text, ascii_is_digit);
    digits = slice_between(digits.bytes, text.bytes);
    struct number exponent = {0};
    if (take_one_of(&text, "eE") && number_read(text, &exponent))
        place += (long)fmax(fmin(exponent.real, 1e9), -1e9);
    int64_t limb = 0;
    int power = 0;
    for (const char *at = digits.bytes; at < slice_end(digits); at++) {
        if (*at == '.' || labs(--place) > MOST_PLACES)
            continue;
        if (place < power * LIMB_DIGITS || limb == 0) {
            decimal_add(sum, sign * limb, power, arena);
            limb = 0;
            power = (int)floor_to(place, LIMB_DIGITS) / LIMB_DIGITS;
        }
        limb += (*at - '0') * powers_of_ten[place - power * LIMB_DIGITS];
    }
    decimal_add(sum, sign * limb, power, arena);
}

/* False if it is not short enough to be counted in billionths. */
ALWAYS_INLINE bool is_short(const struct number *term) {
    return term->kind == NUMBER_INTEGER || (term->decimals > 0 && term->decimals <= LIMB_DIGITS);
}

ALWAYS_INLINE void add_billionths(struct exact_sum *sum, __int128 amount, struct arena *arena) {
    __int128 total = 0;
    if (__builtin_add_overflow(sum->billionths, amount, &total))
        decimal_add(&sum->rest, amount, -1, arena);
    else
        sum->billionths = total;
}

/* A real that was computed counts as what it prints as. */
__attribute__((noinline)) static void add_long(struct exact_sum *sum, const struct number *term,
                                               struct arena *arena) {
    sum->overflowed |= isinf(term->real);
    int sign = term->real < 0 ? -1 : 1;
    if (sum->overflowed || term->digits.size > 0) {
        add_written(&sum->rest, sum->overflowed ? empty_slice : term->digits, sign, arena);
        return;
    }
    char room[2 * PADDING];
    struct buffer text = {room, 0, PADDING};
    number_write_real(&text, fabs(term->real));
    struct number printed;
    if (number_read(buffer_slice(&text), &printed) && is_short(&printed))
        add_billionths(
            sum, (__int128)sign * printed.integer * powers_of_ten[LIMB_DIGITS - printed.decimals],
            arena);
    else
        add_written(&sum->rest, buffer_slice(&text), sign, arena);
}

void exact_sum_add(struct exact_sum *sum, const struct number *term, struct arena *arena) {
    sum->has_reals |= term->kind == NUMBER_REAL;
    if (is_short(term))
        add_billionths(sum, (__int128)term->integer * powers_of_ten[LIMB_DIGITS - term->decimals],
                       arena);
    else
        add_long(sum, term, arena);
}

static struct decimal magnitude_of(const struct exact_sum *sum, bool *negative,
                                   struct arena *arena) {
    struct decimal total = decimal_magnitude(sum->rest, negative, arena);
    for (int i = 0; *negative && i < total.count; i++)
        total.limbs[i] = -total.limbs[i];
    decimal_add(&total, sum->billionths, -1, arena);
    return decimal_magnitude(total, negative, arena);
}

void exact_sum_add_square(struct exact_sum *sum, const struct number *term, struct arena *arena) {
    sum->has_reals |= term->kind == NUMBER_REAL;
    if (is_short(term) && term->integer > -LIMB * INT64_C(1000) &&
        term->integer < LIMB * INT64_C(1000) && 2 * term->decimals <= LIMB_DIGITS) {
        add_billionths(sum,
                       (__int128)term->integer * term->integer *
                           powers_of_ten[LIMB_DIGITS - 2 * term->decimals],
                       arena);
        return;
    }
    int64_t room[64];
    struct arena scratch = {(char *)room, sizeof room};
    struct exact_sum alone = {0};
    exact_sum_add(&alone, term, &scratch);
    struct decimal magnitude = magnitude_of(&alone, &(bool){0}, &scratch);
    decimal_add_product(&sum->rest, magnitude, magnitude, 1, arena);
    arena_release(&scratch);
}

/* Version 1 of the states has sums in base 2^32, without PACKED_DECIMAL. */
enum { PACKED_NEGATIVE = 1, PACKED_REALS = 2, PACKED_OVERFLOW = 4, PACKED_DECIMAL = 8 };
enum { BINARY_BIAS = 128, DECIMAL_BIAS = 512 };
enum { MOST_SHORT_POWER = 2 }; /* of a limb that fits among the billionths */

void exact_sum_pack(const struct exact_sum *sum, struct buffer *out, struct arena *arena) {
    bool negative = false;
    struct decimal magnitude = magnitude_of(sum, &negative, arena);
    varint_append(out, PACKED_DECIMAL | (negative ? PACKED_NEGATIVE : 0U) |
                           (sum->has_reals ? PACKED_REALS : 0U) |
                           (sum->overflowed ? PACKED_OVERFLOW : 0U));
    varint_append(out, (uint64_t)((int64_t)magnitude.lowest + DECIMAL_BIAS));
    varint_append(out, magnitude.count);
    for (int i = 0; i < magnitude.count; i++)
        varint_append(out, (uint64_t)magnitude.limbs[i]);
}

static struct decimal times(struct decimal a, __int128 factor, int power, struct arena *arena) {
    struct decimal b = {0};
    struct decimal product = {0};
    decimal_add(&b, factor, power, arena);
    decimal_add_product(&product, a, decimal_magnitude(b, &(bool){0}, arena), 1, arena);
    return decimal_magnitude(product, &(bool){0}, arena);
}

/* Every binary fraction is a decimal one: 2^-32 is 5^32 over 10^32. */
static void unpack_binary(struct exact_sum *sum, struct unpacker *packed, int lowest,
                          uint64_t count, int sign, struct arena *arena) {
    const __int128 five_to_the_16 = 152587890625;
    struct arena scratch = {0};
    struct decimal unit = {&(int64_t){1}, 0, 1};
    for (int power = 0; power != lowest; power += lowest < 0 ? -1 : 1)
        unit = lowest < 0 ? times(unit, five_to_the_16 * five_to_the_16 * 10000, -4, &scratch)
                          : times(unit, INT64_C(1) << 32, 0, &scratch);
    for (; count > 0 && !packed->broken;
         count--, unit = times(unit, INT64_C(1) << 32, 0, &scratch)) {
        struct decimal term = times(unit, (uint32_t)unpack_varint(packed), 0, &scratch);
        decimal_add_product(&sum->rest, term, (struct decimal){&(int64_t){1}, 0, 1}, sign, arena);
    }
    arena_release(&scratch);
}

void exact_sum_unpack(struct exact_sum *sum, struct unpacker *packed, struct arena *arena) {
    uint64_t flags = unpack_varint(packed);
    sum->has_reals |= (flags & PACKED_REALS) != 0;
    sum->overflowed |= (flags & PACKED_OVERFLOW) != 0;
    int sign = flags & PACKED_NEGATIVE ? -1 : 1;
    uint64_t bias = flags & PACKED_DECIMAL ? DECIMAL_BIAS : BINARY_BIAS;
    uint64_t biased = unpack_varint(packed);
    uint64_t count = unpack_varint(packed);
    packed->broken |= biased > 2 * bias || count > 2 * bias;
    int power = packed->broken ? 0 : (int)biased - (int)bias;
    if (!(flags & PACKED_DECIMAL)) {
        /* Fewer than 2^64 integers fit in 128 bits, but a state from outside may claim anything. */
        sum->has_reals |= count > 0 && power + (int)(count & UINT16_MAX) > 4;
        unpack_binary(sum, packed, power, count, sign, arena);
    }
    for (; flags & PACKED_DECIMAL && count > 0 && !packed->broken; count--, power++) {
        int64_t limb = sign * (int64_t)(uint32_t)unpack_varint(packed);
        __int128 amount = limb;
        for (int i = -1; i < power && power <= MOST_SHORT_POWER; i++)
            amount *= LIMB;
        if (power >= -1 && power <= MOST_SHORT_POWER)
            add_billionths(sum, amount, arena);
        else
            decimal_add(&sum->rest, limb, power, arena);
    }
}

/* False if a few roundings have left doubt of the result's nearest double. */
static bool settle(long double estimate, double *result) {
    const long double error = 8 * LDBL_EPSILON;
    *result = (double)estimate;
    return estimate > 0 && (double)(estimate * (1 + error)) == (double)(estimate * (1 - error));
}

struct value exact_sum_mean(const struct exact_sum *sum, uint64_t count, struct arena *arena) {
    const int64_t exact_limit = INT64_C(1) << 53;
    if (count == 0 || sum->overflowed)
        return MISSING;
    /* Both operands are exact, so the one rounding is the right one. */
    if (sum->rest.count == 0 && sum->billionths < exact_limit && sum->billionths > -exact_limit &&
        count < (uint64_t)exact_limit / LIMB)
        return value_of_real((double)(int64_t)sum->billionths / (double)(count * LIMB));
    if (sum->rest.count == 0 && (unsigned __int128)count * LIMB < NUMBER_DIVISOR_LIMIT)
        return value_of_real(number_divide(sum->billionths, (unsigned __int128)count * LIMB));
    bool negative = false;
    struct decimal magnitude = magnitude_of(sum, &negative, arena);
    double mean = 0;
    if (!settle(decimal_estimate(magnitude) / (long double)count, &mean))
        mean = decimal_to_real(decimal_divide(magnitude, count, arena));
    return value_of_real(negative ? -mean : mean);
}

struct value exact_sum_total(const struct exact_sum *sum, struct arena *arena) {
    if (sum->has_reals || sum->overflowed)
        return exact_sum_mean(sum, 1, arena);
    struct number total = number_of_scaled(sum->billionths, LIMB_DIGITS);
    if (sum->rest.count == 0 && total.kind == NUMBER_INTEGER)
        return value_of_integer(total.integer);
    bool negative = false;
    struct decimal magnitude = magnitude_of(sum, &negative, arena);
    if (magnitude.lowest < 0)
        return exact_sum_mean(sum, 1, arena);
    struct buffer text = {0};
    buffer_append(&text, negative ? SLICE("-") : SLICE(""));
    decimal_write_limbs(&text, magnitude);
    buffer_repeat(&text, SLICE("000000000"), (size_t)magnitude.lowest);
    number_read(buffer_slice(&text), &total);
    struct value value = value_of_number(&total, arena);
    buffer_release(&text);
    return value;
}

/* n Σx² − (Σx)² is where doubles would cancel, so it is worked out exactly. This is for sums that
 * 128 bits hold, and gives zero for others. */
static long double short_spread(const struct exact_sum *sum, const struct exact_sum *squares,
                                uint64_t count) {
    __int128 terms = sum->billionths / 100000; /* ten times their square is in billionths */
    __int128 spread = 0;
    if (sum->rest.count > 0 || squares->rest.count > 0 || terms * 100000 != sum->billionths ||
        terms != (int64_t)terms || __builtin_mul_overflow(squares->billionths, count, &spread) ||
        __builtin_mul_overflow(terms * terms, 10, &terms) || spread <= terms)
        return 0;
    return (long double)(spread - terms) / LIMB;
}

static bool settle_deviation(long double spread, uint64_t count, double *deviation) {
    return settle(sqrtl(spread / (long double)count / (long double)(count - 1)), deviation);
}

struct value exact_sum_deviation(const struct exact_sum *sum, const struct exact_sum *squares,
                                 uint64_t count, struct arena *arena) {
    if (count < 2 || sum->overflowed)
        return MISSING;
    double deviation = 0;
    if (settle_deviation(short_spread(sum, squares, count), count, &deviation))
        return value_of_real(deviation);
    bool negative = false;
    struct decimal terms = magnitude_of(sum, &negative, arena);
    struct decimal spread = times(magnitude_of(squares, &negative, arena), count, 0, arena);
    decimal_add_product(&spread, terms, terms, -1, arena);
    spread = decimal_magnitude(spread, &negative, arena);
    if (negative)
        return value_of_real(0);
    if (!settle_deviation(decimal_estimate(spread), count, &deviation))
        deviation = decimal_square_root(
            decimal_divide(decimal_divide(spread, count, arena), count - 1, arena));
    return value_of_real(deviation);
}
