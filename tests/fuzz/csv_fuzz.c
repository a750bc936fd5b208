#include "tests/fuzz/harness.h"

#include "cli/formats/csv.h"

static void fuzz(struct slice input, struct arena *arena) {
    struct buffer row = {0};
    csv_write_cell(&row, input, ',', false);
    struct csv_cells cells = {.rest = buffer_slice(&row), .separator = ','};
    struct slice cell;
    require(csv_next_cell(&cells, arena, &cell) && cells.done && !cells.malformed &&
            slice_equal(cell, input));
    buffer_release(&row);
    run_on(input, "parse csv", &output_csv, arena);
}
