/* The rows of `timechart`, as columns that stand on an axis of time. */
#pragma once

#include "cli/values/calendar.h"
#include "cli/values/value.h"

/* Starts zeroed. One thread at a time. */
struct chart {
    size_t series, periods;
    struct buffer times;   /* of struct instant */
    struct buffer amounts; /* of double, by period and then series; NAN where there is none */
    bool has_fractions;
    bool is_unfit; /* some cell cannot be drawn as a column */
};

struct chart_style {
    size_t width, height; /* of the screen */
    bool color, utf8;
    bool stacks;      /* the series add up; if not, each has a panel of its own */
    bool only_latest; /* leave out the early periods that do not fit, and do not wrap */
    struct calendar *calendar;
};

/* The first cell is the time. */
void chart_add_row(struct chart *chart, const struct value *cells, size_t count);

/* False, with nothing written, if it is better shown as a table. */
bool chart_write(const struct chart *chart, const struct slice *names, struct chart_style style,
                 struct buffer *out);

void chart_release(struct chart *chart);
