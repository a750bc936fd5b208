/* The header lines of CSV inputs as they were written, for the stages after the one that takes
 * them. Safe from any thread. */
#pragma once

#include "core/base/arena.h"

struct csv_title {
    struct slice line; /* padded; of no size if the input has no header */
    char separator;
};

/* They last as long as the arena. */
struct csv_titles *csv_titles_create(struct arena *arena);

void csv_titles_set(struct csv_titles *titles, size_t input, struct csv_title title);
struct csv_title csv_titles_get(struct csv_titles *titles, size_t input);

/* Whether any input so far has them between its cells. */
bool csv_titles_have_semicolons(const struct csv_titles *titles);
