/* The spellings of a time. Every part is recognised at a token's boundary, and a time that is only
 * partly understood is unclear, never shortened. Text must be padded. */
#pragma once

#include "cli/values/civil.h"
#include "cli/values/instant.h"

enum date_order { ORDER_UNKNOWN, ORDER_DMY, ORDER_MDY, ORDER_YMD };

enum time_fit {
    TIME_ABSENT,
    TIME_FITS,
    TIME_UNCLEAR,     /* it starts as a time, and goes on as none that is known */
    TIME_NEEDS_ORDER, /* it would fit with a date order */
};

/* What a text says. A calendar makes an instant of it. */
struct written_time {
    struct civil civil;
    bool has_clock, has_offset, is_epoch;
    int32_t offset;
    struct slice abbreviation; /* of the zone; with no offset, several zones share it */
    struct slice zone_name;
};

/* Removes a time from the front of `text`, as far as it goes; nothing if it is absent. */
enum time_fit time_take(struct slice *text, enum date_order order, struct written_time *time);

/* Quick looks at the digits of a text, which may err to yes. The first is for anything that
 * time_take would not call absent, and the second for a time that has a clock. */
bool time_may_be_within(struct slice text);
bool time_of_day_may_be_within(struct slice text);

/* A closer look, which may also err to yes: whether a time or a clock starts some word. Digits that
 * follow a letter or one of - . / _ are part of a name. */
bool time_may_start_word(struct slice text);

/* Whether the text starts as a time does: with a digit, or as the name of a month or a day. */
bool time_may_start(struct slice text);

/* Whether what follows a clock and a blank may be its half of the day or its zone. */
bool time_may_go_on(struct slice rest);

/* The size of a valid time that it starts with, before a space, as syslog daemons usually write
 * one: "Oct  9 13:55:36" or "2026-10-09T13:55:36.123456+01:00". Zero for any other. */
size_t time_size_in_syslog(struct slice text);

/* The parts, for those who know the layout. Each removes what it reads. */
enum time_fit time_take_clock(struct slice *text,
                              struct written_time *time); /* and all that follows */
bool time_take_fraction(struct slice *text, uint32_t *nanos);
bool time_take_half_of_day(struct slice *text, struct civil *civil); /* false if it cannot be */
