#include "cli/values/civil.h"

/* The calendar repeats every 400 years. Counting from March puts the leap day last. */
enum { DAYS_PER_ERA = 146097, ERA_START_TO_1970 = 719468 + DAYS_PER_ERA };

int64_t civil_seconds(const struct civil *civil) {
    uint32_t years = (uint32_t)(civil->year + 400 - (civil->month <= 2));
    uint32_t day_of_year = (153 * ((uint32_t)(civil->month + 9) % 12) + 2) / 5;
    int64_t days = (int64_t)(365 * years + years / 4 - years / 100 + years / 400 + day_of_year) +
                   civil->day - 1;
    return (days - ERA_START_TO_1970) * SECONDS_PER_DAY + (civil->hour * 60 + civil->minute) * 60 +
           civil->second;
}

struct civil civil_in_utc(int64_t seconds) {
    /* Without signs, each division is a multiplication and a shift. */
    uint64_t shifted = (uint64_t)(seconds + (int64_t)ERA_START_TO_1970 * SECONDS_PER_DAY);
    unsigned days = (unsigned)(shifted / SECONDS_PER_DAY);
    unsigned time = (unsigned)(shifted % SECONDS_PER_DAY);
    unsigned centuries = (4 * days + 3) / DAYS_PER_ERA;
    days -= centuries * DAYS_PER_ERA / 4;
    unsigned years = (4 * days + 3) / 1461;
    days -= years * 1461 / 4;
    unsigned months = (5 * days + 2) / 153;
    return (struct civil){.year = (int)(100 * centuries + years) - 400 + (months >= 10),
                          .month = (int)((months + 2) % 12 + 1),
                          .day = (int)(days - (153 * months + 2) / 5 + 1),
                          .hour = (int)(time / 3600),
                          .minute = (int)(time / 60 % 60),
                          .second = (int)(time % 60)};
}

bool civil_is_valid(const struct civil *civil) {
    static const int lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    if (civil->month < 1 || civil->month > 12 || civil->day < 1 || civil->minute > 59 ||
        civil->second > 60 || civil->hour > 23 + (civil->minute == 0 && civil->second == 0))
        return false;
    if (civil->month != 2 || civil->day != 29)
        return civil->day <= lengths[civil->month - 1];
    return civil->year == NO_YEAR ||
           (civil->year % 4 == 0 && (civil->year % 100 != 0 || civil->year % 400 == 0));
}
