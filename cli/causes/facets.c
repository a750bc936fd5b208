#include "cli/causes/facets.h"

#include <math.h>
#include <stdlib.h>

#include "cli/causes/field_names.h"
#include "cli/values/json_text.h"
#include "core/base/hash.h"

enum { MOST_CUTS = CODES - 2, MANY_VALUES = 50, SELDOM_REPEATED = 10 };

struct cuts {
    double *each;
    size_t count;
};

static struct cuts list_steps(const struct field_facts *field, bool only_round,
                              struct arena *arena) {
    struct cuts cuts = {0};
    for (size_t step = 0; step < NUMBER_STEPS; step++) {
        if (step % 8 == 0 && !field->steps[step / 8])
            step += 7;
        else if (field->steps[step / 8] >> step % 8 & 1 && (!only_round || step_is_round(step)))
            ARENA_PUSH(arena, cuts.each, cuts.count, step_start(step));
    }
    return cuts;
}

/* The lowest step is no cut, as nothing is below it. */
static struct cuts thin_out(const struct field_facts *field, struct cuts steps,
                            struct arena *arena) {
    steps = steps.count > MOST_CUTS ? list_steps(field, true, arena) : steps;
    size_t stride = steps.count / MOST_CUTS + 1;
    struct cuts cuts = {steps.each};
    for (size_t i = stride; i < steps.count; i += stride)
        cuts.each[cuts.count++] = steps.each[i];
    return cuts;
}

/* Seconds since 1970 stay close to each other, in any unit. */
static bool are_times(struct cuts steps) {
    if (steps.count == 0 || steps.each[0] < 1e9 ||
        steps.each[steps.count - 1] > 1.05 * steps.each[0])
        return false;
    return steps.each[0] / pow(1000, floor(log10(steps.each[0]) / 3)) < 3;
}

/* A counter goes with the time, so its ranges would stand out in any incident. */
static bool is_counter(const struct field_facts *field, struct cuts steps, double distinct) {
    double count = (double)field->count;
    return !(field->traits & FIELD_HAS_NON_INTEGERS) && field->count >= MANY_VALUES &&
           distinct > 0.8 * count && steps.each[steps.count - 1] - steps.each[0] < 1.25 * count;
}

static void add_facets(struct facets *facets, const struct field_facts *field,
                       struct arena *arena) {
    bool is_asked_for = field->traits & FIELD_IS_ASKED_FOR;
    enum name_sense sense = is_asked_for ? NAMES_ANYTHING : name_sense_of(field->written);
    struct cuts steps =
        field->traits & FIELD_HAS_NON_NUMBERS ? (struct cuts){0} : list_steps(field, false, arena);
    if (!is_asked_for &&
        (field->traits & FIELD_IS_LEFT_OUT || (sense != NAMES_LABEL && are_times(steps))))
        return;
    double distinct = field_distinct(field);
    bool is_like_id = !is_asked_for && distinct >= MANY_VALUES &&
                      distinct * SELDOM_REPEATED > (double)field->count;
    struct facet facet = {field,
                          FIRST_VALUE_CODE + size_min(field->value_count, MOST_CUTS),
                          NULL,
                          distinct + 1,
                          is_like_id ? 2 * SELDOM_REPEATED : 0,
                          sense >= NAMES_MESSAGE};
    facets->each[facets->count++] = facet;
    if (steps.count < 3 || sense == NAMES_LABEL ||
        (!is_asked_for && is_counter(field, steps, distinct)))
        return;
    struct cuts cuts = thin_out(field, steps, arena);
    /* Neighbouring cuts make nearly the same test, so they count for less than values do. */
    facets->each[facets->count++] = (struct facet){
        field,     cuts.count + 2,
        cuts.each, fmin(2.0 * (double)cuts.count, 60) + distinct / (double)field->count + 2,
        0,         facet.is_outcome};
}

static int compare_by_use(const void *a, const void *b) {
    const struct field_facts *left = *(struct field_facts *const *)a;
    const struct field_facts *right = *(struct field_facts *const *)b;
    return left->chosen != right->chosen ? (left->chosen < right->chosen ? 1 : -1)
                                         : slice_compare(left->written, right->written);
}

void facets_choose(struct facets *facets, const struct census *census, struct arena *arena) {
    qsort((void *)census->fields, census->field_count, sizeof(void *), compare_by_use);
    facets->count = 0;
    size_t taken = 0;
    while (taken < census->field_count && facets->count + 2 <= MOST_FACETS)
        add_facets(facets, census->fields[taken++], arena);
    facets->are_too_many = taken < census->field_count;
}

struct coding {
    const struct facets *facets;
    struct hoard *table;
    struct hash_map places; /* from a field's name to its first facet, plus one */
};

static uint8_t code_of_value(const struct facet *facet, uint32_t hash, struct slice text) {
    for (size_t code = FIRST_VALUE_CODE; code < facet->code_count; code++) {
        const struct common_value *common = &facet->field->values[code - FIRST_VALUE_CODE];
        if (common->hash == hash && slice_equal(common->text, text))
            return (uint8_t)code;
    }
    return CODE_RARE;
}

static uint8_t code_of_number(const struct facet *facet, struct slice text) {
    struct number number = {0};
    number_read_padded(text, &number);
    size_t below = 0;
    /* With a mask, as no branch could predict it. */
    for (size_t left = facet->code_count - 2; left > 0; left /= 2)
        below += -(size_t)(facet->cuts[below + left / 2] <= number.real) & (left + 1) / 2;
    return (uint8_t)(below + 1);
}

/* Fills one column of the rows, or two if the field's numbers have ranges. */
static void code_field(const struct facets *facets, size_t place, const struct sightings *sightings,
                       const struct seen_field *field, uint8_t *rows, struct arena *arena) {
    bool has_ranges = place < facets->count && facets->each[place].cuts;
    uint8_t(*codes)[2] = arena_allocate(arena, field->value_count * sizeof *codes);
    for (size_t i = 0; i < field->value_count; i++) {
        const struct seen_value *seen = &sightings->values[field->first_value + i];
        struct slice text = {sightings->texts + seen->offset, seen->size};
        bool is_named = seen->size != UNNAMED;
        codes[i][0] =
            is_named ? code_of_value(&facets->each[place - 1], seen->hash, text) : CODE_RARE;
        codes[i][1] = is_named && has_ranges ? code_of_number(&facets->each[place], text) : 0;
    }
    const char *cells = sightings->cells + field->cells_offset;
    struct cell cell = BEFORE_FIRST_CELL;
    for (size_t i = 0, count = field->cell_count, width = facets->count + 1; i < count; i++) {
        cell = cell_after(cell, &cells);
        uint8_t *at = rows + cell.record * width + place;
        at[has_ranges] = codes[cell.value][1];
        at[0] = codes[cell.value][0];
    }
}

/* A block of the table has the rows, and then the times. */
static size_t size_of_rows(const struct facets *facets, const struct hoarded *block) {
    return (block->count * (facets->count + 1) + 7) / 8 * 8;
}

struct coded coded_of(const struct facets *facets, const struct hoarded *block,
                      struct slice bytes) {
    return (struct coded){(const void *)(bytes.bytes + size_of_rows(facets, block)),
                          (const uint8_t *)bytes.bytes};
}

static void code_block(void *context, size_t lane, const struct hoarded *block,
                       struct slice bytes) {
    (void)lane;
    const struct coding *coding = context;
    struct sightings sightings = sightings_of(bytes);
    struct arena arena = {0};
    size_t size = size_of_rows(coding->facets, block);
    size_t size_of_times = sightings.time_count * sizeof *sightings.times;
    uint8_t *rows = arena_zeroed(&arena, size + size_of_times);
    for (size_t i = 0; i < block->count; i++)
        rows[i * (coding->facets->count + 1)] = sightings.is_chosen[i];
    for (const struct seen_field *field = sightings.fields;
         field < sightings.fields + sightings.field_count; field++) {
        struct slice written = {sightings.texts + field->offset, field->size};
        const uint64_t *place = hash_map_find(&coding->places, written, hash_bytes(written));
        if (place)
            code_field(coding->facets, *place, &sightings, field, rows, &arena);
    }
    memcpy(rows + size, sightings.times, size_of_times);
    hoard_add(coding->table, block->number, (struct slice){(char *)rows, size + size_of_times},
              block->count);
    arena_release(&arena);
}

void facets_code(const struct facets *facets, struct hoard *sightings, struct pool *pool,
                 struct hoard *table) {
    struct coding coding = {facets, table};
    hash_map_init(&coding.places, sizeof(uint64_t));
    for (size_t i = facets->count; i-- > 0;) {
        struct slice written = facets->each[i].field->written;
        *(uint64_t *)hash_map_intern(&coding.places, written, hash_bytes(written)) = i + 1;
    }
    hoard_scan(sightings, pool, code_block, &coding);
    hoard_seal(table);
    hash_map_release(&coding.places);
}

static void write_equality(struct buffer *out, const struct field_facts *field, struct slice text) {
    bool is_bare = !(field->traits & FIELD_HAS_OTHERS) &&
                   (~field->traits & (FIELD_HAS_NON_INTEGERS | FIELD_HAS_NON_BOOLEANS));
    /* Beside a number, "1.10" would be the same as 1.1. */
    bool needs_text = !is_bare && field->traits & (FIELD_HAS_NUMBERS | FIELD_HAS_OTHERS);
    buffer_append(out, needs_text ? SLICE("text(") : SLICE(""));
    buffer_append(out, field->written);
    buffer_append(out, needs_text ? SLICE(") == ") : SLICE(" == "));
    (is_bare ? buffer_append : json_write_string)(out, text);
}

void part_write(struct buffer *out, const struct facets *facets, struct part part) {
    const struct facet *facet = &facets->each[part.facet];
    if (!facet->cuts && part.low >= FIRST_VALUE_CODE) {
        write_equality(out, facet->field, facet->field->values[part.low - FIRST_VALUE_CODE].text);
        return;
    }
    buffer_append(out, facet->field->written);
    if (!facet->cuts) {
        buffer_append(out, part.low == CODE_ABSENT ? SLICE(" == null") : SLICE(" != null"));
        return;
    }
    buffer_append(out, part.low > 1 ? SLICE(" >= ") : SLICE(" < "));
    number_write_real(out, facet->cuts[part.low > 1 ? part.low - 2 : part.high - 1]);
}
