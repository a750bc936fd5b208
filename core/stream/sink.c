#include "core/stream/sink.h"

#include <stdlib.h>

#include "core/base/memory.h"

struct sink *sink_wrap(struct sink model) {
    struct sink *sink = memory_zeroed(1, size_max(model.type->size, sizeof *sink));
    *sink = model;
    return sink;
}

void *sink_local(struct sink *sink) {
    if (!sink->local)
        sink->local = closure_open(&sink->stage->closure);
    return sink->local;
}

enum flow sink_begin(struct sink *sink, uint64_t source_size) {
    enum flow flow = FLOW_CONTINUE;
    for (; sink && flow == FLOW_CONTINUE; sink = sink->downstream) {
        bool sized = flags_have(sink->stage->incoming, SIZED);
        if (sink->type->begin)
            flow = sink->type->begin(sink, sized ? source_size : UNKNOWN_SIZE);
    }
    return flow;
}

/* A stage with state must also know first that its input has not broken off. */
static bool needs_line_numbers(const struct stage *stage) {
    return !stage->reads_only_text &&
           !(stage->type->kind == STAGE_STATELESS && stage->closure.ignores_line_numbers);
}

enum flow sink_accept(struct sink *sink, struct batch *batch) {
    enum flow flow = FLOW_CONTINUE;
    for (; sink; sink = sink->downstream) {
        if (needs_line_numbers(sink->stage))
            batch_await_numbers(batch);
        sink->received += batch->count;
        flow = sink->type->accept ? sink->type->accept(sink, batch) : FLOW_CONTINUE;
        batch_settle(batch);
    }
    return flow;
}

void sink_destroy(struct sink *sink) {
    while (sink) {
        struct sink *downstream = sink->downstream;
        if (sink->type->release)
            sink->type->release(sink);
        if (sink->local)
            closure_close(&sink->stage->closure, sink->local);
        if (sink->counts && sink->run->received)
            sink->run->received[sink->stage->index] += sink->received;
        budget_claim(sink->run->budget, &sink->claim, 0);
        free(sink);
        sink = downstream;
    }
}

bool stage_claim(const struct stage *stage, const struct run *run, size_t *claim, size_t held,
                 struct batch *batch) {
    if (budget_claim(run->budget, claim, held))
        return true;
    size_t limit = budget_limit(run->budget);
    batch_fail(batch, batch->count, NO_ORIGIN,
               "'%s' needs more than %sthe memory budget of %zu bytes, and cannot spill",
               stage->label, held > limit ? "" : "the others have left of ", limit);
    return false;
}
