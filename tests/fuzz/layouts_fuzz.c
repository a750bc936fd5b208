/* The formats that go by a header or by a layout of the user's. */
#include "tests/fuzz/harness.h"

static void fuzz(struct slice input, struct arena *arena) {
    run_on(input, "parse table", &output_json, arena);
    run_on(input, "parse w3c | timechart by level", &output_table, arena);
    run_on(input, "parse like \"<time> [<a>] <level> <_>: <message>.\"", &output_pretty, arena);
}
