#include "cli/values/time_format.h"

#include <time.h>

#include "cli/values/cursor.h"
#include "cli/values/zone_text.h"

enum { TM_EPOCH = 1900, LONGEST = 256 };

/* The text up to the next conversion, or that with its flags. */
static struct slice take_part(struct slice *format) {
    size_t size = 1;
    if (format->bytes[0] == '%' && format->size > 1) {
        while (size + 1 < format->size && ascii_is_one_of(format->bytes[size], "_-^#0123456789EO"))
            size++;
        size++;
    }
    struct slice part = slice_first(*format, size);
    *format = slice_after(*format, size);
    return part;
}

static char conversion_of(struct slice part) {
    return (char)(part.size > 1 ? part.bytes[part.size - 1] : '\0');
}

/* strptime relates %I to %p, and %j to %Y, only within one call. So the parts that it reads are
 * gathered, without those that are read here, and it goes over all of them each time. */
struct gathered {
    char format[LONGEST + 1], text[2 * LONGEST + 1];
    size_t format_size, text_size;
    struct tm fields;
};

static bool take_with_libc(struct gathered *all, struct slice *text, struct slice format) {
    if (all->format_size + format.size + 1 > LONGEST || all->text_size >= LONGEST)
        return false;
    *(char *)mempcpy(all->format + all->format_size, format.bytes, format.size) = '\0';
    *(char *)mempcpy(all->text + all->text_size, text->bytes, size_min(text->size, LONGEST)) = '\0';
    all->fields = (struct tm){.tm_year = NO_YEAR - TM_EPOCH, .tm_mday = 1, .tm_yday = -1};
    const char *end = strptime(all->text, all->format, &all->fields);
    if (!end)
        return false;
    *text = slice_after(*text, (size_t)(end - all->text) - all->text_size);
    all->text_size = (size_t)(end - all->text);
    all->format_size += format.size;
    all->text[all->text_size++] = all->format[all->format_size++] = '\1';
    return true;
}

static bool take_epoch_seconds(struct slice *text, struct written_time *time) {
    struct slice digits = *text;
    take_char(text, '-');
    take_while(text, ascii_is_digit);
    struct number number;
    if (!number_read(slice_between(digits.bytes, text->bytes), &number) || number.real < YEAR_0 ||
        number.real >= YEAR_10000)
        return false;
    time->civil = civil_in_utc(number.integer);
    return time->is_epoch = time->has_offset = true;
}

/* The C library has no %f, and reads the others by the process's zone or not at all. */
static bool take_own_part(struct slice *text, char conversion, struct written_time *time) {
    if (conversion == 'f')
        return time_take_fraction(text, &time->civil.nanos);
    if (conversion == 's')
        return take_epoch_seconds(text, time);
    struct slice rest = *text;
    if (zone_take(&rest, time) != TIME_FITS)
        return !starts_in_form(*text, "?99") &&
               (time->has_offset = zone_take_offset(text, &time->offset));
    /* The format goes on after the zone, and not after its second name. */
    if (!zone_take_offset(text, &(int32_t){0}) && !take_one_of(text, "Zz"))
        *text = rest;
    return true;
}

static bool take_by_format(struct slice *text, struct slice format, struct gathered *all,
                           struct written_time *time, bool seen[128]) {
    struct slice pending = slice_first(format, 0);
    while (format.size > 0) {
        struct slice part = take_part(&format);
        char conversion = conversion_of(part);
        seen[conversion & 0x7f] = true;
        pending.size += ascii_is_one_of(conversion, "fszZ") ? 0 : part.size;
        if (!ascii_is_one_of(conversion, "fszZ"))
            continue;
        if ((pending.size > 0 && !take_with_libc(all, text, pending)) ||
            !take_own_part(text, conversion, time))
            return false;
        pending = slice_first(format, 0);
    }
    return take_with_libc(all, text, pending);
}

bool time_read_format(struct slice text, struct slice format, struct calendar *calendar,
                      struct instant *instant) {
    if (!ascii_is_one_of(byte_at(format, 0), "[ \t")) {
        take_blanks(&text);
        take_char(&text, '[');
    }
    struct gathered all;
    all.format_size = all.text_size = 0;
    struct written_time time = {.civil.year = NO_YEAR};
    bool seen[128] = {0};
    if (!take_by_format(&text, format, &all, &time, seen))
        return false;
    const struct tm *fields = &all.fields;
    if (!time.is_epoch)
        time.civil = (struct civil){fields->tm_year + TM_EPOCH,
                                    fields->tm_mon + 1,
                                    fields->tm_mday,
                                    fields->tm_hour,
                                    fields->tm_min,
                                    fields->tm_sec,
                                    time.civil.nanos};
    bool ends_in_number = format.size > 1 && format.bytes[format.size - 2] == '%';
    if ((ends_in_number && ascii_is_digit(byte_at(text, 0))) ||
        (seen['Y'] && time.civil.year < 100))
        return false;
    if (seen['j'] && time.civil.year == NO_YEAR) {
        time.civil.year =
            calendar->year ? calendar->year : civil_in_utc(calendar_now(calendar)).year;
        struct civil day =
            civil_in_utc(civil_seconds(&(struct civil){time.civil.year, 1, 1 + fields->tm_yday}));
        time.civil.month = day.month;
        time.civil.day = day.day;
    }
    if (ends_in_number && ascii_is_one_of(format.bytes[format.size - 1], "STfpMR") &&
        !time.is_epoch) {
        if (starts_in_form(text, ".9") || starts_in_form(text, ",9"))
            text = slice_after(text, 1 + count_while(slice_after(text, 1), ascii_is_digit));
        if ((!seen['p'] && !time_take_half_of_day(&text, &time.civil)) ||
            (!seen['z'] && !seen['Z'] && zone_take(&text, &time) == TIME_UNCLEAR))
            return false;
    }
    return calendar_resolve(calendar, &time, instant);
}

static void write_conversion(struct buffer *out, struct slice conversion, const struct tm *fields) {
    enum { LONGEST_RESULT = 256 };
    char format[16] = {0};
    memcpy(format, conversion.bytes, size_min(conversion.size, sizeof format - 1));
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    out->size += strftime(buffer_reserve(out, LONGEST_RESULT), LONGEST_RESULT, format, fields);
#pragma GCC diagnostic pop
}

void time_write_format(struct buffer *out, struct instant instant, struct slice format,
                       struct calendar *calendar) {
    struct zone_period period = calendar_period(calendar, instant.seconds);
    struct tm fields = {0};
    gmtime_r(&(time_t){instant.seconds + period.offset}, &fields);
    fields.tm_gmtoff = period.offset;
    fields.tm_zone = period.abbreviation;
    while (format.size > 0) {
        struct slice part = take_part(&format);
        if (part.size == 1)
            buffer_append(out, part);
        else if (slice_equal(part, SLICE("%f")))
            buffer_printf(out, "%06u", instant.nanos / 1000);
        else if (conversion_of(part) == 's')
            number_write_integer(out, instant.seconds);
        else if (conversion_of(part) == 'Z' && !calendar->zone && calendar->offset != 0)
            write_conversion(out, SLICE("%z"), &fields);
        else
            write_conversion(out, part, &fields);
    }
}
