#include "cli/causes/search.h"

#include <stdlib.h>

#include "cli/causes/evidence.h"
#include "core/base/memory.h"

/* A record's conjunctions are the bits of a word: those being grown, and then those set aside. */
enum { BEAM = 12, MOST_ASIDE = 20, REFINEMENTS = 3, FEW_NUMBERS = 20 };

static const double CHANCE = 0.02;  /* that a cause passes by luck, at the very most */
static const double LEAST_ODDS = 2; /* with millions of records, anything is beyond chance */
static const double PART_DISCOUNT = 0.95, RANGE_DISCOUNT = 0.7;
static const double RAISED_ODDS = 1.5; /* of records that are clearly affected too */

struct beam {
    struct cause each[BEAM]; /* the strongest first */
    size_t count;
};

struct search {
    const struct facets *facets;
    struct hoard *table;
    struct pool *pool;
    uint64_t least;
    size_t starts[MOST_FACETS + 1]; /* of each facet's codes, among those of all */
    bool is_barred[MOST_FACETS];
    struct cause aside[MOST_ASIDE];
    size_t aside_count;

    /* Of one pass. */
    uint32_t *allowed;            /* by code: the conjunctions that it does not rule out */
    uint16_t tested[MOST_FACETS]; /* the facets that can rule a conjunction out */
    size_t tested_count;
    uint32_t grown, set_aside;
    size_t stride;          /* of the counts for one conjunction: by code, rest and then chosen */
    uint64_t **counts;      /* by lane, and after the pass all in the first */
    struct split remaining; /* once some are set aside */
};

static bool part_holds(struct part part, size_t code) {
    return code >= part.low && code <= part.high;
}

static void allow(struct search *search, const struct cause *cause, size_t bit) {
    for (const struct part *part = cause->parts; part < cause->parts + cause->part_count; part++)
        for (size_t code = 0; code < search->facets->each[part->facet].code_count; code++)
            if (!part_holds(*part, code))
                search->allowed[search->starts[part->facet] + code] &= ~(UINT32_C(1) << bit);
}

static void list_tested(struct search *search) {
    search->tested_count = 0;
    for (size_t facet = 0; facet < search->facets->count; facet++) {
        uint32_t by_all = UINT32_MAX;
        for (size_t code = search->starts[facet]; code < search->starts[facet + 1]; code++)
            by_all &= search->allowed[code];
        if (by_all != UINT32_MAX)
            search->tested[search->tested_count++] = (uint16_t)facet;
    }
}

static void count_block(void *context, size_t lane, const struct hoarded *block,
                        struct slice bytes) {
    const struct search *search = context;
    size_t width = search->facets->count;
    size_t tested = search->tested_count;
    const uint8_t *row = coded_of(search->facets, block, bytes).rows;
    if (!search->counts[lane])
        search->counts[lane] = memory_zeroed(BEAM * search->stride, sizeof(uint64_t));
    for (size_t i = 0; i < block->count; i++, row += width + 1) {
        uint32_t met = search->grown | search->set_aside;
        for (const uint16_t *facet = search->tested; facet < search->tested + tested; facet++)
            met &= search->allowed[search->starts[*facet] + row[*facet + 1]];
        for (met = met & search->set_aside ? 0 : met; met; met &= met - 1) {
            uint64_t *counts =
                search->counts[lane] + (size_t)__builtin_ctz(met) * search->stride + row[0];
            for (size_t facet = 0; facet < width; facet++)
                counts[2 * (search->starts[facet] + row[facet + 1])]++;
        }
    }
}

/* Counts every code among the remaining records of each conjunction. */
static void count_within(struct search *search, const struct beam *beam) {
    size_t lanes = pool_parallelism(search->pool);
    memset(search->allowed, 0xff, search->starts[search->facets->count] * sizeof *search->allowed);
    for (size_t i = 0; i < beam->count; i++)
        allow(search, &beam->each[i], i);
    for (size_t i = 0; i < search->aside_count; i++)
        allow(search, &search->aside[i], BEAM + i);
    list_tested(search);
    search->grown = (UINT32_C(1) << beam->count) - 1;
    search->set_aside = ((UINT32_C(1) << search->aside_count) - 1) << BEAM;
    size_t size = beam->count * search->stride;
    memset(search->counts[0], 0, size * sizeof(uint64_t));
    hoard_scan(search->table, search->pool, count_block, search);
    for (size_t lane = 1; lane < lanes; lane++) {
        for (size_t i = 0; search->counts[lane] && i < size; i++) {
            search->counts[0][i] += search->counts[lane][i];
            search->counts[lane][i] = 0;
        }
    }
}

static struct split split_less(struct split whole, struct split part) {
    return (struct split){whole.rest - part.rest, whole.chosen - part.chosen};
}

static struct split count_of(const struct search *search, size_t grown, struct part part) {
    const uint64_t *counts =
        search->counts[0] + grown * search->stride + 2 * search->starts[part.facet];
    struct split split = {0};
    for (size_t code = part.low; code <= part.high; code++) {
        split.rest += counts[2 * code];
        split.chosen += counts[2 * code + 1];
    }
    return split;
}

static struct part whole_facet(const struct search *search, size_t facet) {
    return (struct part){(uint16_t)facet, 0, (uint8_t)(search->facets->each[facet].code_count - 1)};
}

/* Zero unless the chosen are commoner inside than outside. */
static double evidence_of(struct split inside, struct split all) {
    double rate = (double)all.chosen / (double)(all.chosen + all.rest);
    struct split sides[] = {inside, split_less(all, inside)};
    double evidence = 0;
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        double size = (double)(sides[i].chosen + sides[i].rest);
        evidence += surprise((double)sides[i].chosen, size * rate) +
                    surprise((double)sides[i].rest, size * (1 - rate));
    }
    return (double)inside.chosen > rate * (double)(inside.chosen + inside.rest) ? evidence : 0;
}

/* In a large log nearly any part adds some evidence, so each has to add a share. Numbers with few
 * values are mostly names, and a range of those has to add more. */
static double strength_of(const struct search *search, const struct cause *cause) {
    double choices = 1;
    double evidence = evidence_of(cause->covered, search->remaining) / PART_DISCOUNT;
    for (size_t i = 0; i < cause->part_count; i++) {
        const struct facet *facet = &search->facets->each[cause->parts[i].facet];
        choices *= (double)search->facets->count * facet->choices;
        evidence *=
            PART_DISCOUNT * (facet->cuts && facet->code_count < FEW_NUMBERS ? RANGE_DISCOUNT : 1);
    }
    return evidence - evidence_needed(choices, CHANCE);
}

static bool has_odds(struct split inside, struct split outside, double times) {
    return inside.chosen > 0 && (double)inside.chosen * (double)outside.rest >=
                                    times * (double)inside.rest * (double)outside.chosen;
}

static bool are_same(const struct cause *a, const struct cause *b) {
    return a->part_count == b->part_count &&
           memcmp(a->parts, b->parts, a->part_count * sizeof *a->parts) == 0;
}

static void beam_offer(struct beam *beam, const struct cause *cause) {
    size_t at = 0;
    for (; at < beam->count && beam->each[at].strength >= cause->strength; at++)
        if (are_same(&beam->each[at], cause))
            return;
    if (at == BEAM)
        return;
    beam->count += beam->count < BEAM;
    memmove(&beam->each[at + 1], &beam->each[at], (beam->count - at - 1) * sizeof *cause);
    beam->each[at] = *cause;
}

static struct cause with_part(const struct search *search, const struct cause *parent,
                              struct part part, struct split covered) {
    struct cause cause = *parent;
    size_t at = cause.part_count++;
    for (; at > 0 &&
           (cause.parts[at - 1].facet > part.facet ||
            (cause.parts[at - 1].facet == part.facet && cause.parts[at - 1].low < part.low));
         at--)
        cause.parts[at] = cause.parts[at - 1];
    cause.parts[at] = part;
    cause.covered = covered;
    cause.strength = covered.chosen >= search->least ? strength_of(search, &cause) : -INFINITY;
    return cause;
}

/* What one step of growth gives: those to grow further, and the best that could be shown. */
struct growth {
    struct beam beam;
    struct cause best;
};

static void consider(const struct search *search, struct split within, const struct cause *cause,
                     struct growth *growth) {
    if (cause->part_count == 0 || isinf(cause->strength) ||
        evidence_of(cause->covered, within) == 0)
        return;

    beam_offer(&growth->beam, cause);
    if (cause->strength > growth->best.strength &&
        has_odds(cause->covered, split_less(search->remaining, cause->covered), LEAST_ODDS))
        growth->best = *cause;
}

/* Of a facet's ranges, only the best that is open above and the best that is open below. */
static void grow_by_ranges(const struct search *search, const struct cause *parent, size_t grown,
                           struct part whole, struct growth *growth) {
    struct split within = count_of(search, grown, whole);
    struct split below = {0};
    struct split above = count_of(search, grown, (struct part){whole.facet, 1, whole.high});
    struct cause best[2] = {{.strength = -INFINITY}, {.strength = -INFINITY}};
    for (uint8_t code = 1; code < whole.high; code++) {
        struct split own = count_of(search, grown, (struct part){whole.facet, code, code});
        below = (struct split){below.rest + own.rest, below.chosen + own.chosen};
        above = split_less(above, own);
        struct cause sides[] = {
            with_part(search, parent, (struct part){whole.facet, 1, code}, below),
            with_part(search, parent, (struct part){whole.facet, (uint8_t)(code + 1), whole.high},
                      above)};
        for (size_t i = 0; i < COUNT_OF(sides); i++)
            best[i] = sides[i].strength > best[i].strength ? sides[i] : best[i];
    }
    for (size_t i = 0; i < COUNT_OF(best); i++)
        consider(search, within, &best[i], growth);
}

static void grow_by_values(const struct search *search, const struct cause *parent, size_t grown,
                           struct part whole, struct growth *growth) {
    const struct facet *facet = &search->facets->each[whole.facet];
    struct split within = count_of(search, grown, whole);
    size_t first = facet->field->traits & FIELD_IS_ROUTE ? FIRST_VALUE_CODE : CODE_ABSENT;
    /* To be there at all comes last, as a value that covers the same records says more. */
    for (size_t code = whole.high + 1U; code-- > first;) {
        struct part part = {whole.facet, (uint8_t)code,
                            code == CODE_RARE ? whole.high : (uint8_t)code};
        struct split covered = count_of(search, grown, part);
        struct cause cause = with_part(search, parent, part, covered);
        if (code < FIRST_VALUE_CODE || covered.chosen + covered.rest >= facet->fewest)
            consider(search, within, &cause, growth);
    }
}

/* Tries one more part on each of the conjunctions that were last counted. */
static void grow(const struct search *search, const struct beam *parents, struct growth *growth) {
    growth->beam.count = 0;
    for (size_t i = 0; i < parents->count; i++)
        for (size_t facet = 0; facet < search->facets->count; facet++)
            if (!search->is_barred[facet])
                (search->facets->each[facet].cuts ? grow_by_ranges : grow_by_values)(
                    search, &parents->each[i], i, whole_facet(search, facet), growth);
}

/* Counts within the cause without each of its parts in turn. */
static struct beam count_without_each(struct search *search, const struct cause *cause) {
    struct beam shorter = {.count = cause->part_count};
    for (size_t i = 0; i < shorter.count; i++)
        for (size_t kept = 0; kept < shorter.count; kept++)
            if (kept != i)
                shorter.each[i].parts[shorter.each[i].part_count++] = cause->parts[kept];
    count_within(search, &shorter);
    for (size_t i = 0; i < shorter.count; i++) {
        shorter.each[i].covered = count_of(search, i, whole_facet(search, 0));
        shorter.each[i].strength = strength_of(search, &shorter.each[i]);
    }
    return shorter;
}

/* Tries all other parts in the place of each. */
static void refine(struct search *search, struct growth *growth) {
    for (size_t round = 0; round < REFINEMENTS && growth->best.part_count > 1; round++) {
        struct cause known = growth->best;
        struct beam shorter = count_without_each(search, &known);
        for (size_t i = 0; i < shorter.count; i++)
            consider(search, search->remaining, &shorter.each[i], growth);
        grow(search, &shorter, growth);
        if (are_same(&known, &growth->best))
            return;
    }
}

/* A part only says where it is worst, if most of what it leaves out is affected too. */
static bool is_needless(const struct search *search, const struct cause *cause,
                        const struct beam *shorter, size_t index) {
    const struct cause *wider = &shorter->each[index];
    struct part part = cause->parts[index];
    struct split outside = split_less(search->remaining, wider->covered);
    struct split left_out = split_less(wider->covered, cause->covered);
    uint64_t affected = 0;
    for (size_t code = 0; code < search->facets->each[part.facet].code_count; code++) {
        struct split own =
            count_of(search, index, (struct part){part.facet, (uint8_t)code, (uint8_t)code});
        if (!part_holds(part, code) && has_odds(own, outside, RAISED_ODDS))
            affected += own.chosen + own.rest;
    }
    return wider->strength > 0 && has_odds(wider->covered, outside, LEAST_ODDS) &&
           3 * affected > 2 * (left_out.chosen + left_out.rest) &&
           evidence_of(left_out, split_less(search->remaining, cause->covered)) >
               evidence_needed(1, CHANCE);
}

static struct cause without_needless(struct search *search, struct cause cause) {
    if (cause.part_count < 2)
        return cause;
    struct beam shorter = count_without_each(search, &cause);
    const struct cause *wider = NULL;
    for (size_t i = 0; i < shorter.count; i++)
        if (is_needless(search, &cause, &shorter, i) &&
            (!wider || shorter.each[i].strength > wider->strength))
            wider = &shorter.each[i];
    return wider ? without_needless(search, *wider) : cause;
}

static const struct beam everything = {.count = 1};

/* It has no part if nothing stands out. */
static struct cause find_strongest(struct search *search) {
    struct growth growth = {0};
    struct beam parents = everything;
    for (size_t parts = 0; parts < MOST_PARTS && parents.count > 0; parts++) {
        count_within(search, &parents);
        if (parts == 0)
            search->remaining = count_of(search, 0, whole_facet(search, 0));
        if (search->remaining.chosen < search->least || search->remaining.rest == 0)
            break;
        grow(search, &parents, &growth);
        parents = growth.beam;
    }
    refine(search, &growth);
    return without_needless(search, growth.best);
}

/* A status or an error that nearly only the chosen have says the question again. */
static bool bar_outcomes(struct search *search) {
    const struct facets *facets = search->facets;
    bool has_barred = false;
    for (size_t i = 0; i < facets->count; i++)
        has_barred |= facets->each[i].is_outcome;
    if (!has_barred)
        return false;
    has_barred = false;
    count_within(search, &everything);
    search->remaining = count_of(search, 0, whole_facet(search, 0));
    for (size_t i = 0; i < facets->count; i++) {
        struct growth growth = {0};
        if (facets->each[i].is_outcome)
            (facets->each[i].cuts ? grow_by_ranges : grow_by_values)(
                search, everything.each, 0, whole_facet(search, i), &growth);
        if (growth.best.part_count == 0 ||
            growth.best.covered.chosen < 4 * growth.best.covered.rest)
            continue;
        for (size_t other = 0; other < facets->count; other++)
            search->is_barred[other] |= facets->each[other].field == facets->each[i].field;
        has_barred = true;
    }
    return has_barred;
}

/* A cut is a round number, and what it leaves over is no cause of its own. */
static bool is_echo(const struct search *search, const struct cause *cause) {
    for (const struct cause *known = search->aside; known < search->aside + search->aside_count;
         known++) {
        bool is_like = known->part_count <= cause->part_count;
        for (const struct part *part = known->parts; part < known->parts + known->part_count;
             part++) {
            bool is_met = false;
            for (const struct part *own = cause->parts; own < cause->parts + cause->part_count;
                 own++)
                is_met |= own->facet == part->facet &&
                          (search->facets->each[own->facet].cuts ? (own->low > 1) == (part->low > 1)
                                                                 : own->low == part->low);
            is_like &= is_met;
        }
        if (is_like)
            return true;
    }
    return false;
}

static size_t find_all(struct search *search, struct cause causes[MOST_CAUSES]) {
    size_t count = 0;
    while (count < MOST_CAUSES && search->aside_count < MOST_ASIDE) {
        struct cause cause = find_strongest(search);
        if (cause.part_count == 0)
            break;
        if (!is_echo(search, &cause))
            causes[count++] = cause;
        search->aside[search->aside_count++] = cause;
    }
    return count;
}

size_t causes_find(const struct facets *facets, struct hoard *table, struct pool *pool,
                   uint64_t least, struct cause causes[MOST_CAUSES]) {
    if (facets->count == 0)
        return 0;
    struct search search = {facets, table, pool, least};
    for (size_t i = 0; i < facets->count; i++)
        search.starts[i + 1] = search.starts[i] + facets->each[i].code_count;
    search.stride = 2 * search.starts[facets->count];
    search.allowed = memory_zeroed(search.starts[facets->count], sizeof *search.allowed);
    search.counts = (uint64_t **)memory_zeroed(pool_parallelism(pool), sizeof *search.counts);
    search.counts[0] = memory_zeroed(BEAM * search.stride, sizeof(uint64_t));
    bool has_barred = bar_outcomes(&search);
    size_t count = find_all(&search, causes);
    if (count == 0 && has_barred) {
        memset(search.is_barred, 0, sizeof search.is_barred);
        count = find_all(&search, causes);
    }
    for (size_t lane = 0; lane < pool_parallelism(pool); lane++)
        free(search.counts[lane]);
    free((void *)search.counts);
    free(search.allowed);
    return count;
}
