/* When a result's entries came, by level. A zeroed one is empty. One thread at a time. */
#pragma once

#include "cli/causes/trend.h"
#include "cli/explore/canvas.h"
#include "cli/explore/rows.h"

enum { STRIP_ERRORS, STRIP_WARNINGS, STRIP_REST, STRIPS };

struct histogram {
    struct trend strips[STRIPS];
    int64_t first, last;
    bool has_times;
    struct arena arena;
};

void histogram_add(struct histogram *histogram, const struct mark *marks, size_t count);

/* A line for each strip that has entries, and an axis that shows where `cursor` is, unless that is
 * NO_TIME. */
void histogram_draw(const struct histogram *histogram, struct canvas *canvas, int64_t cursor,
                    struct calendar calendar);

void histogram_release(struct histogram *histogram);
