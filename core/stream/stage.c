#include "core/stream/stage.h"

#include <assert.h>

void pipeline_init(struct pipeline *pipeline, struct arena *arena, unsigned characteristics) {
    flags_t flags = (characteristics & SOURCE_ORDERED ? SETS(ORDERED) : 0) |

                    (characteristics & SOURCE_SIZED ? SETS(SIZED) : 0);
    *pipeline = (struct pipeline){.arena = arena,
                                  .source_flags = flags_allowed(flags, HELD_BY_SOURCE),
                                  .interleaved = characteristics & SOURCE_INTERLEAVED,
                                  .merged = characteristics & SOURCE_MERGED};
}

void *pipeline_append(struct pipeline *pipeline, const struct stage_type *type, size_t size,
                      flags_t flags, struct closure closure) {
    assert(!pipeline->last || pipeline->last->type->kind != STAGE_TERMINAL);
    struct stage *stage = arena_zeroed(pipeline->arena, size);
    *stage = (struct stage){
        .type = type,
        .upstream = pipeline->last,
        .index = pipeline->count++,
        .label = type->strategy,
        .closure = closure,
        .own = flags_allowed(flags,
                             type->kind == STAGE_TERMINAL ? HELD_BY_TERMINAL : HELD_BY_OPERATION),
        .demand = ALL_RECORDS,
    };
    *(pipeline->last ? &pipeline->last->downstream : &pipeline->first) = stage;
    pipeline->last = stage;
    return stage;
}

bool pipeline_keeps_input_order(const struct pipeline *pipeline) {
    for (const struct stage *stage = pipeline->first; stage; stage = stage->downstream)
        if (stage->type->kind == STAGE_BARRIER && flags_have(stage->own, ORDERED))
            return false;
    return true;
}

bool pipeline_is_interleaved(const struct pipeline *pipeline) {
    return pipeline->interleaved && pipeline_keeps_input_order(pipeline);
}

struct stage *stage_next(const struct stage *stage) {
    struct stage *next = stage->downstream;
    while (next && next->removed)
        next = next->downstream;
    return next;
}

struct stage *stage_previous(const struct stage *stage) {
    struct stage *previous = stage->upstream;
    while (previous && previous->removed)
        previous = previous->upstream;
    return previous;
}

void *closure_open(const struct closure *closure) {
    return closure->open ? closure->open(closure->code) : closure->code;
}

void closure_close(const struct closure *closure, void *local) {
    if (closure->close)
        closure->close(local);
}
