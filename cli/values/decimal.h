/* Decimals with as many digits as they need. A zeroed one is zero. The digits live in the arena
 * that the calls are given. */
#pragma once

#include "core/base/arena.h"
#include "core/base/buffer.h"

enum { LIMB_DIGITS = 9, LIMB = 1000000000 };

struct decimal {
    int64_t *limbs; /* in base LIMB, lowest first, with carries put off */
    int16_t lowest; /* the power of the base that limbs[0] stands for */
    uint16_t count;
    uint32_t uncarried; /* additions since the carries were last made */
};

/* Adds `amount` times LIMB to the `power`. */
void decimal_add(struct decimal *sum, __int128 amount, int power, struct arena *arena);

/* Adds a times b times `sign`. */
void decimal_add_product(struct decimal *sum, struct decimal a, struct decimal b, int sign,
                         struct arena *arena);

/* The calls above take any decimal as `sum`. All other arguments must be magnitudes, which this
 * makes: with no sign, carried, and with no zero limb at either end. */
struct decimal decimal_magnitude(struct decimal number, bool *negative, struct arena *arena);

/* To many more places than a double has. The last is not zero if anything was lost, so that
 * rounding the result gives what rounding the exact quotient would. */
struct decimal decimal_divide(struct decimal magnitude, uint64_t divisor, struct arena *arena);

/* The digits with no point, and so a whole number only if `lowest` is not negative. */
void decimal_write_limbs(struct buffer *out, struct decimal magnitude);

/* Quick, and off by at most six roundings. Zero for what is very large or very small. */
long double decimal_estimate(struct decimal magnitude);

double decimal_to_real(struct decimal magnitude);
double decimal_square_root(struct decimal magnitude);
