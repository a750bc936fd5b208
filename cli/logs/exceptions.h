/* The types of exceptions, in traces and in loggers' fields. Text must be padded, and what is not
 * found is empty. */
#pragma once

#include "cli/logs/entry.h"

/* The type that a line opens with, as in "java.io.IOException: closed". */
struct slice exception_leading(struct slice line);

/* The one that was thrown last, of an entry's text and its message. */
struct slice exception_of_entry(struct recogniser *recogniser, struct slice text,
                                struct slice message);

/* Whether a field's name starts as those do that hold an exception's type or trace. */
bool exception_may_be_in(struct slice name);
