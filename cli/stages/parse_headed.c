/* The formats with a header. The ordered step only points each row at its own. */
#include "cli/lang/paths.h"
#include "cli/plan/preamble.h"
#include "cli/stages/parse.h"
#include "core/stream/per_input.h"

struct headed_code {
    struct code code;
    const struct headed_format *format;
    struct arena headers; /* outlasts the sinks, since a later stage may hold the rows */
};

static void release_states(void *states) {
    per_input_release(states);
}

static void point_at_headers(void *local, struct batch *batch) {
    struct frame *frame = frame_start(local, batch);
    struct headed_code *code = (struct headed_code *)frame->code;
    struct rewrite rewrite = rewrite_begin(batch);
    for (struct record *old; (old = rewrite_next(&rewrite));) {
        struct header_state *state =
            PER_INPUT(frame->local, struct header_state, origin_input(old->origin));
        if (!code->format->take_line(state, record_text(old), &code->headers))
            continue;
        record_set_extra(old, arena_copy(&batch->arena, (struct slice){(const char *)&state->read,
                                                                       sizeof(void *)}));
        batch_append(batch, *old);
    }
}

static void make_fields(void *local, struct batch *batch) {
    struct frame *frame = frame_start(local, batch);
    const struct headed_format *format = ((const struct headed_code *)frame->code)->format;
    for (size_t i = 0; frame_at(frame, i); i++) {
        const void *header = NULL;
        memcpy((void *)&header, frame->record->extra, sizeof header);
        struct slice text = record_text(frame->record);
        fields_begin(&frame->fields, text, frame_wanted(frame), frame->arena);
        bool fits = format->add_cells(frame, header, text);
        if (!fits) {
            fields_begin(&frame->fields, text, frame_wanted(frame), frame->arena);
            frame_trouble(frame, format->trouble, text);
        }
        frame_end_fields(frame, fits ? FIT : UNFIT);
    }
}

static void lower_headed(const struct node *node, struct pipeline *pipeline) {
    sequential_stage(pipeline, (struct mapper){node->closure, point_at_headers}, NULL)
        ->explanation = "give each row its header";
    preamble_stages(node, pipeline);
    peek_stage(pipeline, (struct mapper){node->closure, make_fields})->explanation =
        wanted_explanation(&node->shape->wanted, pipeline->arena);
}

void build_headed_format(struct builder *builder, const struct headed_format *format) {
    parse_expect_header(builder);
    struct headed_code *code = builder_code(builder, sizeof *code);
    code->format = format;
    code->code.local_size = sizeof(struct per_input);
    code->code.release_local = release_states;
    arena_adopt(builder->arena, &code->headers);
    builder_describe(builder, lower_headed, frame_closure(&code->code, EFFECTS_VISIBLE),
                     ACROSS_RECORDS | READS_HEADER);
}
