/* The census: which fields and values of all the sightings are worth a look. It is the same however
 * the input was cut, and its size does not grow with the number of different values. */
#pragma once

#include "cli/causes/sightings.h"
#include "core/store/hoard.h"

enum { SKETCH_CELLS = 1 << 16, REGISTERS = 256 };

/* Counts by hash, which are never too low. Starts zeroed, and any thread may add to it. */
struct sketch {
    atomic_uint_least64_t records, chosen;
    atomic_uint_least32_t of_values[SKETCH_CELLS];    /* among the chosen */
    atomic_uint_least32_t of_fields[2][SKETCH_CELLS]; /* among all, and the chosen */
};

void sketch_add(struct sketch *sketch, const struct sightings *sightings, size_t records);

/* Numbers are counted by their first three digits: a step, of which there are so many. */
enum { STEPS_IN_DECADE = 900, DECADES = 27, NUMBER_STEPS = 2 * DECADES * STEPS_IN_DECADE + 1 };

/* The number at which a step starts, and whether it needs only two digits. */
double step_start(size_t step);
bool step_is_round(size_t step);

struct common_value {
    struct slice text;
    uint32_t hash;
    uint64_t chosen;
};

struct field_facts {
    struct slice written;
    unsigned traits;
    uint64_t count, chosen;
    struct common_value *values; /* commonest first */
    size_t value_count;
    atomic_uchar registers[REGISTERS];        /* of a HyperLogLog */
    atomic_uchar steps[NUMBER_STEPS / 8 + 1]; /* a bit for each that some number is in */
};

/* About how many different values it has. */
double field_distinct(const struct field_facts *field);

struct census {
    uint64_t least;              /* of the chosen records, that a cause must cover */
    struct field_facts **fields; /* by name */
    size_t field_count;
};

/* The result is in the arena. */
struct census census_take(const struct sketch *sketch, struct hoard *sightings, struct pool *pool,
                          struct arena *arena);
