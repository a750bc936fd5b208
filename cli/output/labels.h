/* Short names for the inputs: without the directory that they share, or a .log. */
#pragma once

#include "cli/input/catalog.h"
#include "cli/values/calendar.h"
#include "core/base/buffer.h"

/* Starts zeroed. One thread at a time. */
struct labels {
    size_t count;  /* of the inputs that it has seen */
    size_t shared; /* bytes at the start of every name */
    size_t width;  /* of the widest label; zero while there is one input */
    struct buffer label;
    size_t input; /* whose label that is, plus one */
};

/* Harmless, and filled to the width. It lasts until the next call. */
struct slice labels_get(struct labels *labels, const struct catalog *catalog, size_t input,
                        size_t widest);

/* The line that says whose clock the times on a terminal are on. */
void write_zone_title(const struct calendar *calendar, bool color, struct buffer *out);
