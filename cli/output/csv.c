/* -o csv and -o tsv. */
#include "cli/formats/csv.h"
#include "cli/output/rendering.h"

static void render_csv_row(struct frame *frame, const struct output *output,
                           const struct value *cells) {
    struct buffer *out = &frame->batch->bytes;
    char separator = output->style.format->separator;
    size_t begin = out->size;
    for (size_t i = 0; i < output->columns->count; i++) {
        if (i > 0)
            buffer_push(out, separator);
        struct slice text = !cells                      ? output->columns->names[i]
                            : value_is_absent(cells[i]) ? empty_slice
                                                        : frame_text(frame, cells[i]);
        csv_write_cell(out, text, separator, !output->code.scope->raw);
    }
    /* An empty line would be skipped by whoever reads it. */
    if (out->size == begin)
        buffer_append(out, SLICE("\"\""));
    buffer_push(out, output->style.terminator);
}

const struct output_format output_csv = {
    .name = "csv", .lower = lower_rows, .write_row = render_csv_row, .separator = ','};

const struct output_format output_tsv = {
    .name = "tsv", .lower = lower_rows, .write_row = render_csv_row, .separator = '\t'};
