/* The wrapping spliterator: a source and a segment's sinks, together a source again.
 *
 * Whoever pulls from it does its work. A lane takes a batch from upstream, runs it through its own
 * sink chain and parks it in the reorder window. The lane that finds the oldest batch there runs
 * the ordered sink on it, and leaves with it. */
#pragma once

#include "core/stream/plan.h"
#include "core/stream/sink.h"

/* Borrows `upstream`, and `shared`, which the last stage opened. Lanes must have indexes below the
 * pool's parallelism. If `reports`, the notes go to the run as they leave. */
struct spliterator *segment_wrap(struct spliterator *upstream, const struct segment_plan *plan,
                                 void *shared, struct run *run, bool reports);

/* Whether a fatal note has left the segment, or the run was abandoned. Not while it is being
 * pulled. */
bool segment_failed(const struct spliterator *source);
