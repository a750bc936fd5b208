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
    for (const char *at = digits.bytes; at < slice_end(digits); at++) {
        if (*at == '.' || labs(--place) > MOST_PLACES)
            continue;
        int power = (int)floor_to(place, LIMB_DIGITS);
        decimal_add(sum, sign * (*at - '0') * powers_of_ten[place - power], power / LIMB_DIGITS,
                    arena);
    }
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
    struct arena scratch = {0};
    struct exact_sum alone = {0};
    exact_sum_add(&alone, term, &scratch);
    struct decimal magnitude = magnitude_of(&alone, &(bool){0}, &scratch);
    decimal_add_product(&sum->rest, magnitude, magnitude, 1, arena);
    arena_release(&scratch);
}

/* Version 1 of the states has sums in base 2^32, without PACKED_DECIMAL. */
enum { PACKED_NEGATIVE = 1, PACKED_REALS = 2, PACKED_OVERFLOW = 4, PACKED_DECIMAL = 8 };
enum { BINARY_BIAS = 128, DECIMAL_BIAS = 512 };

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
        if (power == -1 || power == 0)
            add_billionths(sum, (__int128)limb * (power == 0 ? LIMB : 1), arena);
        else
            decimal_add(&sum->rest, limb, power, arena);
    }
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
    double mean =
        decimal_to_real(decimal_divide(magnitude_of(sum, &negative, arena), count, arena));
    return value_of_real(negative ? -mean : mean);
}

struct value exact_sum_total(const struct exact_sum *sum, struct arena *arena) {
    struct number total = number_of_scaled(sum->billionths, LIMB_DIGITS);
    if (!sum->has_reals && !sum->overflowed && sum->rest.count == 0 && total.kind == NUMBER_INTEGER)
        return value_of_integer(total.integer);
    bool negative = false;
    struct decimal magnitude = magnitude_of(sum, &negative, arena);
    if (sum->has_reals || sum->overflowed || magnitude.lowest < 0)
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

/* The deviation of sums that 128 bits hold, if long doubles leave no doubt of its nearest double.
 */
static bool deviation_is_plain(const struct exact_sum *sum, const struct exact_sum *squares,
                               uint64_t count, double *deviation) {
    __int128 terms = sum->billionths / 100000; /* ten times their square is in billionths */
    __int128 spread = 0;
    if (sum->rest.count > 0 || squares->rest.count > 0 || terms * 100000 != sum->billionths ||
        terms != (int64_t)terms || __builtin_mul_overflow(squares->billionths, count, &spread) ||
        __builtin_mul_overflow(terms * terms, 10, &terms) || spread <= terms)
        return false;
    long double root =
        sqrtl((long double)(spread - terms) / LIMB / (long double)count / (long double)(count - 1));
    *deviation = (double)root;
    return (double)(root * (1 + 4 * LDBL_EPSILON)) == (double)(root * (1 - 4 * LDBL_EPSILON));
}

struct value exact_sum_deviation(const struct exact_sum *sum, const struct exact_sum *squares,
                                 uint64_t count, struct arena *arena) {
    if (count < 2 || sum->overflowed)
        return MISSING;
    double deviation = 0;
    if (deviation_is_plain(sum, squares, count, &deviation))
        return value_of_real(deviation);
    /* n Σx² − (Σx)² is where doubles would cancel, so it is worked out exactly. */
    bool negative = false;
    struct decimal terms = magnitude_of(sum, &negative, arena);
    struct decimal spread = times(magnitude_of(squares, &negative, arena), count, 0, arena);
    decimal_add_product(&spread, terms, terms, -1, arena);
    spread = decimal_magnitude(spread, &negative, arena);
    return value_of_real(negative ? 0
                                  : decimal_square_root(decimal_divide(
                                        decimal_divide(spread, count, arena), count - 1, arena)));
}
