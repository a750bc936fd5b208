#include "cli/values/number.h"

#include <endian.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { SURELY_FIT_DIGITS = 19 }; /* in 64 bits */

/* Up to here every integer is a double. */
static const double exact_limit = 9007199254740992.0;

/* Those that a double holds exactly. */
static const double powers_of_ten[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                       1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                       1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

static struct slice take_digits(struct slice *text) {
    size_t count = 0;
    while (count < text->size && ascii_is_digit(text->bytes[count]))
        count++;
    struct slice digits = slice_first(*text, count);
    *text = slice_after(*text, count);
    return digits;
}

static bool take_sign(struct slice *text) {
    return !slice_take(text, SLICE("+")) && slice_take(text, SLICE("-"));
}

static uint64_t add_digits(uint64_t value, struct slice digits) {
    for (size_t i = 0; i < digits.size; i++)
        value = 10 * value + (uint64_t)(digits.bytes[i] - '0');
    return value;
}

static unsigned __int128 wide_power_of_ten(size_t power) {
    enum { HALF = 11 };
    return (unsigned __int128)(uint64_t)powers_of_ten[size_min(power, HALF)] *
           (uint64_t)powers_of_ten[power - size_min(power, HALF)];
}

/* The quotient has two bits more than a double, and the last also says whether anything was left.
 */
double number_divide(__int128 dividend, unsigned __int128 divisor) {
    unsigned __int128 magnitude =
        dividend < 0 ? 0 - (unsigned __int128)dividend : (unsigned __int128)dividend;
    if (magnitude == 0)
        return 0;
    int shift = magnitude >> 64 ? __builtin_clzll((uint64_t)(magnitude >> 64))
                                : 64 + __builtin_clzll((uint64_t)magnitude);
    unsigned __int128 quotient = (magnitude << shift) / divisor;
    double real = ldexp((double)(quotient | (quotient * divisor != magnitude << shift)), -shift);
    return dividend < 0 ? -real : real;
}

static double read_with_libc(struct slice decimal) {
    struct buffer copy = {0};
    buffer_append(&copy, decimal);
    double real = strtod(buffer_string(&copy), NULL);
    buffer_release(&copy);
    return real;
}

static struct number read_integer(struct slice decimal, struct slice digits, bool negative) {

    while (digits.size > 1 && digits.bytes[0] == '0')
        digits = slice_after(digits, 1);
    uint64_t magnitude = add_digits(0, slice_first(digits, SURELY_FIT_DIGITS));
    if (digits.size <= SURELY_FIT_DIGITS && magnitude <= (uint64_t)INT64_MAX + negative)
        return number_of_integer((int64_t)(negative ? 0 - magnitude : magnitude));
    return (struct number){.kind = NUMBER_HUGE, .real = read_with_libc(decimal), .digits = digits};
}

static bool read_decimal(struct slice text, struct number *number) {
    text = ascii_trim(text);
    text.size -= slice_ends(text, SLICE("%"));
    struct slice decimal = text;
    bool negative = take_sign(&text);
    struct slice without_sign = text;
    struct slice whole = take_digits(&text);
    if (text.size == 0 && whole.size > 0) {
        *number = read_integer(decimal, whole, negative);
        return true;
    }
    struct slice fraction = slice_take(&text, SLICE(".")) ? take_digits(&text) : empty_slice;
    bool has_exponent = slice_take(&text, SLICE("e")) || slice_take(&text, SLICE("E"));
    if (has_exponent) {
        take_sign(&text);
        if (take_digits(&text).size == 0)
            return false;
    }
    if (text.size > 0 || whole.size + fraction.size == 0)
        return false;
    if (has_exponent || whole.size + fraction.size > DBL_DIG) {
        bool fits = !has_exponent && whole.size + fraction.size <= SURELY_FIT_DIGITS;
        double real = fits ? number_divide(add_digits(add_digits(0, whole), fraction),
                                           wide_power_of_ten(fraction.size))
                           : 0;
        *number = number_of_real(!fits ? read_with_libc(decimal) : negative ? -real : real);
        number->digits = without_sign;
        return true;
    }
    /* Both operands are exact, so the one rounding is the right one. */
    int64_t scaled = (int64_t)add_digits(add_digits(0, whole), fraction);
    double real = (double)scaled / powers_of_ten[fraction.size];
    *number = (struct number){NUMBER_REAL, (int)fraction.size, negative ? -scaled : scaled,
                              negative ? -real : real};
    return true;
}

bool number_read_any(struct slice text, struct number *number) {
    return text.size > 0 && text.bytes[0] <= '9' && text.bytes[0] != '/' &&
           read_decimal(text, number);
}

struct number number_of_scaled(__int128 scaled, int decimals) {
    const int64_t billion = 1000000000;
    for (; decimals >= 9 && scaled % billion == 0; decimals -= 9)
        scaled /= billion;
    /* Division is far slower in 128 bits. */
    for (; decimals > 0 && scaled != (int64_t)scaled && scaled % 10 == 0; decimals--)
        scaled /= 10;
    for (; decimals > 0 && scaled == (int64_t)scaled && (int64_t)scaled % 10 == 0; decimals--)
        scaled = (int64_t)scaled / 10;
    if (decimals == 0 && scaled == (int64_t)scaled)
        return number_of_integer((int64_t)scaled);
    if (fabs((double)scaled) < exact_limit)
        return number_of_real((double)scaled / powers_of_ten[decimals]);
    return number_of_real(number_divide(scaled, wide_power_of_ten((size_t)decimals)));
}

int number_compare_mixed(const struct number *a, const struct number *b) {
    if (a->real != b->real || fabs(a->real) < exact_limit)
        return (a->real > b->real) - (a->real < b->real);
    struct buffer keys = {0};
    number_write_key(&keys, a);
    size_t first = keys.size;
    number_write_key(&keys, b);
    int order = slice_compare(slice_first(buffer_slice(&keys), first),
                              slice_after(buffer_slice(&keys), first));
    buffer_release(&keys);
    return order;
}

/* Past the exact limit, different integers share a double. Their digits, behind their count, then
 * tell them apart. The count of an infinite real is all ones, and no digits follow it. */
static void write_tie_breaker(struct buffer *out, const struct number *number) {
    size_t begin = out->size;
    uint32_t count = UINT32_MAX;
    buffer_write(out, &count, sizeof count);
    if (number->kind == NUMBER_HUGE)
        buffer_append(out, number->digits);
    else if (number->kind == NUMBER_INTEGER)
        buffer_printf(out, "%ju",
                      (uintmax_t)(number->integer < 0 ? 0 - (uint64_t)number->integer
                                                      : (uint64_t)number->integer));
    else if (isfinite(number->real))
        buffer_printf(out, "%.0f", fabs(number->real));
    if (out->size > begin + sizeof count) {
        count = htobe32((uint32_t)(out->size - begin - sizeof count));
        memcpy(out->bytes + begin, &count, sizeof count);
    }
    for (size_t i = begin; i < out->size && number->real < 0; i++)
        out->bytes[i] = (char)~out->bytes[i];
}

static const uint64_t sign_bit = (uint64_t)1 << 63;

void number_write_key(struct buffer *out, const struct number *number) {
    double real = number->real == 0 ? 0 : number->real; /* not -0 */
    uint64_t bits = 0;
    memcpy(&bits, &real, sizeof bits);
    bits = htobe64(real < 0 ? ~bits : bits | sign_bit);
    buffer_write(out, &bits, sizeof bits);
    if (fabs(real) >= exact_limit)
        write_tie_breaker(out, number);
}

/* Writes `scaled` with a point before its last `decimals` digits. */
static void write_fixed(struct buffer *out, int64_t scaled, size_t decimals) {
    uint64_t magnitude = scaled < 0 ? 0 - (uint64_t)scaled : (uint64_t)scaled;
    size_t digits = 1;
    for (uint64_t power = 10; power <= magnitude; power *= 10) /* which is under 1e19 */
        digits++;
    digits = size_max(digits, decimals + 1);
    size_t size = (scaled < 0) + digits + (decimals > 0);
    char *at = buffer_reserve(out, size);
    *at = '-'; /* a digit takes its place if there is no sign */
    at += size;
    out->size += size;
    for (size_t place = 0; place < digits; place++, magnitude /= 10) {
        if (place == decimals && decimals > 0)
            *--at = '.';
        *--at = (char)('0' + magnitude % 10);
    }
}

void number_write_integer(struct buffer *out, int64_t integer) {
    write_fixed(out, integer, 0);
}

void number_write_fixed(struct buffer *out, double real, size_t decimals) {
    write_fixed(out, llround(real * powers_of_ten[decimals]), decimals);
}

/* For a real from 1e-4 to 1e14, what "%.*g" gives for the fewest of 15 to 17 digits that read back
 * equal. Such a real is an integer over a power of two, so 128 bits can work that out exactly. */
static void write_long_real(struct buffer *out, double real) {
    int exponent = 0;
    uint64_t mantissa = (uint64_t)ldexp(frexp(fabs(real), &exponent), DBL_MANT_DIG);
    int shift = DBL_MANT_DIG - exponent;
    size_t decimals =
        (size_t)(DBL_DIG - 2 - exponent * 31 / 100) * (exponent < 40); /* too few, or just enough */
    while ((mantissa * wide_power_of_ten(decimals)) >> shift < (uint64_t)powers_of_ten[DBL_DIG - 1])
        decimals++;
    for (;; decimals++) {
        unsigned __int128 unit = wide_power_of_ten(decimals);
        unsigned __int128 exact = mantissa * unit;
        uint64_t digits =
            (uint64_t)((exact + ((unsigned __int128)1 << (shift - 1)) - 1 + (exact >> shift & 1)) >>
                       shift);
        unsigned __int128 back = (unsigned __int128)digits << shift;
        /* Below a power of two, the doubles are twice as close. */
        unsigned __int128 twice_off = back > exact
                                          ? 2 * (back - exact)
                                          : (mantissa & (mantissa - 1) ? 2 : 4) * (exact - back);
        if (twice_off < unit || (twice_off == unit && mantissa % 2 == 0)) {
            for (; decimals > 0 && digits % 10 == 0; decimals--)
                digits /= 10;
            write_fixed(out, real < 0 ? -(int64_t)digits : (int64_t)digits, decimals);
            return;
        }
    }
}

void number_write_real(struct buffer *out, double real) {
    /* Most reals in logs are short decimals, and a decimal of DBL_DIG digits is the only one that
     * short to read as its double. */
    enum { USUAL_DECIMALS = 3, MOST_DECIMALS = 12 };
    bool is_middling = fabs(real) >= 1e-4 && fabs(real) < powers_of_ten[DBL_DIG - 1];
    for (size_t decimals = 0; decimals <= (is_middling ? USUAL_DECIMALS : MOST_DECIMALS);
         decimals++) {
        double scaled = real * powers_of_ten[decimals];
        if (fabs(scaled) >= powers_of_ten[DBL_DIG])
            break;
        int64_t rounded = (int64_t)(scaled + (scaled < 0 ? -0.5 : 0.5));
        if ((double)rounded / powers_of_ten[decimals] == real) {
            write_fixed(out, rounded, decimals);
            return;
        }
    }
    if (fabs(real) >= powers_of_ten[DBL_DIG] && fabs(real) <= exact_limit &&
        real == (double)(int64_t)real) {
        number_write_integer(out, (int64_t)real);
        return;
    }
    if (is_middling) {
        write_long_real(out, real);
        return;
    }
    char text[64];
    for (int digits = fabs(real) < DBL_MIN ? 1 : DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, real);
        if (strtod(text, NULL) == real)
            break;
    }
    buffer_append(out, slice_of(text));
}

void number_write(struct buffer *out, const struct number *number) {
    if (number->kind == NUMBER_INTEGER) {
        number_write_integer(out, number->integer);
    } else if (number->kind == NUMBER_REAL) {
        number_write_real(out,
                          isinf(number->real) ? copysign(DBL_MAX, number->real) : number->real);
    } else {
        if (number->real < 0)
            buffer_push(out, '-');
        buffer_append(out, number->digits);
    }
}
