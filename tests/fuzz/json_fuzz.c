#include "tests/fuzz/harness.h"

#include "cli/formats/quoted.h"
#include "tests/unit/json_oracle.h"

static void fuzz(struct slice input, struct arena *arena) {
    struct json_scanner scanner = {0};
    require(json_agrees(&scanner, input, arena));
    struct record *lines = NULL;
    size_t count = 0;
    for (struct slice rest = input; rest.size > 0;) {
        struct slice line = take_until(&rest, '\n');
        for (int turn = 0; turn < 6; turn++)
            require(json_skeletons_agree(&scanner, line));
        ARENA_PUSH(arena, lines, count, record_of(line, 0));
    }
    require(json_slots_agree(&scanner, lines, count, arena, &(size_t){0}));
    json_scanner_release(&scanner);
    run_on(
        input,
        "parse json | set .a.b = .c[-1], .prefix = keys, .d[0].e = . | unset .c[0], .a.z | map from_json(line)",
        &output_json, arena);
}
