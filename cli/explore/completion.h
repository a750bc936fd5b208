/* What may finish the word before the caret of a pipeline. */
#pragma once

#include "cli/explore/result.h"

/* Zero it, and set the arena, which gets the choices. */
struct completion {
    struct arena *arena;
    struct slice typed; /* what a choice would replace */
    struct slice *choices;
    size_t count;
};

/* Fields and values come from the rows that the results have at hand. */
void completion_find(struct completion *completion, struct slice before,
                     struct result *const *results, size_t result_count);

/* What all the choices start with. */
struct slice completion_common(const struct completion *completion);
