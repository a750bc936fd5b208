/* The operations that use the clock. Spans are in nanoseconds, and above zero. */
#pragma once

#include "core/ops/ops.h"

/* Each key is the bytes of an int64_t: how long to hold its record. An empty key is no time. */
struct stage *delay_stage(struct pipeline *pipeline, struct key_maker spans);

/* Each key is the bytes of an int64_t: its record's time in microseconds. With an empty key a
 * record goes on at once. */
struct stage *replay_stage(struct pipeline *pipeline, struct key_maker times, double speed);

struct stage *throttle_stage(struct pipeline *pipeline, int64_t spacing);
struct stage *debounce_stage(struct pipeline *pipeline, struct key_maker key_maker, int64_t quiet);

/* With `empty_too`, the periods start with the run, and the rest runs for those with no record too.
 */
struct stage *window_stage(struct pipeline *pipeline, int64_t period, bool empty_too);

/* Raises a NOTE_QUIET for each input that has had no record for the span. */
struct stage *mark_silence_stage(struct pipeline *pipeline, int64_t span);

/* Marks a batch, so that the next stage lets go of what it holds, a span after the first of each
 * `count` records, unless they have all come. */
struct stage *mark_overdue_stage(struct pipeline *pipeline, uint64_t count, int64_t span);

/* Orders the records of live inputs by their stamps, and holds none for longer than `wait`. */
struct stage *reorder_stage(struct pipeline *pipeline, struct key_maker stamps, int64_t wait);
