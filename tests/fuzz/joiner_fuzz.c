/* The joiner: every line is in one entry, and the entries are in the order of their first lines. */
#include "tests/fuzz/harness.h"

#include "cli/logs/joiner.h"

static void fuzz(struct slice input, struct arena *arena) {
    struct json_scanner json = {0};
    struct recogniser recogniser = {&(struct calendar){0}, &json, arena};
    struct joiner *joiner = joiner_create(&recogniser, late_lines_create(arena), false);
    struct batch entries = {0};
    size_t bytes = 0;
    for (uint64_t number = 1; input.size > 0; number++) {
        struct record line = record_of(take_until(&input, '\n'), number);
        bytes += line.text_size + 1;
        struct line_class class = line_class_of(&recogniser, record_text(&line), number % 4 > 0);
        joiner_add(joiner, &line, class, &entries);
        if (line.text_size % 7 == 0)
            joiner_keep(joiner);
        if (line.text_size % 11 == 0)
            joiner_pause(joiner, 0, &entries);
    }
    joiner_end(joiner, &entries);
    for (size_t i = 0; i < entries.count; i++) {
        bytes -= entries.records[i].text_size + 1;
        require(i == 0 || entries.records[i - 1].origin < entries.records[i].origin);
    }
    require(bytes == 0 && joiner->held == 0);
    batch_release(&entries);
    joiner_destroy(joiner);
    recogniser_release(&recogniser);
    json_scanner_release(&json);
}
