/* Times, durations and numbers. The input is a text, a line end and a format. */
#include "tests/fuzz/harness.h"

#include "cli/formats/quoted.h"

static void fuzz(struct slice input, struct arena *arena) {
    struct slice text = take_until(&input, '\n');
    struct calendar calendar = {.offset = 3600, .now = 1773478800};
    struct instant instant;
    struct instant again;
    struct buffer written = {0};
    if (instant_read(text, &calendar, &instant) ||
        instant_read_format(text, input, &calendar, &instant)) {
        instant_write(&written, instant);
        require(instant_read(buffer_slice(&written), &calendar, &again) &&
                instant_nanos(again) == instant_nanos(instant));
        instant_write_format(&written, instant, input, &calendar);
    }
    buffer_release(&written);
    run_on(text, "map duration, round(line, 2), bucket(time + num, 7m), epoch(time)", OUTPUT_TEXT,
           arena);
}
