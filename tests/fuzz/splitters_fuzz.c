/* Finding records: JSON values in any layout, entries of several lines, and their neighbours. */
#include "tests/fuzz/harness.h"

static void fuzz(struct slice input, struct arena *arena) {
    struct query_settings json = {.program.style.format = &output_json, .input.json = true};
    require(run_with(SLICE("map from_json, lineno"), json, input, arena).bytes != NULL);
    run_on(input, "multiline /^\\S/ | filter \"a\" context=2", &output_text, arena);
}
