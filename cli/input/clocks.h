/* The clocks of one run's inputs: the zone of each, its year, and where it repeats an hour. An
 * input is read for this only once a time in it needs that. Safe from any thread. */
#pragma once

#include "cli/input/catalog.h"
#include "cli/input/survey.h"
#include "cli/lang/scope.h"

struct zone_rule {
    const char *pattern; /* of an input's name, or of its last part */
    struct calendar calendar;
};

struct zone_rules {
    struct zone_rule *each; /* the last that matches wins */
    size_t count;
};

struct clocks {
    struct catalog *catalog; /* borrowed, as is the rest */
    const struct scope *scope;
    struct zone_rules rules;
    pthread_mutex_t lock; /* guards adding */
    struct arena arena;
    _Atomic(_Atomic(struct input_clock *) *) pages[(ORIGIN_MAX_INPUTS + 1) / CATALOG_PAGE];
};

extern const struct clock_keeper clocks_keeper;

void clocks_init(struct clocks *clocks, struct catalog *catalog, const struct scope *scope,
                 struct zone_rules rules);
void clocks_release(struct clocks *clocks);

/* Passes on the text of an input that cannot be read at any offset, and surveys it on the way. */
struct reader *clocks_watch(struct clocks *clocks, size_t input, struct reader *text);

struct clock_report {
    const struct calendar *calendar;
    int64_t modified; /* or zero */
    struct sighting first, last;
};

/* The ends of an input that can only be read in order are those that have been watched so far,
 * unless it can be read again and `reads_all`. */
struct clock_report clocks_report(struct clocks *clocks, size_t input, bool reads_all);

/* Without `first` and `last`, and so without reading. */
struct clock_report clocks_recall(struct clocks *clocks, size_t input);
