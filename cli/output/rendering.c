#include "cli/output/rendering.h"

struct stage *output_append(struct pipeline *pipeline, const struct stage_type *type,
                            struct output *output) {
    return pipeline_append(pipeline, type, sizeof(struct stage), 0,
                           frame_closure(&output->code, EFFECTS_VISIBLE));
}

enum flow write_rendered(struct sink *sink, struct batch *batch) {
    const struct output_style *style = &output_of(sink)->style;
    output_write(style->receiver, batch, style->format ? buffer_slice(&batch->bytes) : empty_slice);
    return FLOW_CONTINUE;
}

const struct sink_type output_writing = {.accept = write_rendered};

/* What a record took to render is taken back, so that a batch stays small, unless a note needs it.
 */
struct checkpoint {
    struct arena arena;
    size_t note_count;
    struct record record;
};

static struct checkpoint checkpoint_of(const struct frame *frame) {
    return (struct checkpoint){*frame->arena, frame->batch->note_count, *frame->record};
}

static void return_to(struct frame *frame, const struct checkpoint *checkpoint) {
    if (frame->batch->note_count > checkpoint->note_count)
        return;
    arena_rewind(frame->arena, &checkpoint->arena);
    *frame->record = checkpoint->record;
}

static enum flow render_lines(struct sink *sink, struct batch *batch) {
    const struct output_style *style = &output_of(sink)->style;
    struct frame *frame = frame_start(sink_local(sink), batch);
    batch->bytes.size = 0;
    for (size_t i = 0; frame_at(frame, i); i++) {
        struct checkpoint checkpoint = checkpoint_of(frame);
        style->format->write_line(frame, &batch->bytes);
        buffer_push(&batch->bytes, style->terminator);
        return_to(frame, &checkpoint);
    }
    return FLOW_CONTINUE;
}

const struct sink_type output_rendering_lines = {.accept = render_lines};

struct stage *lower_lines(struct pipeline *pipeline, struct output *output) {
    static const struct stage_type type = {STAGE_TERMINAL, "render in parallel, write in order",
                                           .worker = &output_rendering_lines,
                                           .ordered = &output_writing};
    return output_append(pipeline, &type, output);
}

static void render_rows(struct sink *sink, struct batch *batch) {
    const struct output *output = output_of(sink);
    struct frame *frame = frame_start(sink_local(sink), batch);
    batch->bytes.size = 0;
    for (size_t i = 0; frame_at(frame, i); i++) {
        struct checkpoint checkpoint = checkpoint_of(frame);
        bool has_header = output->columns->count > 0;
        const struct value *cells = columns_take_cells(frame, output->columns);
        if (cells && !has_header)
            output->style.format->write_row(frame, output, NULL);
        if (cells)
            output->style.format->write_row(frame, output, cells);
        return_to(frame, &checkpoint);
    }
}

static enum flow render_rows_early(struct sink *sink, struct batch *batch) {
    batch->handover = output_of(sink)->columns->are_written ? &batch->bytes : NULL;
    if (batch->handover)
        render_rows(sink, batch);
    return FLOW_CONTINUE;
}

static enum flow write_rows(struct sink *sink, struct batch *batch) {
    struct columns *columns = output_of(sink)->columns;
    if (!batch->handover)
        render_rows(sink, batch);
    columns->are_written = columns->count > 0;
    return write_rendered(sink, batch);
}

struct stage *lower_rows(struct pipeline *pipeline, struct output *output) {
    static const struct sink_type rendering = {.accept = render_rows_early};
    static const struct sink_type writing = {.accept = write_rows};
    static const struct stage_type type = {
        STAGE_TERMINAL, "the first record sets the columns; then render in parallel",
        .worker = &rendering, .ordered = &writing};
    return output_append(pipeline, &type, output);
}
