/* Numbers: reading decimals, comparing exactly, and printing. No state, and no locale. */
#pragma once

#include <endian.h>

#include "core/base/ascii.h"
#include "core/base/buffer.h"

enum number_kind {
    NUMBER_INTEGER,
    NUMBER_REAL,
    NUMBER_HUGE, /* an integer past 64 bits: exact in comparisons, a double in arithmetic */
};

struct number {
    enum number_kind kind;
    int decimals;    /* of a real that was written with few digits; then `integer` holds them all */
    int64_t integer; /* for NUMBER_INTEGER */
    double real;     /* for all: the nearest double */
    struct slice digits; /* borrowed, with no sign: all of a NUMBER_HUGE but leading zeros, or of a
                            long real */
};

static inline struct number number_of_integer(int64_t integer) {
    return (struct number){.kind = NUMBER_INTEGER, .integer = integer, .real = (double)integer};
}

static inline struct number number_of_real(double real) {
    return (struct number){.kind = NUMBER_REAL, .real = real};
}

/* The nearest to `scaled` over ten to the `decimals`, which are at most 22. */
struct number number_of_scaled(__int128 scaled, int decimals);

/* The nearest double to the quotient. The divisor is not zero, and below NUMBER_DIVISOR_LIMIT. */
#define NUMBER_DIVISOR_LIMIT ((unsigned __int128)1 << 72)
double number_divide(__int128 dividend, unsigned __int128 divisor);

bool number_read_any(struct slice text, struct number *number);

/* Reads all of `text` as a decimal, with optional sign, fraction, exponent, percent sign and
 * blanks. */
static inline bool number_read(struct slice text, struct number *number) {
    enum { SURELY_FITS = 18 };
    if (text.size == 0 || text.size > SURELY_FITS)
        return number_read_any(text, number);
    int64_t integer = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (!ascii_is_digit(text.bytes[i]))
            return number_read_any(text, number);
        integer = 10 * integer + (text.bytes[i] - '0');
    }
    *number = number_of_integer(integer);
    return true;
}

/* False unless the padded text is one to eight digits, which are read with no loop to mispredict.
 */
ALWAYS_INLINE bool number_read_few_digits(struct slice text, uint32_t *integer) {
    if (text.size == 0 || text.size > 8)
        return false;
    uint64_t digits = (le64toh(word_at(text.bytes)) ^ '0' * EACH_BYTE) << 8 * (8 - text.size);
    if (ascii_at_least(digits, 10))
        return false;
    digits = digits * (10 << 8 | 1) >> 8 & 0x00ff00ff00ff00ff;
    digits = digits * (100 << 16 | 1) >> 16 & 0x0000ffff0000ffff;
    *integer = (uint32_t)(digits * ((uint64_t)10000 << 32 | 1) >> 32);
    return true;
}

/* number_read for padded text. */
ALWAYS_INLINE bool number_read_padded(struct slice text, struct number *number) {
    enum { FEW = 8 };
    uint32_t low = 0;
    uint32_t high = 0;
    size_t lead = text.size > FEW ? text.size - FEW : 0;
    if (!number_read_few_digits((struct slice){text.bytes + lead, text.size - lead}, &low) ||
        (lead > 0 && !number_read_few_digits(slice_first(text, lead), &high)))
        return number_read_any(text, number);
    *number = number_of_integer((int64_t)high * 100000000 + low);
    return true;
}

int number_compare_mixed(const struct number *a, const struct number *b);

static inline int number_compare(const struct number *a, const struct number *b) {
    if (a->kind == NUMBER_INTEGER && b->kind == NUMBER_INTEGER)
        return (a->integer > b->integer) - (a->integer < b->integer);
    return number_compare_mixed(a, b);
}

/* Appends bytes that compare as the numbers do. No key is the start of another. */
void number_write_key(struct buffer *out, const struct number *number);

void number_write_integer(struct buffer *out, int64_t integer);

/* With exactly that many decimals. The digits must all fit a double. */
void number_write_fixed(struct buffer *out, double real, size_t decimals);

/* The shortest text that reads back equal. `real` must be finite. */
void number_write_real(struct buffer *out, double real);

/* Exactly, in a form that JSON allows. A real that is out of range is written as the largest. */
void number_write(struct buffer *out, const struct number *number);
