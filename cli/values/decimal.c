#include "cli/values/decimal.h"

#include <stdlib.h>

enum { CARRY_AFTER = 1 << 30 };

/* Makes it have limbs of its own for the powers from `low` up to but without `high`. */
static void widen(struct decimal *number, int low, int high, struct arena *arena) {
    if (number->count > 0) {
        low = low < number->lowest ? low : number->lowest;
        high = high > number->lowest + number->count ? high : number->lowest + number->count;
    }
    int64_t *limbs = arena_zeroed(arena, (size_t)(high - low) * sizeof *limbs);
    if (number->limbs)
        memcpy(limbs + (number->lowest - low), number->limbs, number->count * sizeof *limbs);
    *number = (struct decimal){limbs, (int16_t)low, (uint16_t)(high - low), number->uncarried};
}

/* Leaves every limb in [0, LIMB), but for the top one, which has the sign. */
static void carry(struct decimal *number, struct arena *arena) {
    for (int i = 0; i < number->count; i++) {
        int64_t over = number->limbs[i] / LIMB - (number->limbs[i] % LIMB < 0);
        if (i + 1 == number->count && (over == 0 || over == -1))
            break;
        if (i + 1 == number->count)
            widen(number, number->lowest, number->lowest + number->count + 1, arena);
        number->limbs[i] -= over * LIMB;
        number->limbs[i + 1] += over;
    }
    number->uncarried = 0;
}

static void make_room(struct decimal *sum, int low, int high, struct arena *arena) {
    if (!sum->limbs || low < sum->lowest || high > sum->lowest + sum->count)
        widen(sum, low, high + 1, arena);
}

static void count_addition(struct decimal *sum, struct arena *arena) {
    if (++sum->uncarried == CARRY_AFTER)
        carry(sum, arena);
}

void decimal_add(struct decimal *sum, __int128 amount, int power, struct arena *arena) {
    for (; amount != 0; power++) {
        make_room(sum, power, power + 1, arena);
        __int128 above = amount == (int64_t)amount ? (int64_t)amount / LIMB : amount / LIMB;
        sum->limbs[power - sum->lowest] += (int64_t)(amount - above * LIMB);
        amount = above;
    }
    count_addition(sum, arena);
}

void decimal_add_product(struct decimal *sum, struct decimal a, struct decimal b, int sign,
                         struct arena *arena) {
    if (a.count == 0 || b.count == 0)
        return;
    int lowest = a.lowest + b.lowest;
    make_room(sum, lowest, lowest + a.count + b.count, arena);
    for (int i = 0; i < a.count; i++) {
        int64_t *to = sum->limbs + (lowest + i - sum->lowest);
        int64_t over = 0;
        for (int j = 0; j < b.count; j++) {
            int64_t product = a.limbs[i] * b.limbs[j] + over;
            over = product / LIMB;
            *to++ += sign * (product - over * LIMB);
        }
        *to += sign * over;
        count_addition(sum, arena);
    }
}

struct decimal decimal_magnitude(struct decimal number, bool *negative, struct arena *arena) {
    if (number.count > 0)
        widen(&number, number.lowest, number.lowest, arena);
    carry(&number, arena);
    *negative = number.count > 0 && number.limbs[number.count - 1] < 0;
    if (*negative) {
        for (int i = 0; i < number.count; i++)
            number.limbs[i] = -number.limbs[i];
        carry(&number, arena);
    }
    while (number.count > 0 && number.limbs[number.count - 1] == 0)
        number.count--;
    for (; number.count > 0 && number.limbs[0] == 0; number.limbs++, number.count--)
        number.lowest++;
    return number.count > 0 ? number : (struct decimal){0};
}

struct decimal decimal_divide(struct decimal magnitude, uint64_t divisor, struct arena *arena) {
    enum { MORE_LIMBS = 10 };
    if (divisor == 1 || magnitude.count == 0)
        return magnitude;
    widen(&magnitude, magnitude.lowest - MORE_LIMBS, magnitude.lowest, arena);
    unsigned __int128 rest = 0;
    for (int i = magnitude.count; i-- > 1; rest %= divisor) {
        rest = rest * LIMB + (uint64_t)magnitude.limbs[i];
        magnitude.limbs[i] = (int64_t)(rest / divisor);
    }
    magnitude.limbs[0] = rest != 0;
    return decimal_magnitude(magnitude, &(bool){0}, arena);
}

void decimal_write_limbs(struct buffer *out, struct decimal magnitude) {
    size_t begin = out->size;
    size_t size = (size_t)magnitude.count * LIMB_DIGITS;
    char *to = buffer_reserve(out, size + 1) + size;
    for (int i = 0; i < magnitude.count; i++)
        for (int64_t digit = 0, limb = magnitude.limbs[i]; digit < LIMB_DIGITS; digit++, limb /= 10)
            *--to = (char)('0' + limb % 10);
    size_t zeros = slice_span_of((struct slice){to, size}, '0');
    memmove(to, to + zeros, size - zeros);
    out->size = begin + size - zeros;
    if (size == zeros)
        buffer_push(out, '0');
}

long double decimal_estimate(struct decimal magnitude) {
    static const long double scales[] = {1, 1e9L, 1e18L, 1e27L, 1e36L, 1e45L, 1e54L, 1e63L};
    enum { ENOUGH_LIMBS = 4 };
    int first = magnitude.count > ENOUGH_LIMBS ? magnitude.count - ENOUGH_LIMBS : 0;
    int power = magnitude.lowest + first;
    if ((size_t)abs(power) >= COUNT_OF(scales))
        return 0;
    long double top = 0;
    for (int i = magnitude.count; i-- > first;)
        top = top * LIMB + (long double)magnitude.limbs[i];
    return power < 0 ? top / scales[-power] : top * scales[power];
}

double decimal_to_real(struct decimal magnitude) {
    struct buffer text = {0};
    decimal_write_limbs(&text, magnitude);
    buffer_printf(&text, "e%d", magnitude.lowest * LIMB_DIGITS);
    double real = strtod(text.bytes, NULL);
    buffer_release(&text);
    return real;
}

/* The whole root of its first 37 or 38 digits has 19, too few to tell the nearest double every
 * time. What that leaves over gives 15 more. */
double decimal_square_root(struct decimal magnitude) {
    struct buffer text = {0};
    decimal_write_limbs(&text, magnitude);
    int exponent = magnitude.lowest * LIMB_DIGITS + (int)text.size;
    int taken = exponent % 2 == 0 ? 38 : 37;
    unsigned __int128 square = 0;
    for (size_t i = 0; i < (size_t)taken; i++)
        square = 10 * square + (unsigned)(i < text.size ? text.bytes[i] - '0' : 0);
    uint64_t root = 0;
    for (uint64_t bit = (uint64_t)1 << 63; bit > 0; bit >>= 1)
        root |= (unsigned __int128)(root | bit) * (root | bit) <= square ? bit : 0;
    text.size = 0;
    unsigned __int128 fraction = (square - (unsigned __int128)root * root) * 1000000000000000 /
                                 (2 * (unsigned __int128)root + 1);
    buffer_printf(&text, "%ju.%015jue%d", (uintmax_t)root, (uintmax_t)fraction,
                  (exponent - taken) / 2);
    double real = strtod(text.bytes, NULL);
    buffer_release(&text);
    return real;
}
