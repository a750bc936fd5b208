#include "tests/fuzz/harness.h"

#include "cli/formats/logfmt.h"

/* Any text must come back from being written as a value. */
static void check_round_trip(struct slice value, struct arena *arena) {
    struct buffer line = {0};
    struct buffer scratch = {0};
    buffer_append(&line, SLICE("k="));
    logfmt_write_value(&line, value);
    struct field_writer writer = {0};
    struct record record = {0};
    struct field field;
    fields_begin(&writer, buffer_slice(&line), &(struct wanted_names){.all = true}, arena);
    require(logfmt_read(buffer_slice(&line), &writer, &scratch));
    fields_end(&writer, &record, FIT);
    require(fields_find(&record, SLICE("k"), &field) && slice_equal(field.text, value));
    buffer_release(&writer.list);
    buffer_release(&scratch);
    buffer_release(&line);
}

static void fuzz(struct slice input, struct arena *arena) {
    check_round_trip(input, arena);
    run_on(input, "parse logfmt | set .a = .b, .c.d = 1 | unset .e", &output_logfmt, arena);
}
