/* -o logfmt: key=value for each field. */
#include "cli/formats/logfmt.h"
#include "cli/output/rendering.h"

static void render_logfmt(struct frame *frame, struct buffer *out) {
    size_t count = 0;
    const struct field *fields = fields_to_write(frame, &count);
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            buffer_push(out, ' ');
        logfmt_write_key(out, fields[i].name);
        buffer_push(out, '=');
        logfmt_write_value(out, frame_text(frame, value_of_spelled(fields[i].spelling,
                                                                   fields[i].text, frame->arena)));
    }
}

const struct output_format output_logfmt = {
    .name = "logfmt", .lower = lower_lines, .write_line = render_logfmt};
