/* -o text: each record as it is. */
#include "cli/output/highlight.h"
#include "cli/output/rendering.h"

static enum flow render_plain(struct sink *sink, struct batch *batch) {
    char terminator = output_of(sink)->style.terminator;
    batch->bytes.size = 0;
    size_t size = batch->count;
    for (size_t i = 0; i < batch->count; i++)
        size += batch->records[i].text_size;
    char *to = buffer_reserve(&batch->bytes, size);
    for (size_t i = 0; i < batch->count; i++) {
        copy_padded(to, record_text(&batch->records[i]));
        to += batch->records[i].text_size;
        *to++ = terminator;
    }
    batch->bytes.size = size;
    return FLOW_CONTINUE;
}

static struct stage *lower_text(struct pipeline *pipeline, struct output *output) {
    static const struct sink_type rendering = {.accept = render_plain};
    static const struct stage_type type = {STAGE_TERMINAL, "render in parallel, write in order",
                                           .worker = &rendering, .ordered = &output_writing};
    if (output->style.color && output->code.shape->sought_count > 0)
        return lower_lines(pipeline, output);
    struct stage *stage = output_append(pipeline, &type, output);
    stage->reads_only_text = true;
    return stage;
}

const struct output_format output_text = {
    .name = "text", .lower = lower_text, .writes_text = true, .write_line = highlight_write};
