#include "core/base/search.h"

#include "core/base/scan.h"

enum { SAMPLE_SIZE = 8 << 10, MOST_SHIFTS = 24 };

/* In cycles, roughly: for each 64 bytes, and for each thing that is found. */
enum { COMPARING_COST = 2, LOOKING_UP_COST = 6, CANDIDATE_COST = 50, LINE_COST = 300 };

/* Tuning takes about as long as searching a megabyte, so it is done at these sizes only. */
static const uint64_t tuned_at[TUNINGS] = {256 << 10, 512 << 20, (uint64_t)8 << 30};

static size_t cost_of_scan(const struct needles *needles, struct slice sample) {
    return sample.size / 64 * needles->probe_count *
               (needles->compared ? COMPARING_COST : LOOKING_UP_COST) +
           CANDIDATE_COST * scan.count_candidates(sample, needles);
}

static size_t cost_with(struct needles *needles, const size_t offsets[PROBES], size_t probe_count,
                        struct slice sample) {
    needles_place(needles, offsets, probe_count);
    return cost_of_scan(needles, sample);
}

/* Adds one probe at a time, where it rules out most of what the others let through. */
static void tune_lone(struct needles *lone, struct slice sample) {
    size_t best[PROBES] = {0};
    size_t costs[PROBES];
    size_t count = FEWEST_PROBES;
    uint64_t taken = 0;
    for (size_t probe = 0; probe < PROBES; probe++) {
        size_t offsets[PROBES];
        memcpy(offsets, best, sizeof best);
        costs[probe] = SIZE_MAX;
        for (size_t offset = size_min(lone->each[0].size, PROBE_REACH); offset-- > 0;) {
            for (size_t rest = probe; rest < PROBES; rest++)
                offsets[rest] = offset;
            size_t cost =
                taken >> offset & 1
                    ? SIZE_MAX
                    : cost_with(lone, offsets, size_max(probe + 1, FEWEST_PROBES), sample);
            if (cost < costs[probe]) {
                costs[probe] = cost;
                memcpy(best, offsets, sizeof best);
            }
        }
        taken |= (uint64_t)1 << best[probe];
        count = probe >= count && costs[probe] < costs[count - 1] ? probe + 1 : count;
    }
    needles_place(lone, best, count);
}

static const size_t adjacent[PROBES] = {0, 1, 2, 3};

static size_t rarest_shift(struct needle needle, size_t probe_count, struct slice sample) {
    struct needles lone = {{needle}, 1};
    size_t best = 0;
    size_t fewest = SIZE_MAX;
    for (size_t shift = 0; shift < MOST_SHIFTS && shift + probe_count <= needle.size && fewest > 0;
         shift++) {
        lone.each[0].shift = shift;
        needles_place(&lone, adjacent, probe_count);
        size_t count = scan.count_candidates(sample, &lone);
        best = count < fewest ? shift : best;
        fewest = size_min(count, fewest);
    }
    return best;
}

void needles_tune(struct needles *needles, struct slice sample) {
    if (needles->count == 1) {
        tune_lone(needles, sample);
        return;
    }
    size_t lowest = cost_of_scan(needles, sample);
    struct needles shifted = *needles;
    for (size_t count = FEWEST_PROBES; count <= PROBES; count++) {
        for (size_t i = 0; i < needles->count; i++)
            shifted.each[i].shift = rarest_shift(shifted.each[i], count, sample);
        size_t cost = cost_with(&shifted, adjacent, count, sample);
        if (cost < lowest)
            *needles = shifted;
        lowest = size_min(cost, lowest);
    }
}

static size_t cost_of(const struct needles *needles, struct slice sample) {
    struct line_scan walk = {sample, '\n', needles};
    struct line_span spans[SCAN_SPANS];
    size_t cost = cost_of_scan(needles, sample);
    for (size_t found; (found = scan.lines(&walk, spans)) > 0;)
        cost += LINE_COST * found;
    return cost;
}

static void choose(const struct needle_choices *choices, struct slice sample,
                   struct needles *best) {
    size_t lowest = SIZE_MAX;
    for (size_t i = 0; i < choices->count; i++) {
        struct needles tried = *choices->each[i];
        needles_tune(&tried, sample);
        size_t cost = cost_of(&tried, sample);
        if (cost < lowest)
            *best = tried;
        lowest = size_min(cost, lowest);
    }
}

const struct needles *search_needles(struct search *search, struct slice block) {
    uint64_t before = atomic_fetch_add(&search->searched, block.size);
    for (size_t i = 0; i < TUNINGS; i++) {
        if (before < tuned_at[i] && before + block.size >= tuned_at[i]) {
            choose(&search->choices, slice_first(block, SAMPLE_SIZE), &search->tuned[i]);
            search->current = &search->tuned[i];
        }
    }
    const struct needles *current = search->current;
    return current ? current : search->choices.each[0];
}
