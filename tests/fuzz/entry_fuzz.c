/* The recogniser: each part is the same whether it is asked for alone or with all the others. */
#include "tests/fuzz/harness.h"

#include "cli/logs/entry.h"
#include "cli/logs/recogniser.h"

static void fuzz(struct slice input, struct arena *arena) {
    struct json_scanner json = {0};
    struct calendar calendar = {.offset = 3600, .now = 1773478800};
    struct recogniser recogniser = {&calendar, &json, arena};
    struct entry whole;
    struct entry part;
    entry_read(&recogniser, input, ALL_PARTS, &whole);
    entry_read(&recogniser, input, PART_TIME, &part);
    require(part.time_fit == whole.time_fit &&
            (whole.time_fit != TIME_FITS || instant_compare(part.time, whole.time) == 0));
    entry_read(&recogniser, input, PART_LEVEL, &part);
    require(part.level == whole.level);
    entry_read(&recogniser, input, PART_MESSAGE, &part);
    require(slice_equal(part.message, whole.message));
    recogniser_release(&recogniser);
    json_scanner_release(&json);
    run_on(input, "multiline | filter /[a-e]+/", &output_pretty, arena);
    run_on(input, "map exception, clean, message", &output_text, arena);
    run_on(input, "describe", &output_markdown, arena);
    run_on(input, "patterns", &output_text, arena);
}
