#include "cli/values/time_text.h"

#include "cli/values/cursor.h"
#include "cli/values/zone_text.h"
#include "core/base/glance.h"
#include "core/base/scan.h"

/* No two of these names have the same row, or the compiler would say so. */
#define NAME_ROW(first, second, third) ((3 * (first) + (second) + 4 * (third)) & 31)

static const struct name {
    char text[sizeof "wednesday"];
    uint8_t month; /* zero for a day */
} names[32] = {
    [NAME_ROW('j', 'a', 'n')] = {"january", 1},   [NAME_ROW('f', 'e', 'b')] = {"february", 2},
    [NAME_ROW('m', 'a', 'r')] = {"march", 3},     [NAME_ROW('a', 'p', 'r')] = {"april", 4},
    [NAME_ROW('m', 'a', 'y')] = {"may", 5},       [NAME_ROW('j', 'u', 'n')] = {"june", 6},
    [NAME_ROW('j', 'u', 'l')] = {"july", 7},      [NAME_ROW('a', 'u', 'g')] = {"august", 8},
    [NAME_ROW('s', 'e', 'p')] = {"september", 9}, [NAME_ROW('o', 'c', 't')] = {"october", 10},
    [NAME_ROW('n', 'o', 'v')] = {"november", 11}, [NAME_ROW('d', 'e', 'c')] = {"december", 12},
    [NAME_ROW('m', 'o', 'n')] = {"monday"},       [NAME_ROW('t', 'u', 'e')] = {"tuesday"},
    [NAME_ROW('w', 'e', 'd')] = {"wednesday"},    [NAME_ROW('t', 'h', 'u')] = {"thursday"},
    [NAME_ROW('f', 'r', 'i')] = {"friday"},       [NAME_ROW('s', 'a', 't')] = {"saturday"},
    [NAME_ROW('s', 'u', 'n')] = {"sunday"},
};

/* The month or day whose first three letters the text starts with, in either case; or NULL. */
ALWAYS_INLINE const struct name *name_started(struct slice text) {
    const char *at = text.bytes;
    if (text.size < 3)
        return NULL;
    const struct name *name = &names[NAME_ROW(at[0], at[1], at[2])];
    uint64_t differ = (word_at(at) | 0x20 * EACH_BYTE) ^ word_at(name->text);
    return differ & htole64(0xffffff) ? NULL : name;
}

/* Takes the name that it starts as, whole or by its first three letters. */
static bool take_name(struct slice *text, const struct name *name) {
    struct slice word = slice_first(*text, 3 + count_while(slice_after(*text, 3), ascii_is_letter));
    bool fits = word.size == 3 || ascii_equal_caseless(word, slice_of(name->text)) ||
                ascii_equal_caseless(word, SLICE("sept"));
    if (fits)
        *text = slice_after(*text, word.size);
    return fits;
}

ALWAYS_INLINE bool take_month(struct slice *text, int *month) {
    const struct name *name = name_started(*text);
    if (!name || !name->month || !take_name(text, name))
        return false;
    *month = name->month;
    return true;
}

ALWAYS_INLINE bool take_weekday(struct slice *text) {
    const struct name *name = name_started(*text);
    if (!name || name->month || !take_name(text, name))
        return false;
    take_char(text, ',');
    take_blanks(text);
    return true;
}

ALWAYS_INLINE int two_digits(const char *at) {
    return 10 * (at[0] - '0') + at[1] - '0';
}

bool time_take_fraction(struct slice *text, uint32_t *nanos) {
    static const uint32_t scales[] = {0,     100000000, 10000000, 1000000, 100000,
                                      10000, 1000,      100,      10,      1};
    size_t size = text->size;
    int number = 0;
    if (!take_number(text, 1, 9, &number))
        return false;
    *nanos = (uint32_t)number * scales[size - text->size];
    take_while(text, ascii_is_digit);
    return true;
}

bool time_take_half_of_day(struct slice *text, struct civil *civil) {
    struct slice rest = *text;
    (void)(take_blanks(&rest) || slice_take(&rest, SLICE("\u202f")) ||
           slice_take(&rest, SLICE("\u00a0")));
    char half = ascii_lower(byte_at(rest, 0));
    if (half != 'a' && half != 'p')
        return true;
    rest = slice_after(rest, 1);
    bool dotted = take_char(&rest, '.');
    if (!take_one_of(&rest, "mM") || (dotted && !take_char(&rest, '.')) ||
        !(ends_token(rest) || starts_in_form(rest, "Z") || starts_in_form(rest, "-99:99") ||
          starts_in_form(rest, "-9999")))
        return true;
    *text = rest;
    if (civil->hour > 12)
        return half == 'p';
    civil->hour = civil->hour % 12 + (half == 'p' ? 12 : 0);
    return true;
}

/* .123 or ,123, or after a colon a count of milliseconds. */
static bool take_decimals(struct slice *text, struct civil *civil) {
    char mark = byte_at(*text, 0);
    if (!ascii_is_digit(byte_at(*text, 1)) || !take_one_of(text, ".,:"))
        return true;
    size_t size = text->size;
    time_take_fraction(text, &civil->nanos);
    size_t count = size - text->size;
    if (mark == ':' && count < 3)
        civil->nanos /= count == 1 ? 100 : 10;
    for (uint32_t unit = 1000; count == 3 && unit > 0 && starts_in_form(*text, ".999");
         unit /= 1000) {
        int more = 0;
        take_char(text, '.');
        take_number(text, 3, 3, &more);
        civil->nanos += (uint32_t)more * unit;
    }
    return mark != ':' || count <= 3 || count == 6 || count == 9;
}

/* What may follow the seconds, or the minutes if there are none. */
static enum time_fit finish_clock(struct slice *text, struct written_time *time, bool has_seconds) {
    time->has_clock = true;
    if ((has_seconds && !take_decimals(text, &time->civil)) ||
        !time_take_half_of_day(text, &time->civil))
        return TIME_UNCLEAR;
    enum time_fit zone = zone_take(text, time);
    bool goes_on = ascii_is_letter(byte_at(*text, 0)) || ascii_is_digit(byte_at(*text, 0)) ||
                   (zone == TIME_ABSENT && ascii_is_one_of(byte_at(*text, 0), ":.") &&
                    ascii_is_digit(byte_at(*text, 1)));
    return zone == TIME_UNCLEAR || goes_on ? TIME_UNCLEAR : TIME_FITS;
}

/* 13:55, 1:5:6, 13.55.36, 13-55-36, 13h55 or 1 PM. */
enum time_fit time_take_clock(struct slice *text, struct written_time *time) {
    struct civil *civil = &time->civil;
    if (starts_in_form(*text, "99:99:99")) {
        civil->hour = two_digits(text->bytes);
        civil->minute = two_digits(text->bytes + 3);
        civil->second = two_digits(text->bytes + 6);
        *text = slice_after(*text, strlen("13:55:36"));
        return finish_clock(text, time, true);
    }
    if (!take_number(text, 1, 2, &civil->hour))
        return TIME_ABSENT;
    char mark = byte_at(*text, 0);
    if (!ascii_is_digit(byte_at(*text, 1)) || !take_one_of(text, ":.-_h"))
        return finish_clock(text, time, false);
    size_t digits = count_while(*text, ascii_is_digit);
    take_number(text, 1, 2, &civil->minute);
    bool has_seconds = ascii_is_digit(byte_at(*text, 1)) &&
                       take_char(text, (char)(mark == 'h' ? 'm' : mark)) &&
                       take_number(text, 1, 2, &civil->second);
    if (mark == 'h')
        take_one_of(text, "ms");
    enum time_fit fit = finish_clock(text, time, has_seconds);
    return has_seconds || (digits == 2 && (mark == ':' || mark == 'h')) ? fit : TIME_UNCLEAR;
}

/* 135536, 1355 or 13. */
static enum time_fit take_basic_clock(struct slice *text, struct written_time *time) {
    struct civil *civil = &time->civil;
    if (!take_number(text, 2, 2, &civil->hour))
        return TIME_UNCLEAR;
    bool has_seconds =
        take_number(text, 2, 2, &civil->minute) && take_number(text, 2, 2, &civil->second);
    if (has_seconds && count_while(*text, ascii_is_digit) % 3 == 0)
        time_take_fraction(text, &civil->nanos);
    return finish_clock(text, time, has_seconds);
}

static bool could_be_clock(struct slice digits, size_t step) {
    int hour = 0;
    int minute = 0;
    take_number(&digits, 1, 2, &hour);
    digits = slice_after(digits, step);
    take_number(&digits, 2, 2, &minute);
    return hour < 24 && minute < 60;
}

static bool is_not_digit(char c) {
    return !ascii_is_digit(c) && c != '\n';
}

static bool is_gap(char c) {
    return ascii_is_one_of(c, " \t,:;_|-/@.[]()\"'");
}

static bool starts_half_of_day(struct slice text) {
    size_t size = text.size;
    time_take_half_of_day(&text, &(struct civil){0});
    return text.size < size;
}

/* `digits` follow a date after `gap`, and do not have the colon of a clock. */
static enum time_fit take_odd_clock(struct slice *digits, struct slice gap, bool basic_date,
                                    struct written_time *time) {
    size_t count = count_while(*digits, ascii_is_digit);
    struct slice rest = slice_after(*digits, count);
    bool attached = gap.size == 1 && ascii_is_one_of(gap.bytes[0], "Tt_-.:");
    bool in_three = count <= 2 && starts_in_form(rest, "?99?99") &&
                    rest.bytes[0] == rest.bytes[3] && ascii_is_one_of(rest.bytes[0], ".-_");
    if (in_three && !attached && starts_in_form(rest, ".99.99.9") &&
        count_while(slice_after(rest, 7), ascii_is_digit) <= 3)
        return count_while(slice_after(rest, 7), ascii_is_digit) == 3 && could_be_clock(*digits, 1)
                   ? TIME_UNCLEAR
                   : TIME_ABSENT;
    if (in_three || (count <= 2 && (starts_in_form(rest, "h99") || starts_half_of_day(rest))))
        return time_take_clock(digits, time);
    if (gap.size == 1 && ascii_lower(gap.bytes[0]) == 't')
        return take_basic_clock(digits, time);
    bool is_basic = (count == 4 || count == 6 || count == 9) && could_be_clock(*digits, 0);
    if (is_basic && (attached || (basic_date && count == 6) || starts_in_form(rest, "Z")))
        return take_basic_clock(digits, time);
    bool in_two = count <= 2 && starts_in_form(rest, "?99") &&
                  ascii_is_one_of(rest.bytes[0], ".-") && ends_token(slice_after(rest, 3)) &&
                  could_be_clock(*digits, 1);
    bool is_next_cell = gap.size > 0 && ascii_is_one_of(gap.bytes[0], ",;\t");
    return attached || (((is_basic && count == 6) || in_two) && !is_next_cell) ? TIME_UNCLEAR
                                                                               : TIME_ABSENT;
}

/* 13-55-36 or 13.55.36, which is not the start of an address. */
static bool is_clock_in_three(struct slice text) {
    bool is_address = starts_in_form(text, "99.99.99.9") && !starts_in_form(text, "99.99.99.9999");
    return (starts_in_form(text, "99-99-99") || starts_in_form(text, "99.99.99")) && !is_address &&
           could_be_clock(text, 1);
}

/* What follows a date must be a clock if it looks like one, and may be anything else. */
static enum time_fit finish_date(struct slice *text, bool basic_date, struct written_time *time) {
    enum { WIDEST_GAP = 12 };
    if (starts_in_form(*text, "?99:99") && take_one_of(text, " T-:"))
        return time_take_clock(text, time);
    struct slice rest = *text;
    struct slice gap = slice_first(rest, count_while(slice_first(rest, WIDEST_GAP), is_not_digit));
    rest = slice_after(rest, gap.size);
    size_t count = count_while(rest, ascii_is_digit);
    bool has_colon = count >= 1 && count <= 2 && starts_in_form(slice_after(rest, count), ":9");
    struct slice word = gap;
    take_while(&word, is_gap);
    (void)(take_one_of(&word, "T") || (gap.size == 1 && take_char(&word, 't')) ||
           slice_take(&word, SLICE("at ")) || take_weekday(&word));
    take_while(&word, is_gap);
    enum time_fit fit = TIME_ABSENT;
    if (count > 0 && (gap.size == 0 || (word.size > 0 && (has_colon || is_clock_in_three(rest)))))
        fit = TIME_UNCLEAR;
    else if (count > 0 && word.size == 0)
        fit =
            has_colon ? time_take_clock(&rest, time) : take_odd_clock(&rest, gap, basic_date, time);
    if (fit == TIME_ABSENT)
        return starts_in_form(*text, "+99:99") ? TIME_UNCLEAR : TIME_FITS;
    *text = rest;
    return fit;
}

static enum time_fit needing_clock(enum time_fit fit, const struct written_time *time) {
    return time->has_clock ? fit : TIME_ABSENT;
}

static int year_of_two_digits(int year) {
    return year + (year < 69 ? 2000 : 1900); /* as POSIX has it */
}

/* 03/04/2026, 17/06/09, 081109 or 10.30, with -1 for a part that is not there. */
static enum time_fit order_parts(const int parts[3], enum date_order order, enum time_fit fit,
                                 struct civil *civil) {
    bool has_year = parts[2] >= 0;
    bool year_leads = order == ORDER_YMD && has_year;
    int year = parts[year_leads ? 0 : 2];
    civil->year = !has_year ? NO_YEAR : year < 100 ? year_of_two_digits(year) : year;
    civil->month = parts[year_leads || order == ORDER_DMY];
    civil->day = parts[year_leads ? 2 : order != ORDER_DMY];
    return fit == TIME_FITS && (order == ORDER_UNKNOWN || (year_leads && parts[2] > 99))
               ? TIME_NEEDS_ORDER
               : fit;
}

/* A number of one or two digits leads. */
static enum time_fit take_short_first(struct slice *text, enum date_order order,
                                      struct written_time *time) {
    struct civil *civil = &time->civil;
    int parts[] = {0, 0, -1};
    bool is_logcat = starts_in_form(*text, "99-99 99:99:99.999");
    take_number(text, 1, 2, &parts[0]);
    char mark = byte_at(*text, 0);
    if (!take_one_of(text, "/ -."))
        return TIME_ABSENT;
    if (take_month(text, &civil->month)) {
        civil->day = parts[0];
        take_char(text, ',');
        bool has_year = take_one_of(text, "/ -.") && take_number(text, 4, 4, &civil->year);
        civil->year = has_year ? civil->year : NO_YEAR;
        return has_year                            ? finish_date(text, false, time)
               : starts_in_form(*text, "99:99:99") ? time_take_clock(text, time)
                                                   : TIME_ABSENT;
    }
    if (mark == ' ' || !take_number(text, 1, 2, &parts[1]) || parts[0] > 99 || parts[1] < 1 ||
        parts[1] > 31)
        return TIME_ABSENT;
    size_t digits = take_char(text, mark) ? count_while(*text, ascii_is_digit) : 0;
    if (digits == 2 || digits == 4)
        take_number(text, digits, digits, &parts[2]);
    else if (digits > 0 || !starts_in_form(*text, " 99:99:99"))
        return TIME_ABSENT;
    enum time_fit fit = finish_date(text, false, time);
    /* Three short numbers with dots are more often a version. */
    if (digits == 2 && mark == '.')
        fit = needing_clock(fit, time);
    return order_parts(parts,
                       is_logcat                    ? ORDER_MDY
                       : mark == '.' && digits == 4 ? ORDER_DMY
                                                    : order,
                       fit, civil);
}

/* 2026-10-10, 2026/10/10 or 2026-Oct-10. */
static enum time_fit take_year_first(struct slice *text, struct written_time *time) {
    struct civil *civil = &time->civil;
    take_number(text, 4, 4, &civil->year);
    char mark = byte_at(*text, 0);
    bool has_date = take_one_of(text, "-/. ") &&
                    ((mark != ' ' && take_number(text, 1, 2, &civil->month)) ||
                     take_month(text, &civil->month)) &&
                    (mark == ' ' ? take_blanks(text) : take_char(text, mark)) &&
                    take_number(text, 1, 2, &civil->day);
    return has_date ? finish_date(text, false, time) : TIME_ABSENT;
}

/* Perhaps after the name of a zone that is not known. */
static bool starts_with_year(struct slice text) {
    take_blanks(&text);
    take_while(&text, ascii_is_letter);
    take_blanks(&text);
    return (starts_in_form(text, "19") || starts_in_form(text, "20")) &&
           count_while(text, ascii_is_digit) == 4;
}

/* What a syslog line has before its message: "pm sshd[1]: ", whatever else the host's name means.
 */
static bool starts_with_host_and_tag(struct slice text) {
    take_blanks(&text);
    struct slice host = take_while(&text, ascii_is_letter);
    if (host.size == 0 || !take_char(&text, ' '))
        return false;
    struct slice tag = take_until(&text, ' ');
    return slice_ends(tag, SLICE("]:")) ||
           (slice_ends(tag, SLICE(":")) && ascii_is_lower(tag.bytes[0]));
}

/* Oct 10 13:55:36, with the year of ctime after it; or Oct 10, 2026 13:55:36. In syslog's form a
 * host comes next, and "1234" is no year there unless the text ends or a weekday led. */
static enum time_fit take_month_first(struct slice *text, bool had_weekday,
                                      struct written_time *time) {
    struct civil *civil = &time->civil;
    if (!take_month(text, &civil->month) || !(take_blanks(text) || take_one_of(text, "-/")) ||
        !take_number(text, 1, 2, &civil->day))
        return TIME_ABSENT;
    take_char(text, ',');
    if (!take_blanks(text) && !take_one_of(text, "-/"))
        return TIME_ABSENT;
    if (take_number(text, 4, 4, &civil->year))
        return finish_date(text, false, time);
    civil->year = NO_YEAR;
    if (!starts_in_form(*text, "99:9") && !starts_in_form(*text, "9:9"))
        return TIME_ABSENT;
    struct slice clock = slice_first(*text, strlen("13:55:36"));
    if (!had_weekday && starts_in_form(*text, "99:99:99 ") &&
        ascii_is_one_of(ascii_lower(byte_at(*text, clock.size + 3)), " tck") &&
        starts_with_host_and_tag(slice_after(*text, clock.size))) {
        *text = slice_after(*text, clock.size);
        return time_take_clock(&clock, time);
    }
    enum time_fit fit = time_take_clock(text, time);
    struct slice rest = *text;
    int year = 0;
    if (fit != TIME_FITS || !take_blanks(&rest) || !take_number(&rest, 4, 4, &year) ||
        !ends_token(rest) || !(had_weekday || rest.size == 0 || (year >= 1970 && year < 2100)))
        return had_weekday && starts_with_year(*text) ? TIME_UNCLEAR : fit;
    civil->year = year;
    *text = rest;
    bool has_zone = time->has_offset || time->abbreviation.size > 0 || time->zone_name.size > 0;
    return !has_zone && zone_take(text, time) == TIME_UNCLEAR ? TIME_UNCLEAR : TIME_FITS;
}

static bool is_number_byte(char c) {
    return ascii_is_digit(c) || ascii_is_one_of(c, ".eE+");
}

/* From the digits, since a double cannot hold nine decimals of such a number. */
static enum time_fit take_epoch(struct slice *text, struct written_time *time) {
    struct slice token = take_while(text, is_number_byte);
    struct slice decimals = token;
    struct slice whole = take_while(&decimals, ascii_is_digit);
    struct number number;
    struct instant instant;
    uint32_t nanos = 0;
    bool in_parts = whole.size <= 17 && take_char(&decimals, '.') &&
                    time_take_fraction(&decimals, &nanos) && decimals.size == 0;
    char next = byte_at(*text, 0);
    if ((text->size > 0 && !ascii_is_space(next) && !ascii_is_one_of(next, "]|")) ||
        !number_read(in_parts ? whole : token, &number) || !instant_from_epoch(&number, &instant))
        return TIME_ABSENT;
    *time = (struct written_time){civil_in_utc(instant.seconds), true, true, true};
    time->civil.nanos = instant.nanos + (!in_parts ? 0
                                                   : nanos / (whole.size <= 11   ? 1
                                                              : whole.size <= 14 ? 1000
                                                                                 : 1000000));
    return TIME_FITS;
}

/* 20261010T135536, 20261010-13:55:36, 20261010135536, 081109 203615, or else the time since 1970.
 */
static enum time_fit take_long_first(struct slice *text, size_t digits, enum date_order order,
                                     struct written_time *time) {
    struct civil *civil = &time->civil;
    struct slice rest = *text;
    int parts[3] = {0};
    for (size_t i = 0; i < 3; i++)
        take_number(&rest, 2, i == 0 && digits > 6 ? 4 : 2, &parts[i]);
    *civil = (struct civil){parts[0], parts[1], parts[2]};
    if (digits == 6 && parts[1] >= 1 && parts[1] <= 31 &&
        (starts_in_form(rest, " 999999") || starts_in_form(rest, " ?9:99:99"))) {
        *text = rest;
        return order_parts(parts, order, needing_clock(finish_date(text, true, time), time), civil);
    }
    bool is_date =
        civil_is_valid(civil) && (digits == 8 || (civil->year >= 1970 && civil->year < 2100));
    if (is_date && (digits == 8 || digits == 14 || digits == 17)) {
        enum time_fit fit =
            digits == 8 ? finish_date(&rest, true, time) : take_basic_clock(&rest, time);
        *text = rest;
        return needing_clock(fit, time);
    }
    /* As milliseconds that would be in 1976. */
    if (is_date && digits == 12 && could_be_clock(rest, 0))
        return TIME_UNCLEAR;
    return take_epoch(text, time);
}

ALWAYS_INLINE struct civil usual_date(const char *at) {
    return (struct civil){100 * two_digits(at) + two_digits(at + 2), two_digits(at + 5),
                          two_digits(at + 8)};
}

/* The spelling that most logs have, with no search for its parts. */
static enum time_fit take_usual(struct slice *text, struct written_time *time) {
    time->civil = usual_date(text->bytes);
    *text = slice_after(*text, strlen("2026-10-10T"));
    return time_take_clock(text, time);
}

ALWAYS_INLINE bool is_valid_with_clock(struct civil date, const char *clock) {
    date.hour = two_digits(clock);
    date.minute = two_digits(clock + 3);
    date.second = two_digits(clock + 6);
    return civil_is_valid(&date);
}

static size_t size_of_iso_stamp(struct slice text) {
    const char *at = text.bytes;
    size_t size = strlen("2026-10-10T13:55:36");
    size += starts_in_form(slice_after(text, size), ".999999") ? strlen(".999999") : 0;
    struct slice offset = slice_after(text, size);
    bool has_colon = starts_in_form(offset, "?99:99 ");
    if (!(has_colon || starts_in_form(offset, "?9999 ")) || !ascii_is_one_of(offset.bytes[0], "+-"))
        return 0;
    int minutes = two_digits(offset.bytes + 3 + has_colon);
    bool is_one = two_digits(offset.bytes + 1) <= 12 &&
                  (minutes == 0 || (has_colon && minutes == 30)) &&
                  is_valid_with_clock(usual_date(at), at + strlen("2026-10-10T"));
    return is_one ? size + strlen("+0100") + has_colon : 0;
}

size_t time_size_in_syslog(struct slice text) {
    if (starts_in_form(text, "9999-99-99T99:99:99"))
        return size_of_iso_stamp(text);
    const char *at = text.bytes;
    const struct name *name = starts_in_form(text, "??? ?9 99:99:99 ") ? name_started(text) : NULL;
    if (!name || !ascii_is_one_of(at[4], " 0123"))
        return 0;
    struct civil date = {NO_YEAR, name->month, at[4] == ' ' ? at[5] - '0' : two_digits(at + 4)};
    return is_valid_with_clock(date, at + strlen("Oct 10 ")) ? strlen("Oct 10 13:55:36") : 0;
}

static bool has_exponent(struct slice text) {
    struct slice token = take_while(&text, is_number_byte);
    return slice_has(token, 'e') || slice_has(token, 'E');
}

__attribute__((noinline)) static enum time_fit take_any(struct slice *text, enum date_order order,
                                                        struct written_time *time) {
    if (starts_in_form(*text, "9999-99-99?99:99:99") && ascii_is_one_of(text->bytes[10], "T "))
        return take_usual(text, time);
    bool had_weekday = ascii_is_letter(byte_at(*text, 0)) && take_weekday(text);
    size_t digits = count_while(*text, ascii_is_digit);
    if (digits == 0)
        return take_month_first(text, had_weekday, time);
    if (digits <= 2 && ascii_is_one_of(byte_at(*text, digits), ".eE+") && has_exponent(*text))
        return take_epoch(text, time);
    return digits <= 2   ? take_short_first(text, order, time)
           : digits == 4 ? take_year_first(text, time)
           : digits >= 6 ? take_long_first(text, digits, order, time)
                         : TIME_ABSENT;
}

/* Any time has a clock with a colon, four digits in a row, a date such as 1/2/26, or an exponent.
 * `mask >> n` tells of the byte that is n further on. */
bool time_may_be_within(struct slice text) {
    enum { WIDTH = 64, LONGEST_SIGN = 6 };
    for (;; text = slice_after(text, WIDTH - LONGEST_SIGN + 1)) {
        struct number_masks is;
        scan.number_masks(text, &is);
        uint64_t pairs = is.digits & is.digits >> 1;
        uint64_t of_number = is.digits | is.marks;
        if ((is.digits & is.colons >> 1 & is.digits >> 2) | (pairs & pairs >> 2) |
            ((is.marks | is.marks >> 1) & is.digits >> 2 & is.marks >> 3 & pairs >> 4) |
            (of_number & is.exponents >> 1 & of_number >> 2))
            return true;
        if (text.size <= WIDTH)
            return false;
    }
}

/* Any clock has six digits in a row, or a digit before one of these: a mark and a digit, a letter,
 * or what may lead to AM or PM, which is a mark and A or P, two blanks, or a byte past ASCII. */
bool time_of_day_may_be_within(struct slice text) {
    for (size_t at = 0; at < text.size; at += GLANCE) {
        glance_test is_digit = glance_between(glance_at(text.bytes + at), '0', '9');
        if (!glance_bits(is_digit))
            continue;
        glance next = glance_at(text.bytes + at + 1);
        glance third = glance_at(text.bytes + at + 2);
        glance_test goes_on = glance_between(next, '0', '9');
        glance_test third_is_digit = glance_between(third, '0', '9');
        glance_test is_clock =
            (goes_on & third_is_digit & glance_between(glance_at(text.bytes + at + 5), '0', '9')) |
            (~goes_on & (third_is_digit | glance_among(third | 0x20, "ap"))) |
            glance_between(next | 0x20, 'a', 'z') | (glance_test)(next >= 0x80) |
            (glance_test)((next <= ' ') & (third <= ' '));
        if (glance_until(is_digit & is_clock) < size_min(GLANCE, text.size - at - 1))
            return true;
    }
    return false;
}

bool time_may_go_on(struct slice rest) {
    return starts_half_of_day(rest) || zone_may_start(rest);
}

bool time_may_start(struct slice text) {
    return ascii_is_digit(byte_at(text, 0)) || name_started(text);
}

enum time_fit time_take(struct slice *text, enum date_order order, struct written_time *time) {
    *time = (struct written_time){0};
    if (!time_may_start(*text))
        return TIME_ABSENT;
    struct slice rest = *text;
    enum time_fit fit = take_any(&rest, order, time);
    if (fit != TIME_ABSENT)
        *text = rest;
    return fit == TIME_FITS && !civil_is_valid(&time->civil) ? TIME_UNCLEAR : fit;
}

static bool has_usual_clock(struct slice text) {
    struct number_masks is;
    scan.number_masks(text, &is);
    uint64_t pairs = is.digits & is.digits >> 1;
    return pairs & is.colons >> 2 & pairs >> 3 & is.colons >> 5 & pairs >> 6;
}

bool time_may_start_word(struct slice text) {
    enum { WIDTH = 64, MOST_TRIES = 8 };
    if (has_usual_clock(text))
        return true;
    uint64_t is_in_word = 0;
    for (size_t tries = 0; text.size > 0; text = slice_after(text, WIDTH)) {
        struct word_masks is;
        scan.word_masks(text, &is);
        uint64_t starts = is.names & ~(is.names << 1 | is_in_word);
        for (; starts; starts &= starts - 1) {
            struct slice word = slice_after(text, (size_t)__builtin_ctzll(starts));
            if ((ascii_is_digit(word.bytes[0]) || name_started(word)) &&
                (++tries > MOST_TRIES || starts_in_form(word, "99:99:99") ||
                 time_take(&word, ORDER_UNKNOWN, &(struct written_time){0}) != TIME_ABSENT))
                return true;
        }
        is_in_word = is.names >> (WIDTH - 1);
    }
    return false;
}
