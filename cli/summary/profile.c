#include "cli/summary/profile.h"

#include <endian.h>

#include "cli/logs/iso_header.h"
#include "cli/values/quantity.h"

struct sighting {
    enum profile_type type;
    double rank;
    struct slice bytes;
};

struct slice profile_shown(struct slice text) {
    size_t size = size_min(text.size, LONGEST_SHOWN);
    while (size < text.size && size > LONGEST_SHOWN - 4 && (text.bytes[size] & 0xc0) == 0x80)
        size--;
    return slice_first(text, size);
}

/* A time is kept as its two numbers, which is quicker than writing it. */
static struct sighting sight_time(struct instant time, struct arena *arena) {
    uint32_t nanos = htobe32(time.nanos);
    return (struct sighting){PROFILE_TIME, (double)time.seconds,
                             arena_copy(arena, (struct slice){(const char *)&nanos, sizeof nanos})};
}

static struct sighting sight_text(struct frame *frame, struct slice text) {
    struct number number;
    struct instant time;
    struct slice rest = text;
    struct calendar *calendar = frame_reading(frame);
    if (iso_time_read(&frame->recogniser, text, &time) ||
        (calendar_take(calendar, &rest, &time) == TIME_FITS && rest.size == 0))
        return sight_time(time, frame->arena);
    if (text.size > 0 && (ascii_is_digit(text.bytes[0]) || text.bytes[0] == 'P') &&
        quantity_read_duration(text, &number))
        return (struct sighting){PROFILE_DURATION, number.real, profile_shown(text)};
    return (struct sighting){PROFILE_TEXT, 0, profile_shown(text)};
}

/* Many logs have these, which look like the start of a number, a time and a duration. Days and
 * exponents are letters too. */
static bool is_hex_id(struct slice text) {
    glance seen = glance_at(text.bytes);
    glance_test letters = glance_between(seen, 'a', 'f');
    return text.size >= GLANCE &&
           glance_until(~(letters | glance_between(seen, '0', '9'))) == GLANCE &&
           glance_bits(letters & ~glance_between(seen, 'd', 'e'));
}

static struct sighting sight(struct frame *frame, struct value value, struct slice text) {
    struct number number;
    if (value.kind == VALUE_TEXT && is_hex_id(text))
        return (struct sighting){PROFILE_TEXT, 0, profile_shown(text)};
    if (value_read_number(value, &number))
        return (struct sighting){PROFILE_NUMBER, number.real, profile_shown(text)};
    switch (value.kind) {
    case VALUE_TIME:
        return sight_time(value_instant(value), frame->arena);
    case VALUE_LEVEL:
    case VALUE_BOOLEAN:
        return (struct sighting){value.kind == VALUE_LEVEL ? PROFILE_LEVEL : PROFILE_BOOLEAN,
                                 (double)value.integer, text};
    case VALUE_LIST:
        return (struct sighting){PROFILE_LIST};
    case VALUE_OBJECT:
        return (struct sighting){PROFILE_OBJECT};
    default:
        return value_is_absent(value) ? (struct sighting){PROFILE_NULL} : sight_text(frame, text);
    }
}

ALWAYS_INLINE int compare(struct sighting sighting, const struct extreme *extreme) {
    if (sighting.rank != extreme->rank)
        return sighting.rank < extreme->rank ? -1 : 1;
    if (sighting.bytes.size > 0 && extreme->size > 0 &&
        sighting.bytes.bytes[0] != extreme->bytes[0])
        return (unsigned char)sighting.bytes.bytes[0] - (unsigned char)extreme->bytes[0];
    return slice_compare(sighting.bytes, (struct slice){extreme->bytes, extreme->size});
}

static void keep(struct extreme *extreme, struct sighting sighting) {
    extreme->rank = sighting.rank;
    extreme->size = (uint8_t)sighting.bytes.size;
    memcpy(extreme->bytes, sighting.bytes.bytes, sighting.bytes.size);
}

ALWAYS_INLINE void widen(struct profile *profile, struct sighting sighting, bool is_first) {
    if (is_first || compare(sighting, &profile->lowest[sighting.type]) < 0)
        keep(&profile->lowest[sighting.type], sighting);
    if (is_first || compare(sighting, &profile->highest[sighting.type]) > 0)
        keep(&profile->highest[sighting.type], sighting);
}

enum profile_type profile_add(struct profile *profile, struct frame *frame, struct value value,
                              struct slice text) {
    struct sighting sighting = sight(frame, value, text);
    bool is_first = profile->counts[sighting.type]++ == 0;
    if ((int)sighting.type < PROFILE_ORDERED_TYPES)
        widen(profile, sighting, is_first);
    return sighting.type;
}

static void pack_extreme(const struct extreme *extreme, struct buffer *out) {
    uint64_t bits = 0;
    memcpy(&bits, &extreme->rank, sizeof bits);
    varint_append(out, bits);
    varint_append_sized(out, (struct slice){extreme->bytes, extreme->size});
}

void profile_pack(const struct profile *profile, struct buffer *out) {
    varint_append(out, profile->tallied > MOST_DISTINCT);
    for (int type = 0; type < PROFILE_TYPES; type++) {
        varint_append(out, profile->counts[type]);
        if (profile->counts[type] > 0 && type < PROFILE_ORDERED_TYPES) {
            pack_extreme(&profile->lowest[type], out);
            pack_extreme(&profile->highest[type], out);
        }
    }
}

static struct sighting unpack_extreme(struct unpacker *from, int type) {
    struct sighting sighting = {(enum profile_type)type};
    uint64_t bits = unpack_varint(from);
    memcpy(&sighting.rank, &bits, sizeof bits);
    sighting.bytes = slice_first(unpack_sized(from), LONGEST_SHOWN);
    return sighting;
}

void profile_merge(struct profile *profile, struct slice packed) {
    struct unpacker from = {packed};
    if (unpack_varint(&from))
        profile->tallied = MOST_DISTINCT + 1;
    for (int type = 0; type < PROFILE_TYPES; type++) {
        uint64_t count = unpack_varint(&from);
        if (count > 0 && type < PROFILE_ORDERED_TYPES) {
            widen(profile, unpack_extreme(&from, type), profile->counts[type] == 0);
            widen(profile, unpack_extreme(&from, type), false);
        }
        profile->counts[type] += count;
    }
    profile->damaged |= from.broken || from.rest.size > 0;
}

enum profile_type profile_type(const struct profile *profile) {
    enum profile_type commonest = PROFILE_TEXT;
    for (enum profile_type type = PROFILE_TEXT; type < PROFILE_NULL; type++)
        commonest = profile->counts[type] > profile->counts[commonest] ? type : commonest;
    return profile->counts[commonest] > 0 ? commonest : PROFILE_NULL;
}

struct slice profile_type_name(enum profile_type type, struct arena *arena) {
    static const char *const names[] = {"text",    "number", "time",   "duration", "level",
                                        "boolean", "list",   "object", "null"};
    return arena_copy(arena, slice_of(names[type]));
}

uint64_t profile_count(const struct profile *profile) {
    uint64_t count = 0;
    for (int type = 0; type < PROFILE_TYPES; type++)
        count += profile->counts[type];
    return count;
}

struct value profile_extreme(const struct profile *profile, bool highest, struct arena *arena) {
    enum profile_type type = profile_type(profile);
    if ((int)type >= PROFILE_ORDERED_TYPES)
        return MISSING;
    const struct extreme *extreme = highest ? &profile->highest[type] : &profile->lowest[type];
    struct slice text = arena_copy(arena, (struct slice){extreme->bytes, extreme->size});
    if (type == PROFILE_NUMBER && json_allows_number(text))
        return value_of_bytes(VALUE_NUMERAL, text);
    if (type != PROFILE_TIME)
        return value_of_text(text);
    uint32_t nanos = 0;
    memcpy(&nanos, extreme->bytes, sizeof nanos);
    bool is_time = extreme->rank >= (double)YEAR_0 && extreme->rank < (double)YEAR_10000;
    return is_time ? value_of_instant((struct instant){(int64_t)extreme->rank,
                                                       be32toh(nanos) % NANOS_PER_SECOND})
                   : MISSING;
}
