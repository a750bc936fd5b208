/* Finding the last records of an input. Of an input that is `growing`, a record that lacks its end
 * is not one of them, but comes after them. */
#pragma once

#include "core/base/budget.h"
#include "core/source/reader.h"
#include "core/stream/splitter.h"

struct tail {
    const struct splitter *splitter;
    uint64_t count;
    bool growing;
};

/* Where they start, found by `read_at` from the end. Zero if that fails, so that whoever reads on
 * meets the failure. */
uint64_t tail_offset(struct reader *reader, struct tail tail);

/* Takes `inner` over, and drops all but those records of what it gives until its end or, if it is
 * growing, its first pause. Fails if they need more than the budget allows. */
struct reader *tail_reader(struct reader *inner, struct tail tail, struct budget *budget);
