/* -o json: an object for each record. */
#include "cli/output/rendering.h"
#include "cli/values/utf8.h"

static void render_json(struct frame *frame, struct buffer *out) {
    size_t count = 0;
    const struct field *fields = fields_to_write(frame, &count);
    size_t begin = out->size;
    fields_write_json(out, fields, count, frame->arena);
    struct slice json = slice_after(buffer_slice(out), begin);
    if (utf8_is_valid(json))
        return;
    out->size = begin;
    utf8_write_valid(out, arena_copy(frame->arena, json));
}

const struct output_format output_json = {
    .name = "json", .lower = lower_lines, .write_line = render_json};
