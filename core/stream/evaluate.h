/* Evaluation: running a plan over a source, leg by leg. */
#pragma once

#include "core/stream/plan.h"
#include "core/stream/run.h"

/* Consumes the plan's pipeline, which can be done once. The calling thread works, and is the only
 * one to wait for input; the pool's threads join in while there is enough. The source is borrowed.
 * Returns false if a fatal note was reported, or the run was abandoned.
 *
 * Any thread may abandon it: withdraw its budget, cancel the source, and call relays_abandon. Each
 * stage then stops within a batch or so, and emits nothing of what it holds. */
bool evaluate(const struct plan *plan, struct spliterator *source, struct run *run);
