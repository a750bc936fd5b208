#include "cli/causes/census.h"

#include <math.h>
#include <stdlib.h>

#include "core/base/hash.h"

enum { FEWEST_RECORDS = 3, LEAST_SHARE = 100, SMALLEST_DECADE = -9, ZERO_STEP = NUMBER_STEPS / 2 };

static void add_to(atomic_uint_least32_t *cell, uint32_t count) {
    if (count > 0 && atomic_load_explicit(cell, memory_order_relaxed) < UINT32_MAX / 2)
        atomic_fetch_add_explicit(cell, count, memory_order_relaxed);
}

void sketch_add(struct sketch *sketch, const struct sightings *sightings, size_t records) {
    sketch->records += records;
    sketch->chosen += sightings->time_count;
    for (size_t i = 0; i < sightings->field_count; i++) {
        const struct seen_field *field = &sightings->fields[i];
        size_t cell = field->hash % SKETCH_CELLS;
        add_to(&sketch->of_fields[0][cell], field->count);
        add_to(&sketch->of_fields[1][cell], field->chosen);
    }
    for (size_t i = 0; i < sightings->value_count; i++)
        add_to(&sketch->of_values[sightings->values[i].hash % SKETCH_CELLS],
               sightings->values[i].chosen);
}

static size_t step_of(double number) {
    double digits = fabs(number);
    if (digits < 1e-9)
        return ZERO_STEP;
    int decade = 2;
    for (; digits >= 1000 && decade < SMALLEST_DECADE + DECADES - 1; decade++)
        digits /= 10;
    for (; digits < 99.999999; decade--)
        digits *= 10;
    size_t from_zero = (size_t)(decade - SMALLEST_DECADE) * STEPS_IN_DECADE +
                       (digits < 999 ? (size_t)(digits + 1e-6) : 999) - 99;
    return number > 0 ? ZERO_STEP + from_zero : ZERO_STEP - from_zero;
}

static size_t steps_from_zero(size_t step) {
    return step > ZERO_STEP ? step - ZERO_STEP : ZERO_STEP - step;
}

double step_start(size_t step) {
    if (step == ZERO_STEP)
        return 0;
    size_t index = steps_from_zero(step) - 1;
    int64_t digits = (int64_t)(index % STEPS_IN_DECADE) + 100;
    int power = (int)(index / STEPS_IN_DECADE) + SMALLEST_DECADE - 2;
    double size =
        power < 0 ? number_of_scaled(digits, -power).real : (double)digits * pow(10, power);
    return step > ZERO_STEP ? size : -size;
}

bool step_is_round(size_t step) {
    return step == ZERO_STEP || steps_from_zero(step) % 10 == 1;
}

double field_distinct(const struct field_facts *field) {
    double sum = 0;
    double empty = 0;
    for (size_t i = 0; i < REGISTERS; i++) {
        sum += ldexp(1, -field->registers[i]);
        empty += field->registers[i] == 0;
    }
    double estimate = 0.718 * REGISTERS * REGISTERS / sum;
    return estimate < 2.5 * REGISTERS && empty > 0 ? REGISTERS * log(REGISTERS / empty) : estimate;
}

struct counting {
    const struct sketch *sketch;
    uint64_t least, least_of_all;
    pthread_mutex_t lock; /* guards the rest, and all of a field that is not atomic */
    struct arena *arena;
    struct hash_map fields; /* to candidates */
    struct hash_map values; /* from a field's address and a text, to an index plus one */
    struct buffer key;
};

/* A field that the sketch does not rule out. Its facts are large, so only a common one gets any. */
struct candidate {
    uint64_t count, chosen;
    struct field_facts *facts;
};

static bool is_common(const struct counting *counting, uint64_t count, uint64_t chosen) {
    return count >= counting->least_of_all || chosen >= counting->least;
}

static struct candidate *candidate_of(struct counting *counting, const struct sightings *sightings,
                                      const struct seen_field *seen) {
    size_t cell = seen->hash % SKETCH_CELLS;
    struct slice written = {sightings->texts + seen->offset, seen->size};
    return is_common(counting, counting->sketch->of_fields[0][cell],
                     counting->sketch->of_fields[1][cell])
               ? hash_map_intern(&counting->fields, written, hash_bytes(written))
               : NULL;
}

static void count_candidates(void *context, size_t lane, const struct hoarded *block,
                             struct slice bytes) {
    (void)lane, (void)block;
    struct counting *counting = context;
    struct sightings sightings = sightings_of(bytes);
    pthread_mutex_lock(&counting->lock);
    for (const struct seen_field *seen = sightings.fields;
         seen < sightings.fields + sightings.field_count; seen++) {
        struct candidate *candidate = candidate_of(counting, &sightings, seen);
        if (candidate) {
            candidate->count += seen->count;
            candidate->chosen += seen->chosen;
        }
    }
    pthread_mutex_unlock(&counting->lock);
}

/* NULL for one that is too rare to matter. */
static struct field_facts *facts_of(struct counting *counting, const struct sightings *sightings,
                                    const struct seen_field *seen) {
    struct candidate *candidate = candidate_of(counting, sightings, seen);
    if (!candidate || !is_common(counting, candidate->count, candidate->chosen))
        return NULL;
    if (!candidate->facts) {
        candidate->facts = ARENA_NEW(counting->arena, struct field_facts);
        candidate->facts->written =
            arena_copy(counting->arena, hash_map_key(&counting->fields, candidate));
        candidate->facts->count = candidate->count;
        candidate->facts->chosen = candidate->chosen;
    }
    candidate->facts->traits |= seen->traits;
    return candidate->facts;
}

static void count_common(struct counting *counting, struct field_facts *field,
                         const struct seen_value *seen, struct slice text) {
    pthread_mutex_lock(&counting->lock);
    buffer_replace(&counting->key, (struct slice){(const char *)&field, sizeof(void *)});
    buffer_append(&counting->key, text);
    struct slice key = buffer_slice(&counting->key);
    uint64_t *number = hash_map_intern(&counting->values, key, hash_bytes(key));
    if (*number == 0) {
        struct common_value value = {arena_copy(counting->arena, text), seen->hash};
        ARENA_PUSH(counting->arena, field->values, field->value_count, value);
        *number = field->value_count;
    }
    field->values[*number - 1].chosen += seen->chosen;
    pthread_mutex_unlock(&counting->lock);
}

static void count_distinct(struct field_facts *field, uint32_t hash) {
    atomic_uchar *cell = &field->registers[hash % REGISTERS];
    unsigned char rank = (unsigned char)(__builtin_clz(hash | (REGISTERS - 1)) + 1);
    unsigned char known = atomic_load_explicit(cell, memory_order_relaxed);
    while (known < rank && !atomic_compare_exchange_weak(cell, &known, rank))
        continue;
}

static void count_number(struct field_facts *field, struct slice text) {
    struct number number;
    if (!number_read_padded(text, &number))
        return;
    size_t step = step_of(number.real);
    unsigned char bit = (unsigned char)(1U << step % 8);
    if (!(atomic_load_explicit(&field->steps[step / 8], memory_order_relaxed) & bit))
        field->steps[step / 8] |= bit;
}

static void count_values(struct counting *counting, const struct sightings *sightings,
                         const struct seen_field *field, struct field_facts *facts) {
    const struct seen_value *values = sightings->values + field->first_value;
    for (const struct seen_value *seen = values; seen < values + field->value_count; seen++) {
        if (seen->size == UNNAMED)
            continue;
        struct slice text = {sightings->texts + seen->offset, seen->size};
        count_distinct(facts, seen->hash);
        if (!(field->traits & FIELD_HAS_NON_NUMBERS))
            count_number(facts, text);
        if (counting->sketch->of_values[seen->hash % SKETCH_CELLS] >= counting->least &&
            seen->chosen > 0)
            count_common(counting, facts, seen, text);
    }
}

static void count_block(void *context, size_t lane, const struct hoarded *block,
                        struct slice bytes) {
    (void)lane, (void)block;
    struct counting *counting = context;
    struct sightings sightings = sightings_of(bytes);
    struct arena arena = {0};
    struct field_facts **fields = ARENA_ARRAY(&arena, struct field_facts *, sightings.field_count);
    pthread_mutex_lock(&counting->lock);
    for (size_t i = 0; i < sightings.field_count; i++)
        fields[i] = facts_of(counting, &sightings, &sightings.fields[i]);
    pthread_mutex_unlock(&counting->lock);
    for (size_t i = 0; i < sightings.field_count; i++)
        if (fields[i])
            count_values(counting, &sightings, &sightings.fields[i], fields[i]);
    arena_release(&arena);
}

static int compare_values(const void *a, const void *b) {
    const struct common_value *left = a;
    const struct common_value *right = b;
    return left->chosen != right->chosen ? (left->chosen < right->chosen ? 1 : -1)
                                         : slice_compare(left->text, right->text);
}

static int compare_fields(const void *a, const void *b) {
    return slice_compare((*(struct field_facts *const *)a)->written,
                         (*(struct field_facts *const *)b)->written);
}

struct census census_take(const struct sketch *sketch, struct hoard *sightings, struct pool *pool,
                          struct arena *arena) {
    struct counting counting = {sketch, size_max(sketch->chosen / LEAST_SHARE, FEWEST_RECORDS),
                                size_max(sketch->records / LEAST_SHARE, FEWEST_RECORDS),
                                PTHREAD_MUTEX_INITIALIZER, arena};
    hash_map_init(&counting.fields, sizeof(struct candidate));
    hash_map_init(&counting.values, sizeof(uint64_t));
    hoard_scan(sightings, pool, count_candidates, &counting);
    hoard_scan(sightings, pool, count_block, &counting);
    struct census census = {counting.least,
                            ARENA_ARRAY(arena, struct field_facts *, counting.fields.count)};
    size_t cursor = 0;
    for (const struct candidate *at; (at = hash_map_next(&counting.fields, &cursor));) {
        if (!at->facts)
            continue;
        struct field_facts *field = census.fields[census.field_count++] = at->facts;
        if (field->value_count > 0)
            qsort(field->values, field->value_count, sizeof *field->values, compare_values);
        while (field->value_count > 0 &&
               field->values[field->value_count - 1].chosen < census.least)
            field->value_count--;
    }
    qsort((void *)census.fields, census.field_count, sizeof(void *), compare_fields);
    hash_map_release(&counting.fields);
    hash_map_release(&counting.values);
    buffer_release(&counting.key);
    return census;
}
