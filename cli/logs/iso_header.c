#include "cli/logs/iso_header.h"

__attribute__((noinline)) static bool learn_minute(struct recogniser *recogniser, const char *time,
                                                   char zone) {
    char text[sizeof "2026-10-10T13:55:00Z" + PADDING] = "2026-10-10T13:55:00";
    size_t size = sizeof recogniser->minute.written - 1;
    memcpy(text, time, size);
    text[strlen("2026-10-10T13:55:00")] = zone;
    struct instant instant;
    if (calendar_read(recogniser->calendar, slice_of(text), &instant) != TIME_FITS ||
        recogniser->calendar->comes_twice)
        return false;
    memcpy(recogniser->minute.written, time, size);
    recogniser->minute.written[size] = zone;
    recogniser->minute.seconds = instant.seconds;
    return true;
}

bool iso_header_resolve(struct recogniser *recogniser, const char *time, struct slice decimals,
                        bool in_utc, struct instant *instant) {
    static const uint32_t scales[] = {0,     100000000, 10000000, 1000000, 100000,
                                      10000, 1000,      100,      10,      1};
    size_t size = sizeof recogniser->minute.written - 1;
    char zone = in_utc ? 'Z' : '\0';
    bool is_known = memcmp(recogniser->minute.written, time, size) == 0 &&
                    recogniser->minute.written[size] == zone;
    if (decimals.size >= COUNT_OF(scales) || (!is_known && !learn_minute(recogniser, time, zone)))
        return false;
    uint32_t fraction = 0;
    for (size_t i = 0; i < decimals.size; i++)
        fraction = 10 * fraction + (uint32_t)(decimals.bytes[i] - '0');
    int second = 10 * (time[size + 1] - '0') + time[size + 2] - '0';
    *instant =
        (struct instant){recogniser->minute.seconds + second, fraction * scales[decimals.size]};
    return true;
}
