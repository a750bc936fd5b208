/* The baseline of a query: a second query, of the same text and other inputs, that runs first and
 * leaves its results in a hoard. The query's own thread makes the calls, but any may abandon it. */
#pragma once

#include "core/store/hoard.h"

struct query;

struct baseline {
    struct hoard hoard;
    pthread_mutex_t lock; /* guards `running` */
    struct query *running;
};

void baseline_init(struct baseline *baseline, const struct budget *budget);
void baseline_release(struct baseline *baseline);

/* Fills the hoard of the query's baseline afresh. False, having said why, unless all was read. */
bool baseline_read(struct query *query);
void baseline_abandon(struct baseline *baseline);
