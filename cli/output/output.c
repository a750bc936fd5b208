#include "cli/output/output.h"

#include <errno.h>

#include "cli/output/rendering.h"

#define ADDRESS_OF(name) &output_##name,

const struct output_format *const output_formats[] = {OUTPUT_FORMATS(ADDRESS_OF) NULL};

void output_write(const struct receiver *receiver, struct batch *batch, struct slice bytes) {
    int error = receiver->take(receiver->context, batch, bytes);
    if (error == 0)
        return;
    batch_settle(batch);
    if (error == EPIPE)
        batch_note(batch, (struct note){0, NOTE_ABANDONED, true, NO_ORIGIN, empty_slice});
    else
        batch_fail(batch, 0, NO_ORIGIN, "cannot write to stdout: %s", strerror(error));
}

struct stage *output_stage(struct pipeline *pipeline, struct code code, struct output_style style) {
    static const struct stage_type unrendered = {STAGE_TERMINAL, "give the records in order",
                                                 .ordered = &output_writing};
    struct output *output = ARENA_NEW(pipeline->arena, struct output);
    *output = (struct output){code, style, ARENA_NEW(pipeline->arena, struct columns)};
    hash_map_init(&output->columns->places, sizeof(size_t));
    arena_defer(pipeline->arena, columns_release, output->columns);
    return style.format ? style.format->lower(pipeline, output)
                        : output_append(pipeline, &unrendered, output);
}
