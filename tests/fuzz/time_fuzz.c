/* Times, durations and numbers. The input is a text, a line end and a format. */
#include "tests/fuzz/harness.h"

#include "cli/formats/quoted.h"
#include "cli/values/time_format.h"

static void fuzz(struct slice input, struct arena *arena) {
    struct slice text = take_until(&input, '\n');
    struct calendar calendar = {.offset = 3600, .now = 1773478800};
    struct instant instant;
    struct instant again;
    struct buffer written = {0};
    struct written_time time;
    enum time_fit fit = time_take(&(struct slice){text.bytes, text.size}, ORDER_DMY, &time);
    require(fit == TIME_ABSENT || time_may_be_within(text));
    require(fit != TIME_FITS || !time.has_clock || time_of_day_may_be_within(text));
    if ((calendar_read(&calendar, text, &instant) == TIME_FITS) ||
        time_read_format(text, input, &calendar, &instant)) {
        instant_write(&written, instant);
        require((calendar_read(&calendar, buffer_slice(&written), &again) == TIME_FITS) &&
                instant_nanos(again) == instant_nanos(instant));
        time_write_format(&written, instant, input, &calendar);
    }
    buffer_release(&written);
    run_on(text, "map duration, round(line, 2), bucket(time + num, 7m), epoch(time)", &output_text,
           arena);
}
