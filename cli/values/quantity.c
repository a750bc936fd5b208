/* Amounts are scaled as integers, and rounded once: 1.1ms is the double nearest to 0.0011. */
#include "cli/values/quantity.h"

#include "cli/values/cursor.h"

enum { DECIMALS = 18 };

static const int64_t billion = 1000000000;

/* In billionths; what is finer than that is dropped. */
static bool take_amount(struct slice *text, __int128 *amount) {
    enum { MOST_DIGITS = 18 };
    struct slice whole = take_while(text, ascii_is_digit);
    struct slice fraction = take_char(text, '.') ? take_while(text, ascii_is_digit) : empty_slice;
    int64_t units = 0;
    int64_t billionths = 0;
    for (size_t i = 0; i < size_min(whole.size, MOST_DIGITS); i++)
        units = 10 * units + (whole.bytes[i] - '0');
    for (size_t i = 0; i < 9 && fraction.size > 0; i++)
        billionths = 10 * billionths + (i < fraction.size ? fraction.bytes[i] - '0' : 0);
    *amount = (__int128)units * billion + billionths;
    return whole.size + fraction.size > 0 && whole.size <= MOST_DIGITS;
}

struct unit {
    const char *name;
    int64_t nanos;
};

#define SECONDS_OF(count) ((count)*INT64_C(1000000000))

static bool add_part(__int128 *total, __int128 amount, int64_t nanos) {
    return !__builtin_mul_overflow(amount, nanos, &amount) &&
           !__builtin_add_overflow(*total, amount, total);
}

/* Amounts with units, up to the end or `stop`. */
static bool take_parts(struct slice *text, const struct unit *units, char stop, __int128 *total) {
    for (__int128 amount; text->size > 0 && text->bytes[0] != stop; take_blanks(text)) {
        if (!take_amount(text, &amount))
            return false;
        take_blanks(text);
        const struct unit *unit = units;
        while (unit->name &&
               !(unit->name[0] == byte_at(*text, 0) && slice_take(text, slice_of(unit->name))))
            unit++;
        /* A month has no length, unless there is none. */
        if (!unit->name || (unit->nanos == 0 && amount > 0) ||
            !add_part(total, amount, unit->nanos))
            return false;
    }
    return true;
}

static bool read_iso(struct slice text, __int128 *total) {
    static const struct unit of_date[] = {
        {"Y", 0}, {"M", 0}, {"W", SECONDS_OF(7 * 86400)}, {"D", SECONDS_OF(86400)}, {0}};
    static const struct unit of_clock[] = {
        {"H", SECONDS_OF(3600)}, {"M", SECONDS_OF(60)}, {"S", SECONDS_OF(1)}, {0}};
    return text.size > 1 && take_parts(&text, of_date, 'T', total) &&
           (text.size == 0 ||
            (take_char(&text, 'T') && text.size > 0 && take_parts(&text, of_clock, '\0', total))) &&
           text.size == 0;
}

/* With the days of ps (2-01:02:03) or .NET (2.01:02:03) before it. */
static bool read_clock(struct slice text, __int128 *total) {
    int days = 0;
    int hours = 0;
    int minutes = 0;
    if (!take_number(&text, 1, 6, &hours))
        return false;
    if (take_one_of(&text, "-.")) {
        days = hours;
        if (!take_number(&text, 2, 2, &hours))
            return false;
    }
    __int128 seconds = 0;
    return take_char(&text, ':') && starts_in_form(text, "99:99") &&
           take_number(&text, 2, 2, &minutes) && take_char(&text, ':') &&
           take_amount(&text, &seconds) && text.size == 0 && minutes < 60 &&
           seconds < 60 * billion &&
           add_part(total,
                    seconds +
                        (__int128)((days * INT64_C(24) + hours) * 60 + minutes) * 60 * billion,
                    billion);
}

bool quantity_read_duration(struct slice text, struct number *seconds) {
    static const struct unit units[] = {{"ns", 1},
                                        {"us", 1000},
                                        {"µs", 1000},
                                        {"μs", 1000},
                                        {"ms", 1000000},
                                        {"s", SECONDS_OF(1)},
                                        {"min", SECONDS_OF(60)},
                                        {"m", SECONDS_OF(60)},
                                        {"h", SECONDS_OF(3600)},
                                        {"d", SECONDS_OF(86400)},
                                        {0}};
    if (number_read(text, seconds))
        return !slice_has(text, '%');
    text = ascii_trim(text);
    bool negative = !take_char(&text, '+') && take_char(&text, '-');
    __int128 total = 0;
    bool read = take_char(&text, 'P') ? read_iso(text, &total)
                : slice_has(text, ':')
                    ? read_clock(text, &total)
                    : text.size > 0 && take_parts(&text, units, '\0', &total) && text.size == 0;
    if (read)
        *seconds = number_of_scaled(negative ? -total : total, DECIMALS);
    return read;
}

bool quantity_read_size(struct slice text, struct number *bytes) {
    static const char prefixes[] = "kmgtpe";
    if (number_read(text, bytes))
        return !slice_has(text, '%');
    text = ascii_trim(text);
    bool negative = !take_char(&text, '+') && take_char(&text, '-');
    __int128 amount = 0;
    if (!take_amount(&text, &amount))
        return false;
    take_blanks(&text);
    char prefix = ascii_lower(byte_at(text, 0));
    long power = ascii_is_one_of(prefix, prefixes) ? 1 + strchr(prefixes, prefix) - prefixes : 0;
    text = slice_after(text, power > 0);
    bool binary = text.size == 0 || (power > 0 && take_one_of(&text, "iI"));
    if (text.size > 0 && !ascii_equal_caseless(text, SLICE("b")) &&
        !ascii_equal_caseless(text, SLICE("bytes")))
        return false;
    for (; power > 0; power--)
        if (__builtin_mul_overflow(amount, binary ? 1024 : 1000, &amount))
            return false;
    amount = amount / billion + (amount % billion >= billion / 2);
    *bytes = number_of_scaled(negative ? -amount : amount, 0);
    return true;
}

static bool take_group_mark(struct slice *text, char decimal_mark) {
    return take_char(text, decimal_mark == ',' ? '.' : ',') || take_one_of(text, " '_") ||
           slice_take(text, SLICE("\u00a0")) || slice_take(text, SLICE("\u202f")) ||
           slice_take(text, SLICE("\u2009")) || slice_take(text, SLICE("\u2019"));
}

bool quantity_write_ungrouped(struct buffer *out, struct slice text, char decimal_mark) {
    text = ascii_trim(text);
    if (ascii_is_one_of(byte_at(text, 0), "+-"))
        buffer_push(out, text.bytes[0]);
    take_one_of(&text, "+-");
    struct slice group = take_while(&text, ascii_is_digit);
    buffer_append(out, group);
    bool grouped = false;
    for (size_t longest = 3; !starts_in_form(text, " %") && take_group_mark(&text, decimal_mark);
         grouped = true) {
        if (group.size == 0 || group.size > longest || (grouped && group.size < 2))
            return false;
        group = take_while(&text, ascii_is_digit);
        buffer_append(out, group);
    }
    if (take_char(&text, decimal_mark)) {
        buffer_push(out, '.');
        buffer_append(out, take_while(&text, ascii_is_digit));
    }
    take_blanks(&text);
    buffer_append(out, text);
    return (!grouped || group.size == 3) && !ascii_is_digit(byte_at(text, 0)) &&
           !slice_has(text, '.');
}
