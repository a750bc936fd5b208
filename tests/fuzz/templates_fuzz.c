/* A layout of `parse like`, or the inside of an f-string, and then the lines to use it on. */
#include "tests/fuzz/harness.h"

#include "cli/formats/quoted.h"

static void fuzz(struct slice input, struct arena *arena) {
    struct slice written = take_until(&input, '\n');
    /* A quote would start more of a pipeline, which another target tries. */
    if (slice_has(written, '"') || memmem(written.bytes, written.size, "lines", 5))
        return;
    run_pipeline(slice_of(arena_printf(arena, "parse like \"%.*s\"", SLICE_ARGS(written))),
                 MODE_WHOLE, &output_json, input, arena);
    run_pipeline(slice_of(arena_printf(arena, "map f\"%.*s\"", SLICE_ARGS(written))), MODE_WHOLE,
                 &output_text, input, arena);
}
