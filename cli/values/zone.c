/* A file of RFC 8536: a list of changes, and a rule in the form of $TZ for the time after them. */
#include "cli/values/zone.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/values/civil.h"
#include "core/base/ascii.h"
#include "core/base/varint.h"
#include "core/os/file.h"

enum { TYPE_SIZE = 6, HOUR = 3600 };

/* The `week`th such weekday of the month, where 5 is the last. */
struct change {
    int month, week, weekday;
    int32_t time;
};

struct zone {
    const struct zone *next;
    struct slice name;
    size_t count;
    struct slice times, indexes, types;
    const char *abbreviations;
    struct slice rule;
    bool has_rule;
    struct zone_period standard, summer;
    struct change to_summer, to_standard;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct arena arena;
static const struct zone *zones;

static int64_t big_endian(const char *bytes, size_t size) {
    uint64_t number = (uint64_t)((unsigned char)bytes[0] >= 0x80 ? -1 : 0);
    for (size_t i = 0; i < size; i++)
        number = number << 8 | (unsigned char)bytes[i];
    return (int64_t)number;
}

static void take_lists(struct unpacker *file, size_t time_size, struct zone *zone) {
    enum { UT_FLAGS, STANDARD_FLAGS, LEAPS, TIMES, TYPES, LETTERS, COUNTS };
    file->broken |= !slice_starts(unpack_bytes(file, 20), SLICE("TZif"));
    uint64_t counts[COUNTS];
    for (size_t i = 0; i < COUNTS; i++)
        counts[i] = (uint32_t)big_endian(unpack_bytes(file, 4).bytes, 4);
    zone->count = counts[TIMES];
    zone->times = unpack_bytes(file, counts[TIMES] * time_size);
    zone->indexes = unpack_bytes(file, counts[TIMES]);
    zone->types = unpack_bytes(file, counts[TYPES] * TYPE_SIZE);
    zone->abbreviations = arena_string(&arena, unpack_bytes(file, counts[LETTERS]));
    unpack_bytes(file, counts[LEAPS] * (time_size + 4) + counts[STANDARD_FLAGS] + counts[UT_FLAGS]);
    file->broken |= counts[TYPES] == 0;
    for (size_t i = 0; i < zone->indexes.size; i++)
        file->broken |= (unsigned char)zone->indexes.bytes[i] >= counts[TYPES];
    for (size_t i = TYPE_SIZE - 1; i < zone->types.size; i += TYPE_SIZE)
        file->broken |= (unsigned char)zone->types.bytes[i] >= counts[LETTERS];
}

static int take_integer(struct slice *text) {
    int number = 0;
    for (; text->size > 0 && ascii_is_digit(text->bytes[0]) && number < 1000;
         *text = slice_after(*text, 1))
        number = 10 * number + text->bytes[0] - '0';
    return number;
}

static int32_t take_hours(struct slice *text) {
    int sign = !slice_take(text, SLICE("+")) && slice_take(text, SLICE("-")) ? -1 : 1;
    int32_t seconds = take_integer(text) * HOUR;
    for (int unit = 60; unit > 0 && slice_take(text, SLICE(":")); unit /= 60)
        seconds += take_integer(text) * unit;
    return sign * seconds;
}

static const char *take_abbreviation(struct slice *text) {
    bool bracketed = slice_take(text, SLICE("<"));
    size_t size = 0;
    while (size < text->size &&
           (bracketed ? text->bytes[size] != '>' : ascii_is_letter(text->bytes[size])))
        size++;
    const char *abbreviation = arena_string(&arena, slice_first(*text, size));
    *text = slice_after(*text, size + bracketed);
    return abbreviation;
}

static bool take_change(struct slice *text, struct change *change) {
    change->month = slice_take(text, SLICE(",M")) ? take_integer(text) : 0;
    change->week = slice_take(text, SLICE(".")) ? take_integer(text) : 0;
    change->weekday = slice_take(text, SLICE(".")) ? take_integer(text) : 0;
    change->time = slice_take(text, SLICE("/")) ? take_hours(text) : 2 * HOUR;
    return change->month >= 1 && change->month <= 12 && change->week >= 1 && change->week <= 5;
}

/* CET-1CEST,M3.5.0,M10.5.0/3. A zone with no summer time just keeps its last offset. */
static void read_rule(struct slice text, struct zone *zone) {
    zone->rule = text;
    zone->standard.abbreviation = take_abbreviation(&text);
    zone->standard.offset = -take_hours(&text);
    zone->summer.abbreviation = take_abbreviation(&text);
    zone->summer.offset =
        slice_starts(text, SLICE(",")) ? zone->standard.offset + HOUR : -take_hours(&text);
    if (zone->summer.abbreviation[0] && text.size == 0)
        text = SLICE(",M3.2.0,M11.1.0"); /* as the C library has it */
    zone->has_rule = take_change(&text, &zone->to_summer) && take_change(&text, &zone->to_standard);
}

static const struct zone *load(struct slice name) {
    enum { LONGEST_FILE = 1 << 20 };
    const char *directory = getenv("TZDIR");
    struct buffer path = {0};
    if (!slice_starts(name, SLICE("/")))
        buffer_printf(&path, "%s/", directory ? directory : "/usr/share/zoneinfo");
    buffer_printf(&path, "%.*s", SLICE_ARGS(name));
    struct unpacker file = {0};
    bool read = file_read_whole(path.bytes, LONGEST_FILE, &arena, &file.rest);
    buffer_release(&path);
    if (!read)
        return NULL;
    struct zone *zone = ARENA_NEW(&arena, struct zone);
    *zone = (struct zone){zones, arena_copy(&arena, name)};
    take_lists(&file, sizeof(int32_t), zone);
    take_lists(&file, sizeof(int64_t), zone);
    read_rule(ascii_trim(file.rest), zone);
    if (file.broken)
        zone->count = SIZE_MAX;
    return zones = zone;
}

static const struct zone *make_of_rule(struct slice rule) {
    struct zone *zone = ARENA_NEW(&arena, struct zone);
    *zone = (struct zone){zones, arena_copy(&arena, rule)};
    read_rule(zone->name, zone);
    bool has_offset = strpbrk(arena_string(&arena, rule), "0123456789");
    return has_offset && strlen(zone->standard.abbreviation) >= 3 ? zones = zone : NULL;
}

const struct zone *zone_find_as_tz(struct slice name) {
    pthread_mutex_lock(&lock);
    const struct zone *zone = zones;
    while (zone && !slice_equal(zone->name, name))
        zone = zone->next;
    zone = zone ? zone : load(name);
    zone = zone ? zone : make_of_rule(name);
    pthread_mutex_unlock(&lock);
    return zone && zone->count != SIZE_MAX ? zone : NULL;
}

const struct zone *zone_find(struct slice name) {
    for (size_t i = 0; i < name.size; i++)
        if (!ascii_is_word(name.bytes[i]) && !ascii_is_one_of(name.bytes[i], i > 0 ? "/+-" : ""))
            return NULL;
    const struct zone *zone = zone_find_as_tz(name);
    return zone && zone->types.size > 0 ? zone : NULL;
}

const char *zone_of_machine(struct arena *names) {
    const char *name = getenv("TZ");
    name = name ? name + (name[0] == ':') : "/etc/localtime";
    if (name[0] != '/')
        return name;
    /* A path would mean something else on another machine. */
    char target[PATH_MAX] = "";
    const char *known =
        strstr(readlink(name, target, sizeof target - 1) > 0 ? target : name, "zoneinfo/");
    if (known && zone_find(slice_of(known + strlen("zoneinfo/"))))
        return arena_string(names, slice_of(known + strlen("zoneinfo/")));
    const struct zone *zone = zone_find_as_tz(slice_of(name));
    return zone && zone->rule.size > 0 ? arena_string(names, zone->rule) : name;
}

static int64_t time_of_change(struct change change, int year, int32_t offset_before) {
    enum { THURSDAY = 4 };
    struct civil date = {year, change.month, 1};
    int64_t first = civil_seconds(&date) / SECONDS_PER_DAY + THURSDAY;
    date.day +=
        (int)((change.weekday - (first - floor_to(first, 7)) + 7) % 7) + 7 * (change.week - 1);
    date.day -= civil_is_valid(&date) ? 0 : 7;
    return civil_seconds(&date) + change.time - offset_before;
}

static struct zone_period by_rule(const struct zone *zone, int64_t seconds) {
    struct zone_period period = {INT64_MIN};
    int64_t until = INT64_MAX;
    int this_year = civil_in_utc(seconds).year;
    for (int turn = 0; turn < 6; turn++) {
        struct zone_period next = turn % 2 ? zone->standard : zone->summer;
        next.from =
            time_of_change(turn % 2 ? zone->to_standard : zone->to_summer, this_year - 1 + turn / 2,
                           turn % 2 ? zone->summer.offset : zone->standard.offset);
        if (next.from <= seconds && next.from >= period.from)
            period = next;
        else if (next.from > seconds && next.from < until)
            until = next.from;
    }
    period.until = until;
    return period;
}

static int64_t time_in_list(const struct zone *zone, size_t index) {
    return big_endian(zone->times.bytes + index * sizeof(int64_t), sizeof(int64_t));
}

struct zone_period zone_at(const struct zone *zone, int64_t seconds) {
    size_t passed = 0;
    for (size_t end = zone->count; passed < end;) {
        size_t middle = (passed + end) / 2;
        if (time_in_list(zone, middle) <= seconds)
            passed = middle + 1;
        else
            end = middle;
    }
    int64_t from = passed > 0 ? time_in_list(zone, passed - 1) : INT64_MIN;
    if (passed == zone->count && zone->has_rule) {
        struct zone_period period = by_rule(zone, seconds);
        period.from = period.from > from ? period.from : from;
        return period;
    }
    if (zone->types.size == 0)
        return (struct zone_period){INT64_MIN, INT64_MAX, zone->standard.offset,
                                    zone->standard.abbreviation};
    const char *type =
        zone->types.bytes +
        (passed > 0 ? (unsigned char)zone->indexes.bytes[passed - 1] * TYPE_SIZE : 0);
    return (struct zone_period){from, passed < zone->count ? time_in_list(zone, passed) : INT64_MAX,
                                (int32_t)big_endian(type, 4),
                                zone->abbreviations + (unsigned char)type[TYPE_SIZE - 1]};
}
