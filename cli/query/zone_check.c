#include "cli/query/zone_check.h"

#include <stdlib.h>

#include "cli/input/log_name.h"
#include "core/base/memory.h"

enum { HOUR = 3600, MOST_COMPARED = 256, MOST_TOLD = 8 };

struct suspect {
    const struct input *input;
    struct clock_report clock;
    int64_t shift; /* by which its times seem too late */
};

static int64_t nearest(int64_t seconds, int64_t unit) {
    return floor_to(seconds + unit / 2, unit);
}

static bool has_ends(const struct clock_report *clock) {
    return clock->first.is_there && clock->last.is_there;
}

static bool is_assumed(const struct clock_report *clock) {
    return clock->last.is_there && clock->last.lacked_zone && !clock->calendar->zone_given;
}

/* A file is written within moments of its last time. A copy may be of any later date, so that way
 * only a close fit counts; but no line is written ahead of its time. */
static int64_t shift_by_file(const struct suspect *suspect) {
    if (!is_assumed(&suspect->clock) || !input_is_file(suspect->input) || !suspect->clock.modified)
        return 0;
    int64_t ahead = suspect->clock.last.seconds - suspect->clock.modified;
    int64_t shift = nearest(ahead, HOUR / 2);
    int64_t lag = shift - ahead;
    int64_t offset =
        shift + calendar_period(&(struct calendar){.zone = suspect->clock.calendar->zone,
                                                   .offset = suspect->clock.calendar->offset},
                                suspect->clock.modified)
                    .offset;
    bool is_zone = offset >= -12 * HOUR && offset <= 14 * HOUR;
    return is_zone && llabs(shift) >= HOUR && lag >= -2 && lag <= (shift > 0 ? 300 : 10) ? shift
                                                                                         : 0;
}

/* As app-09.log and app-10.log, or app.log and app.log.1. */
static bool are_of_one_series(struct slice a, struct slice b) {
    a = log_name_without_compression(a);
    b = log_name_without_compression(b);
    for (;; a = slice_after(a, 1), b = slice_after(b, 1)) {
        while (a.size > 0 && !ascii_is_letter(a.bytes[0]))
            a = slice_after(a, 1);
        while (b.size > 0 && !ascii_is_letter(b.bytes[0]))
            b = slice_after(b, 1);
        if (a.size == 0 || b.size == 0 || a.bytes[0] != b.bytes[0])
            return a.size + b.size == 0;
    }
}

/* Whole hours, if the two then start and end together, or the one then lies within a short other.
 */
static int64_t shift_by_span(const struct clock_report *own, const struct clock_report *other) {
    enum { SHORT = 20 * 60, LOOSEST = 5 * 60, TIGHTEST = 5 };
    int64_t starts = own->first.seconds - other->first.seconds;
    int64_t ends = own->last.seconds - other->last.seconds;
    int64_t shift = nearest((starts + ends) / 2, HOUR);
    int64_t span = other->last.seconds - other->first.seconds;
    int64_t room = span / 2 > LOOSEST ? LOOSEST : span / 2 + TIGHTEST;
    bool is_apart = own->first.seconds > other->last.seconds + LOOSEST ||
                    own->last.seconds < other->first.seconds - LOOSEST;
    bool is_alike = llabs(starts - shift) <= room && llabs(ends - shift) <= room &&
                    (is_apart || span > 2 * HOUR);
    bool is_within = is_apart && span <= SHORT && starts - shift >= -room && ends - shift <= room;
    return (is_alike || is_within) && span > 0 && llabs(shift) <= 14 * HOUR ? shift : 0;
}

static int64_t shift_by_others(const struct suspect *suspects, size_t count, size_t index) {
    const struct suspect *own = &suspects[index];
    bool any_is_sure = false;
    for (size_t i = 0; i < count; i++)
        any_is_sure |= has_ends(&suspects[i].clock) && !is_assumed(&suspects[i].clock);
    for (size_t i = 0; i < count && is_assumed(&own->clock) && has_ends(&own->clock); i++) {
        const struct suspect *other = &suspects[i];
        bool is_measure = any_is_sure ? !is_assumed(&other->clock) : i < index && other->shift == 0;
        int64_t shift = is_measure && has_ends(&other->clock) &&
                                !are_of_one_series(own->input->name, other->input->name)
                            ? shift_by_span(&own->clock, &other->clock)
                            : 0;
        if (shift)
            return shift;
    }
    return 0;
}

static void tell(const struct suspect *suspect, const char *evidence, struct report *report) {
    struct calendar calendar = *suspect->clock.calendar;
    int64_t offset =
        calendar_period(&calendar, suspect->clock.last.seconds).offset + suspect->shift;
    struct buffer pattern = {0};
    for (const char *at = suspect->input->name.bytes; *at; at++)
        buffer_push(&pattern, (char)(*at == '\'' || ascii_is_control(*at) ? '?' : *at));
    struct buffer text = {0};
    buffer_printf(
        &text,
        "%s: its times have no zone, and in %s they lie %g h %s %s; if it was written in another zone, give --tz '%.*s=%c%02d:%02d', and if not, --tz '%.*s=%s'",
        suspect->input->name.bytes, calendar.zone_name, (double)llabs(suspect->shift) / HOUR,
        suspect->shift > 0 ? "after" : "before", evidence, SLICE_ARGS(buffer_slice(&pattern)),
        offset < 0 ? '-' : '+', (int)(llabs(offset) / HOUR), (int)(llabs(offset) % HOUR / 60),
        SLICE_ARGS(buffer_slice(&pattern)), calendar.zone_name);
    report_doubt(report, text.bytes);
    buffer_release(&text);
    buffer_release(&pattern);
}

void check_zones(struct clocks *clocks, struct zone_stakes stakes, struct report *report) {
    size_t inputs = clocks->catalog->count;
    stakes.others &= inputs > 1;
    struct suspect *suspects = memory_zeroed(MOST_COMPARED, sizeof *suspects);
    size_t count = 0;
    size_t told = 0;
    for (size_t i = 0; i < inputs && (stakes.present || (stakes.others && count < MOST_COMPARED));
         i++) {
        struct suspect suspect = {catalog_at(clocks->catalog, i), clocks_report(clocks, i, false)};
        suspect.shift = stakes.present ? shift_by_file(&suspect) : 0;
        if (suspect.shift && told++ < MOST_TOLD)
            tell(&suspect, "the file's own", report);
        else if (stakes.others && count < MOST_COMPARED)
            suspects[count++] = suspect;
    }
    for (size_t i = 0; i < count; i++)
        if ((suspects[i].shift = shift_by_others(suspects, count, i)) && told++ < MOST_TOLD)
            tell(&suspects[i], "those of another input", report);
    free(suspects);
}
