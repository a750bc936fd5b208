/* Noticing that an input whose times have no zone was written in another than it is read in. */
#pragma once

#include "cli/input/clocks.h"
#include "cli/report/report.h"

/* What the result depends on. */
struct zone_stakes {
    bool present; /* how the times lie to the present, or to a time with a zone */
    bool others;  /* how they lie to those of other inputs */
};

void check_zones(struct clocks *clocks, struct zone_stakes stakes, struct report *report);
