#include "cli/values/calendar.h"

#include "cli/values/cursor.h"
#include "cli/values/zone_text.h"

#include <time.h>

static bool set_zone(struct calendar *calendar, struct slice name,
                     const struct zone *(*find)(struct slice)) {
    calendar->zone = NULL;
    calendar->offset = 0;
    calendar->cached = (struct zone_period){0};
    if (ascii_equal_caseless(name, SLICE("UTC")) || ascii_equal_caseless(name, SLICE("Z")) ||
        slice_equal(name, SLICE("Etc/UTC")))
        return true;
    if (zone_take_offset(&name, &calendar->offset))
        return name.size == 0;
    calendar->zone = find(name);
    return calendar->zone != NULL;
}

bool calendar_set_zone(struct calendar *calendar, const char *name) {
    calendar->zone_given = true;
    calendar->zone_name = name;
    return set_zone(calendar, slice_of(name), zone_find);
}

bool calendar_assume_zone(struct calendar *calendar, const char *name) {
    bool is_known = set_zone(calendar, slice_of(name), zone_find_as_tz);
    calendar->zone_name = is_known ? name : "UTC";
    calendar->offset = is_known ? calendar->offset : 0;
    return is_known;
}

bool calendar_copy_zone(struct calendar *calendar, const struct calendar *other) {
    bool is_change = !calendar_same_zone(calendar, other);
    calendar->zone_name = other->zone_name;
    calendar->zone_given = other->zone_given;
    calendar->zone = other->zone;
    calendar->offset = other->offset;
    if (is_change)
        calendar->cached = other->cached;
    return is_change;
}

int64_t calendar_now(const struct calendar *calendar) {
    return calendar->now ? calendar->now : time(NULL);
}

struct zone_period calendar_period(struct calendar *calendar, int64_t seconds) {
    if (!calendar->zone)
        return (struct zone_period){INT64_MIN, INT64_MAX, calendar->offset, "UTC"};
    if (seconds < calendar->cached.from || seconds >= calendar->cached.until)
        calendar->cached = zone_at(calendar->zone, seconds);
    return calendar->cached;
}

struct civil calendar_civil(struct calendar *calendar, int64_t seconds) {
    return civil_in_utc(seconds + calendar_period(calendar, seconds).offset);
}

/* A wall time that comes twice is the earlier one unless a witness knows better, and a skipped one
 * goes by the old offset. */
static int64_t seconds_of_wall(struct calendar *calendar, int64_t wall) {
    enum { LONGEST_REPEAT = 3 * 3600 };
    calendar->lacked_zone = true;
    if (!calendar->zone)
        return wall - calendar->offset;
    struct zone_period before = calendar_period(calendar, wall - SECONDS_PER_DAY);
    if (wall - before.offset < before.until - LONGEST_REPEAT)
        return wall - before.offset;
    struct zone_period after = zone_at(calendar->zone, before.until);
    bool is_after = wall - after.offset >= after.from;
    if (is_after && wall - before.offset < before.until) {
        calendar->comes_twice = true;
        calendar->change = after.from;
        is_after = calendar->witness && calendar->witness->is_repeated(
                                            calendar->context, after.from, wall - after.offset);
    }
    return wall - (is_after ? after.offset : before.offset);
}

/* The calendar's own zone says what its abbreviations mean, at least those of that year. */
static bool find_own_offset(struct calendar *calendar, struct slice abbreviation, int64_t wall,
                            int32_t *offset) {
    static const int days_away[] = {0, -1, 1, -120, 120, -240, 240};
    if (!calendar->zone) {
        *offset = calendar->offset;
        return calendar->zone_given && zone_abbreviation_allows(abbreviation, *offset);
    }
    for (size_t i = 0; i < COUNT_OF(days_away); i++) {
        struct zone_period period =
            calendar_period(calendar, wall + (int64_t)days_away[i] * SECONDS_PER_DAY);
        *offset = period.offset;
        if (slice_equal(abbreviation, slice_of(period.abbreviation)))
            return true;
    }
    return false;
}

static bool resolve_in_year(struct calendar *calendar, const struct written_time *time, int year,
                            struct instant *instant) {
    struct civil civil = time->civil;
    civil.year = year;
    int64_t wall = civil_seconds(&civil);
    int32_t offset = 0;
    struct calendar named = {0};
    if (time->abbreviation.size > 0 && find_own_offset(calendar, time->abbreviation, wall, &offset))
        wall -= offset;
    else if (time->has_offset)
        wall -= time->offset;
    else if (time->abbreviation.size > 0 ||
             (time->zone_name.size > 0 && !set_zone(&named, time->zone_name, zone_find)))
        return false;
    else
        wall = seconds_of_wall(time->zone_name.size > 0 ? &named : calendar, wall);
    *instant = (struct instant){wall, civil.nanos};
    return wall >= YEAR_0 && wall < YEAR_10000 && year >= 0 && civil_is_valid(&civil);
}

bool calendar_resolve(struct calendar *calendar, const struct written_time *time,
                      struct instant *instant) {
    enum { LONGEST_WITHOUT_LEAP_DAY = 8, DAYS_BEFORE_NEW_YEAR = 2 };
    calendar->lacked_zone = calendar->comes_twice = false;
    calendar->lacked_year = time->civil.year == NO_YEAR;
    if (!calendar->lacked_year)
        return resolve_in_year(calendar, time, time->civil.year, instant);
    if (calendar->witness)
        calendar->witness->date(calendar->context, calendar);
    if (calendar->year != 0)
        return resolve_in_year(calendar, time, calendar->year, instant);
    int64_t now = calendar_now(calendar);
    if (calendar->latest.at != now || !calendar->latest.year) {
        calendar->latest.at = now;
        calendar->latest.year =
            civil_in_utc(now + (int64_t)DAYS_BEFORE_NEW_YEAR * SECONDS_PER_DAY).year;
    }
    int latest = calendar->latest.year;
    for (int year = latest; year >= latest - LONGEST_WITHOUT_LEAP_DAY - 1; year--)
        if (resolve_in_year(calendar, time, year, instant) &&
            instant->seconds <= now + SECONDS_PER_DAY)
            return true;
    return false;
}

enum time_fit calendar_take(struct calendar *calendar, struct slice *text,
                            struct instant *instant) {
    struct written_time time;
    enum time_fit fit = time_take(text, calendar->order, &time);
    return fit == TIME_FITS && !calendar_resolve(calendar, &time, instant) ? TIME_UNCLEAR : fit;
}

enum time_fit calendar_read(struct calendar *calendar, struct slice text, struct instant *instant) {
    take_blanks(&text);
    take_char(&text, '[');
    return calendar_take(calendar, &text, instant);
}

static int64_t floor_wall(int64_t wall, int64_t step) {
    const int64_t day = SECONDS_PER_DAY;
    const int64_t first_monday = 4 * day;
    if (step < 7 * day)
        return floor_to(wall, step);
    int64_t months = step == 30 * day || step == 90 * day ? step / (30 * day)
                     : step % (365 * day) == 0            ? step / (365 * day) * 12
                                                          : 0;
    if (months == 0)
        return step % (7 * day) == 0 ? floor_to(wall - first_monday, step) + first_monday
                                     : floor_to(wall, step);
    struct civil date = civil_in_utc(wall);
    int month = (int)floor_to(12 * date.year + date.month - 1, months);
    return civil_seconds(&(struct civil){month / 12, month % 12 + 1, 1});
}

bool calendar_floor(struct calendar *calendar, __int128 step, struct instant *instant) {
    struct zone_period period = calendar_period(calendar, instant->seconds);
    struct instant wall = {instant->seconds + period.offset, instant->nanos};
    if (step <= INT64_MAX && (int64_t)step % NANOS_PER_SECOND == 0) {
        wall = (struct instant){floor_wall(wall.seconds, (int64_t)step / NANOS_PER_SECOND), 0};
    } else {
        __int128 nanos = instant_nanos(wall);
        if (!instant_from_nanos(nanos - (nanos % step + step) % step, &wall))
            return false;
    }
    /* An hour that comes twice is two periods, and a day with a change in it is still one. */
    bool same_offset = wall.seconds - period.offset >= period.from;
    *instant = (struct instant){same_offset ? wall.seconds - period.offset
                                            : seconds_of_wall(calendar, wall.seconds),
                                wall.nanos};
    return instant->seconds >= YEAR_0;
}
