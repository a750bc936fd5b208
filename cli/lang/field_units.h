/* The unit that a field's name gives its numbers: took_ms, elapsedNanos, size_kb. */
#pragma once

#include "cli/lang/expr.h"

struct field_unit {
    int64_t times, over; /* a number is that many seconds or bytes */
};

/* Of an expression that is a field, or one with a default. NULL if it names none of that type. */
const struct field_unit *field_unit_of(const struct expr *expr, enum type type);
