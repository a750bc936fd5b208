/* -o markdown: a table whose cells stay text. */
#include "cli/formats/markdown.h"
#include "cli/output/rendering.h"

static void render_markdown_row(struct frame *frame, const struct output *output,
                                const struct value *cells) {
    struct buffer *out = &frame->batch->bytes;
    for (size_t i = 0; i < output->columns->count; i++) {
        buffer_append(out, SLICE("| "));
        struct slice name = output->columns->names[i];
        bool is_code =
            cells && (slice_equal(name, SLICE("pattern")) || slice_equal(name, SLICE("cause")));
        (is_code ? markdown_write_code : markdown_write_cell)(out,
                                                              !cells ? output->columns->names[i]
                                                              : value_is_absent(cells[i])
                                                                  ? empty_slice
                                                                  : frame_text(frame, cells[i]),
                                                              &frame->scratch);
        buffer_push(out, ' ');
    }
    buffer_append(out, SLICE("|\n"));
    buffer_repeat(out, SLICE("| --- "), cells ? 0 : output->columns->count);
    buffer_append(out, cells ? SLICE("") : SLICE("|\n"));
}

const struct output_format output_markdown = {
    .name = "markdown", .lower = lower_rows, .write_row = render_markdown_row};
