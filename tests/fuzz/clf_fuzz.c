#include "tests/fuzz/harness.h"

static void fuzz(struct slice input, struct arena *arena) {
    run_on(input, "parse clf | set .at = time(.time), .shape = template", &output_json, arena);
}
