/* Evaluating one expression for a whole batch before the next. The values and the notes are those
 * that going record by record would give. Arrays are in the frame's arena, and each call may leave
 * the batch shorter, if it fails. */
#pragma once

#include "cli/lang/frame.h"

struct value *batchwise_evaluate(struct frame *frame, const struct expr *expr);

/* One such array for each of the expressions. */
struct value **batchwise_evaluate_all(struct frame *frame, struct expr *const *exprs, size_t count);

/* Gives each record the key that frame_write_key makes of its values in these arrays, which it
 * turns into texts. */
void batchwise_keys(struct frame *frame, struct value *const *columns, size_t width,
                    struct slice *keys);
