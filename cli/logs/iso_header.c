#include "cli/logs/iso_header.h"

enum { MINUTE_SIZE = sizeof "2026-10-10T13:55" - 1, MOST_DECIMALS = 9 };

/* With no zone it is zero. */
ALWAYS_INLINE uint64_t zone_word(struct slice zone) {
    return le64toh(word_at(zone.bytes)) & ~(UINT64_MAX << 8 * zone.size);
}

__attribute__((noinline)) static bool learn_minute(struct recogniser *recogniser, const char *time,
                                                   struct slice zone) {
    char text[sizeof "2026-10-10T13:55:00+01:00" + PADDING] = "2026-10-10T13:55:00";
    memcpy(text, time, MINUTE_SIZE);
    memcpy(text + strlen("2026-10-10T13:55:00"), zone.bytes, zone.size);
    struct instant instant;
    if (calendar_read(recogniser->calendar, slice_of(text), &instant) != TIME_FITS ||
        recogniser->calendar->comes_twice)
        return false;
    memcpy(recogniser->minute.written, time, MINUTE_SIZE);
    recogniser->minute.zone = zone_word(zone);
    recogniser->minute.seconds = instant.seconds;
    return true;
}

bool iso_header_resolve(struct recogniser *recogniser, const char *time, struct slice decimals,
                        struct slice zone, struct instant *instant) {
    static const uint32_t scales[] = {0,     100000000, 10000000, 1000000, 100000,
                                      10000, 1000,      100,      10,      1};
    bool is_known = memcmp(recogniser->minute.written, time, MINUTE_SIZE) == 0 &&
                    recogniser->minute.zone == zone_word(zone);
    uint32_t fraction = 0;
    if (decimals.size > MOST_DECIMALS || (!is_known && !learn_minute(recogniser, time, zone)))
        return false;
    if (number_read_few_digits(slice_first(decimals, MOST_DECIMALS - 1), &fraction) &&
        decimals.size == MOST_DECIMALS)
        fraction = 10 * fraction + (uint32_t)(slice_end(decimals)[-1] - '0');
    int second = 10 * (time[MINUTE_SIZE + 1] - '0') + time[MINUTE_SIZE + 2] - '0';
    *instant =
        (struct instant){recogniser->minute.seconds + second, fraction * scales[decimals.size]};
    return true;
}
