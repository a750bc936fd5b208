/* The lexer, the parser and the compiler, and whatever they accept run over a few lines. */
#include "tests/fuzz/harness.h"

static void fuzz(struct slice input, struct arena *arena) {
    /* Each replace() may square a text's size. */
    const char *replace = memmem(input.bytes, input.size, "replace", 7);
    if (replace && strstr(replace + 1, "replace"))
        return;
    struct slice lines = SLICE(
        "{\"a\":{\"b\":[1,2.5,\"x\",{}]},\"ms\":-9223372036854775808,\"ts\":\"2026-03-14T09:00:15Z\",\"n\":null}\n"
        "a=1 b=\"c d\" 1e999 \xc3\xa9\xff\n\n12 0.5 99999999999999999999\n");
    size_t formats = 0;
    while (output_formats[formats])
        formats++;
    run_pipeline(input, MODE_WHOLE, output_formats[input.size % (formats + 1)], lines, arena);
}
