#include "cli/values/instant.h"

#include <math.h>

#include "cli/values/civil.h"

bool instant_from_nanos(__int128 nanos, struct instant *instant) {
    nanos -= (__int128)YEAR_0 * NANOS_PER_SECOND;
    if (nanos < 0 || nanos >= (__int128)(YEAR_10000 - YEAR_0) * NANOS_PER_SECOND)
        return false;
    int64_t seconds = (int64_t)(nanos / NANOS_PER_SECOND);
    *instant = (struct instant){seconds + YEAR_0,
                                (uint32_t)(nanos - (__int128)seconds * NANOS_PER_SECOND)};
    return true;
}

__int128 seconds_to_nanos(const struct number *seconds) {
    const double far_out_of_range = 1e24;
    if (seconds->kind == NUMBER_INTEGER)
        return (__int128)seconds->integer * NANOS_PER_SECOND;
    double real = fabs(seconds->real) < far_out_of_range
                      ? seconds->real
                      : copysign(far_out_of_range, seconds->real);
    __int128 whole = (__int128)real;
    int unit = fabs(real) < 1e6 ? 1 : 1000;
    double units = (real - (double)whole) * NANOS_PER_SECOND / unit;
    return whole * NANOS_PER_SECOND + (__int128)(units + copysign(0.5, units)) * unit;
}

struct number nanos_to_seconds(__int128 nanos) {
    return number_of_scaled(nanos, 9);
}

bool instant_from_epoch(const struct number *number, struct instant *instant) {
    if (number->real < 1e8 || number->real >= 1e20)
        return false;
    if (number->kind == NUMBER_INTEGER && number->real < 1e11) {
        *instant = (struct instant){number->integer};
        return true;
    }
    int per_second = number->real < 1e11   ? 1
                     : number->real < 1e14 ? 1000
                     : number->real < 1e17 ? 1000000
                                           : NANOS_PER_SECOND;
    return instant_from_nanos(seconds_to_nanos(number) / per_second, instant);
}

#define TEN(first)                                                                        \
    first "0" first "1" first "2" first "3" first "4" first "5" first "6" first "7" first \
          "8" first "9"

static const char digit_pairs[] =
    TEN("0") TEN("1") TEN("2") TEN("3") TEN("4") TEN("5") TEN("6") TEN("7") TEN("8") TEN("9");

ALWAYS_INLINE char *put_digits(char *to, size_t number, size_t count, char after) {
    size_t left = count;
#pragma GCC unroll 4
    for (; left > 2; left -= 2, number /= 100)
        memcpy(to + left - 2, digit_pairs + 2 * (number % 100), 2);
    memcpy(to, digit_pairs + 2 * (number + 1) - left, left); /* all or the end of a pair */
    to[count] = after;
    return to + count + 1;
}

void instant_write(struct buffer *out, struct instant instant) {
    struct civil civil = civil_in_utc(instant.seconds);
    char *at = buffer_reserve(out, sizeof "0000-00-00T00:00:00.000000000Z");
    at = put_digits(at, (unsigned)civil.year, 4, '-');
    at = put_digits(at, (unsigned)civil.month, 2, '-');
    at = put_digits(at, (unsigned)civil.day, 2, 'T');
    at = put_digits(at, (unsigned)civil.hour, 2, ':');
    at = put_digits(at, (unsigned)civil.minute, 2, ':');
    at = put_digits(at, (unsigned)civil.second, 2, instant.nanos ? '.' : 'Z');
    if (instant.nanos) {
        at = instant.nanos % 1000000 == 0 ? put_digits(at, instant.nanos / 1000000, 3, 'Z')
             : instant.nanos % 1000 == 0  ? put_digits(at, instant.nanos / 1000, 6, 'Z')
                                          : put_digits(at, instant.nanos, 9, 'Z');
    }
    out->size = (size_t)(at - out->bytes);
}
