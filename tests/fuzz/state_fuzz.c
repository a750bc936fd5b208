/* Partial states. The input goes between a true first and last line, so that it gets past the
 * checksum. */
#include "tests/fuzz/harness.h"

#include "cli/formats/quoted.h"
#include "cli/state/state.h"
#include "core/base/ascii.h"

static void merge(const char *pipeline, struct slice body, struct arena *arena) {
    struct script script = {.text = slice_of(arena_printf(arena, "%s", pipeline)), .arena = arena};
    const struct state_format *format =
        state_format_make(&script, &(struct scope){.separator = empty_slice}, NULL, '\n');
    struct buffer state = {0};
    buffer_printf(&state, STATE_MAGIC " 1 %s\n", format->fingerprint);
    buffer_append(&state, body);
    uint32_t checksum = 0;
    for (struct slice rest = buffer_slice(&state); rest.size > 0;) {
        struct slice line = ascii_trim(take_until(&rest, '\n'));
        checksum = line.size > 0 ? state_checksum(checksum, line) : checksum;
    }
    buffer_printf(&state, "\nend %u\n", (unsigned)checksum);
    require(run_pipeline(script.text, MODE_MERGE, &output_json, buffer_slice(&state), arena));
    buffer_release(&state);
}

static void fuzz(struct slice input, struct arena *arena) {
    merge(
        "stats sum(.ms), stddev(.ms), max(.ts), last(.http), p99(.ms), count_distinct(.ms), collect(.tags) by .service",
        input, arena);
    merge("parse json | sorted by .ms | set .place = file, .http.path = .ts", input, arena);
}
