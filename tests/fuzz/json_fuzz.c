#include "tests/fuzz/harness.h"

#include "tests/unit/json_oracle.h"

static void fuzz(struct slice input, struct arena *arena) {
    struct json_scanner scanner = {0};
    require(json_agrees(&scanner, input, arena));
    json_scanner_release(&scanner);
    run_on(
        input,
        "parse json | set .a.b = .c[-1], .prefix = keys, .d[0].e = . | unset .c[0], .a.z | map from_json(line)",
        OUTPUT_JSON, arena);
}
