#include "tests/fuzz/harness.h"

static void fuzz(struct slice input, struct arena *arena) {
    run_on(input, "parse syslog | set .at = time(.time), .shape = template", &output_table, arena);
}
