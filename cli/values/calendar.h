/* A calendar: what a written time leaves unsaid, and so the way from text to instants. */
#pragma once

#include "cli/values/time_text.h"
#include "cli/values/zone.h"

struct calendar;

/* What only the whole of a log can tell of a time in it. */
struct calendar_witness {
    /* Sets the calendar's `year` and `now` for that log. */
    void (*date)(void *context, struct calendar *calendar);
    /* Whether the time comes after the clocks went back at `change`, if it would then be `later`.
     */
    bool (*is_repeated)(void *context, int64_t change, int64_t later);
};

/* Zeroed, it is UTC. Each thread needs its own copy, for the cache. */
struct calendar {
    const char *zone_name;
    bool zone_given;         /* by the user */
    const struct zone *zone; /* or NULL, and then: */
    int32_t offset;          /* this many seconds east of UTC */
    int year;                /* zero for the latest that is not more than a day ahead of `now` */
    int64_t now;             /* zero for the present */
    enum date_order order;
    const struct calendar_witness *witness; /* or NULL */
    void *context;

    struct zone_period cached;
    struct {
        int64_t at;
        int year;
    } latest; /* likewise: the latest year that a time could be in, at that `now` */
    /* Of the last time that was resolved. */
    bool lacked_zone, lacked_year;
    bool comes_twice; /* so the same text may be another instant next time */
    int64_t change;   /* when the clocks went back, for the last that did */
};

/* Takes "UTC", "+02:00" or a name such as "Europe/Berlin"; false if there is no such zone. The name
 * is borrowed. */
bool calendar_set_zone(struct calendar *calendar, const char *name);

/* Likewise for whatever $TZ may hold. What is no zone is UTC, as it is for the programs that log.
 */
bool calendar_assume_zone(struct calendar *calendar, const char *name);

/* Takes over the zone of another. Returns whether that is a change. */
bool calendar_copy_zone(struct calendar *calendar, const struct calendar *other);

static inline bool calendar_same_zone(const struct calendar *a, const struct calendar *b) {
    return a->zone == b->zone && a->offset == b->offset;
}

static inline bool calendar_is_utc(const struct calendar *calendar) {
    return !calendar->zone && calendar->offset == 0;
}

int64_t calendar_now(const struct calendar *calendar);

/* The date and the clock at that time. */
struct civil calendar_civil(struct calendar *calendar, int64_t seconds);

struct zone_period calendar_period(struct calendar *calendar, int64_t seconds);

/* False if there is no such time, or its zone cannot be told. */
bool calendar_resolve(struct calendar *calendar, const struct written_time *time,
                      struct instant *instant);

/* Removes a time from the front of padded text, and resolves it. */
enum time_fit calendar_take(struct calendar *calendar, struct slice *text, struct instant *instant);

/* Likewise at its start, after any blanks and a "[". */
enum time_fit calendar_read(struct calendar *calendar, struct slice text, struct instant *instant);

/* The start of the period of `step` nanoseconds that holds the instant, on the calendar's clock.
 * Weeks start on Monday, 30 days are a month, 90 a quarter and 365 a year. */
bool calendar_floor(struct calendar *calendar, __int128 step, struct instant *instant);
