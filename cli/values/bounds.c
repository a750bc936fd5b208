#include "cli/values/bounds.h"

#include <time.h>

#include "cli/values/cursor.h"
#include "cli/values/quantity.h"

enum bound_kind { BOUND_WRONG, BOUND_NEEDS_ORDER, BOUND_DATED, BOUND_CLOCK, BOUND_ABSOLUTE };

/* What a bound counts from. */
struct anchors {
    struct instant now;
    int64_t date;
    const struct instant *since; /* or NULL */
};

static bool put_on_date(struct calendar *calendar, struct written_time time, int64_t date,
                        int days_back, struct instant *instant) {
    struct civil day = calendar_civil(calendar, date);
    day = civil_in_utc(civil_seconds(&day) - (int64_t)days_back * SECONDS_PER_DAY);
    time.civil.year = day.year;
    time.civil.month = day.month;
    time.civil.day = day.day;
    return calendar_resolve(calendar, &time, instant);
}

static bool is_clock(struct slice text, struct written_time *time) {
    bool has_mark =
        slice_has(text, ':') ||
        ascii_equal_caseless(slice_after(text, text.size - size_min(text.size, 2)), SLICE("am")) ||
        ascii_equal_caseless(slice_after(text, text.size - size_min(text.size, 2)), SLICE("pm"));
    return has_mark && time_take_clock(&text, time) == TIME_FITS && text.size == 0;
}

static enum bound_kind read_bound(struct slice text, struct calendar *calendar,
                                  struct anchors anchors, struct instant *instant) {
    struct slice rest = text;
    enum time_fit fit = calendar_take(calendar, &rest, instant);
    if (fit == TIME_NEEDS_ORDER || (fit == TIME_FITS && rest.size == 0))
        return fit != TIME_FITS        ? BOUND_NEEDS_ORDER
               : calendar->lacked_zone ? BOUND_DATED
                                       : BOUND_ABSOLUTE;

    struct written_time time = {0};
    rest = text;
    struct slice word = take_while(&rest, ascii_is_letter);
    int days_back = ascii_equal_caseless(word, SLICE("yesterday"));
    if (days_back > 0 || ascii_equal_caseless(word, SLICE("today")))
        return (rest.size == 0 || is_clock(ascii_trim(rest), &time)) &&
                       put_on_date(calendar, time, anchors.now.seconds, days_back, instant)
                   ? BOUND_DATED
                   : BOUND_WRONG;
    if (is_clock(text, &time))
        return put_on_date(calendar, time, anchors.date, 0, instant) ? BOUND_CLOCK : BOUND_WRONG;

    /* A number alone might be a year. */
    struct number seconds;
    bool is_forward = take_char(&text, '+');
    if (text.size == 0 || slice_has(text, ':') || !ascii_is_letter(slice_end(text)[-1]) ||
        !quantity_read_duration(text, &seconds) || seconds.real < 0 ||
        (is_forward && !anchors.since))
        return BOUND_WRONG;
    __int128 nanos = is_forward ? instant_nanos(*anchors.since) + seconds_to_nanos(&seconds)
                                : instant_nanos(anchors.now) - seconds_to_nanos(&seconds);
    return !instant_from_nanos(nanos, instant) ? BOUND_WRONG
           : is_forward                        ? BOUND_DATED
                                               : BOUND_ABSOLUTE;
}

static const char *describe_fault(const char *name, const struct bound *bound, enum bound_kind kind,
                                  struct arena *arena) {
    const char *wanted =
        kind == BOUND_NEEDS_ORDER ? "--date-order, or a date with the year in front"
        : bound->written[0] == '+' && name[0] == 'u'
            ? "--since to count from, and a duration such as +5s"
            : "a time such as '2026-03-14 10:00', 13:49 or yesterday, or a duration before now such as 15m";
    return arena_printf(arena, "--%s needs %s, not '%s'", name, wanted, bound->written);
}

static bool counts_from_now(struct slice text, struct arena *arena) {
    struct slice word = slice_first(text, count_while(text, ascii_is_letter));
    return ascii_equal_caseless(word, SLICE("today")) ||
           ascii_equal_caseless(word, SLICE("yesterday")) ||
           (!slice_has(text, ':') && ascii_is_letter(slice_end(text)[-1]) &&
            quantity_read_duration(arena_copy(arena, text), &(struct number){0}));
}

const char *bounds_resolve(struct bounds *bounds, struct calendar calendar, int64_t newest,
                           struct arena *arena) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    struct anchors anchors = {{now.tv_sec, (uint32_t)now.tv_nsec}, newest};
    struct bound *each[] = {&bounds->since, &bounds->until};
    enum bound_kind kinds[] = {BOUND_DATED, BOUND_DATED};
    for (size_t i = 0; i < COUNT_OF(each); i++) {
        if (!each[i]->written)
            continue;
        kinds[i] = read_bound(ascii_trim(arena_copy(arena, slice_of(each[i]->written))), &calendar,
                              anchors, &each[i]->instant);
        if (kinds[i] < BOUND_DATED)
            return describe_fault(i == 0 ? "since" : "until", each[i], kinds[i], arena);
        each[i]->is_from_now = counts_from_now(ascii_trim(slice_of(each[i]->written)), arena);
        bounds->is_absolute |= kinds[i] == BOUND_ABSOLUTE;
        anchors.since = &each[i]->instant;
        anchors.date = each[i]->instant.seconds;
    }
    bounds->needs_date =
        kinds[0] == BOUND_CLOCK || (kinds[1] == BOUND_CLOCK && !bounds->since.written);
    if (!bounds->since.written || !bounds->until.written)
        return NULL;

    if (kinds[0] == BOUND_CLOCK && kinds[1] == BOUND_CLOCK &&
        instant_compare(bounds->since.instant, bounds->until.instant) > 0) {
        /* From 23:50 until 00:10. */
        anchors.date = bounds->until.instant.seconds - SECONDS_PER_DAY;
        read_bound(ascii_trim(arena_copy(arena, slice_of(bounds->since.written))), &calendar,
                   anchors, &bounds->since.instant);
    } else if (instant_compare(bounds->since.instant, bounds->until.instant) > 0 &&
               !bounds->needs_date) {
        return "--since is after --until, so no line could be in the range";
    }
    return NULL;
}
