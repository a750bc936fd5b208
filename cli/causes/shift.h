/* Whether the rate of one kind of message has changed. Messages come in bursts, so the evidence is
 * weighed against how much the rate also varies where it has not changed. */
#pragma once

#include "cli/causes/trend.h"

/* The worse come first. */
enum change { CHANGE_NEW, CHANGE_MORE, CHANGE_GONE, CHANGE_LESS, NO_CHANGE };

struct shift {
    enum change change;
    double strength;
    double before, after; /* rates, in the unit of the lengths */
    int64_t time;
};

struct stakes {
    double kinds;   /* of message, each of which could stand out by luck */
    bool is_severe; /* so even one burst of it is news */
};

/* Finds the trend's own moment within the span of the whole log. */
struct shift shift_within(const struct trend *trend, const struct trend *whole,
                          struct stakes stakes);

/* Compares two sides, given the whole log of each, and its length in any unit. */
struct shift shift_between(const struct trend sides[2], const struct trend wholes[2],
                           const double lengths[2], struct stakes stakes);
