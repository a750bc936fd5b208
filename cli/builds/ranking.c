/* Lines that tell of failure are seeds. A seed counts for less if its kind is common, is in the
 * baseline, or is far from where a step failed. Its score then spreads to its neighbours, and
 * further to those after it, which are mostly its details. */
#include "cli/builds/ranking.h"

#include <math.h>
#include <stdlib.h>

#include "core/base/hash.h"

enum {
    MOST_FAILURES = 256,
    FEWEST_SEEDS = 1000,
    REACH_BACK = 60,
    REACH_ON = 100,
    MOST_REPEATS = 250
};

/* What a line passes on to its neighbour. */
static const double ONWARDS = 0.88, BACKWARDS = 0.6, BACK_FROM_EXIT = 0.95;
static const double CALM_FADE = 0.3; /* more, at a line of progress or of the baseline */

/* What a seed is worth by where it stands. */
static const double ELSEWHERE = 0.1, LATER_FAILURE = 0.6, FAR = 0.6, NEARNESS = 500;

static const double KNOWN = 0.1, NOVEL = 0.2; /* by the baseline: a factor, and a score */
static const double EXIT_SCORE = 0.15;        /* of the lines that frame a failed step */
static const double ECHO = 0.6;               /* the cost of each better line of the same kind */
static const double AFTERMATH = 0.1;          /* and of each earlier failure in the same step */
static const double WORTH_SHOWING = 0.005;    /* of the best line's score */

void kinds_add(struct kinds_seen *kinds, const struct clue *clue) {
    atomic_uchar *cell = &kinds->repeats[clue->kind % KIND_CELLS];
    unsigned char known = clue->weight > 0 ? *cell : MOST_REPEATS;
    while (known < MOST_REPEATS &&
           !atomic_compare_exchange_weak(cell, &known, (unsigned char)(known + 1)))
        continue;
}

void kinds_add_from_baseline(struct kinds_seen *kinds, uint32_t kind) {
    atomic_uchar *cell = &kinds->in_baseline[kind % BASELINE_BITS / 8];
    if (*cell >> kind % 8 & 1)
        return;
    *cell |= (unsigned char)(1U << kind % 8);
    kinds->has_baseline = true;
}

static bool is_known(const struct kinds_seen *kinds, const struct clue *clue) {
    return kinds->has_baseline &&
           kinds->in_baseline[clue->kind % BASELINE_BITS / 8] >> clue->kind % 8 & 1;
}

struct span {
    uint64_t first, last;
};

struct candidate {
    uint64_t line;
    struct clue clue;
    double seed, score;
};

struct candidates {
    struct candidate *each;
    size_t count;
};

struct ranking {
    const struct kinds_seen *kinds;
    struct ranking_rules rules;
    struct arena *arena;
    uint64_t total;

    struct span failures[MOST_FAILURES]; /* steps, from their start to their exit */
    size_t failure_count, next_failure;
    uint64_t step_start;
    uint32_t input;
    bool has_failure, has_several_inputs;

    struct candidates seeds, near;
    bool *is_chosen; /* of those that are near */
    size_t most_seeds, next_seed;
    double least_seed;
    double by_weight[UINT8_MAX + 1], by_repeats[UINT8_MAX + 1], by_met[UINT8_MAX + 1];
    uint8_t *met;        /* how often each kind has come so far */
    double seeds_before; /* in the same step */
};

/* A block has every line's clue, and then once more those that could be seeds or bound a step. The
 * scans for those are one thread's work. Against a baseline any line could be a seed. */
struct sign {
    uint32_t index;     /* in the block */
    bool is_last_bound; /* no later line of the block starts or ends a step or an input */
    struct clue clue;
};

void ranking_add(struct hoard *hoard, uint64_t number, const struct clue *clues, size_t count,
                 bool has_baseline, struct arena *arena) {
    enum { TELLING = CLUE_STARTS_STEP | CLUE_IS_EXIT | CLUE_NAMES_JOB };
    size_t size = count * sizeof *clues;
    char *block = memcpy(arena_allocate(arena, size + count * sizeof(struct sign)), clues, size);
    struct sign *sign = (struct sign *)(void *)(block + size);
    struct sign *last_bound = NULL;
    for (uint32_t i = 0; i < count; i++) {
        *sign = (struct sign){i, false, clues[i]};
        bool is_bound = i == 0 || clues[i].flags & TELLING || clues[i].input != clues[i - 1].input;
        last_bound = is_bound ? sign : last_bound;
        sign += is_bound || has_baseline || clues[i].weight > 0;
    }
    if (last_bound)
        last_bound->is_last_bound = true;
    hoard_add(hoard, number, slice_between(block, (const char *)sign), count);
}

static const struct clue *clues_in(struct slice bytes) {
    return (const struct clue *)(const void *)bytes.bytes;
}

/* They go on to the end of the bytes. */
static const struct sign *signs_in(const struct hoarded *block, struct slice bytes) {
    return (const struct sign *)(const void *)(clues_in(bytes) + block->count);
}

ALWAYS_INLINE void follow_steps(struct ranking *ranking, uint64_t line, const struct clue *clue) {
    bool starts_input = line > 0 && clue->input != ranking->input;
    ranking->has_several_inputs |= starts_input;
    ranking->input = clue->input;
    if (starts_input || clue->flags & CLUE_STARTS_STEP)
        ranking->step_start = line;
    ranking->has_failure =
        ranking->has_failure ||
        (is_known(ranking->kinds, clue) ? clue->flags & CLUE_IS_EXIT
                                        : clue->weight > 50 || (ranking->kinds->has_baseline &&
                                                                !(clue->flags & CLUE_IS_BLANK)));
    if (clue->flags & CLUE_IS_EXIT && ranking->failure_count < MOST_FAILURES) {
        ranking->failures[ranking->failure_count++] = (struct span){ranking->step_start, line};
        ranking->step_start = line + 1;
    }
}

static void find_failures(void *context, size_t lane, const struct hoarded *block,
                          struct slice bytes) {
    (void)lane;
    struct ranking *ranking = context;
    for (const struct sign *at = signs_in(block, bytes); (const char *)at < slice_end(bytes);
         at++) {
        follow_steps(ranking, block->first + at->index, &at->clue);
        if (at->is_last_bound && ranking->has_failure)
            break;
    }
}

/* For lines in ascending order. */
static double weigh_place(struct ranking *ranking, uint64_t line) {
    while (ranking->next_failure < ranking->failure_count &&
           ranking->failures[ranking->next_failure].last < line) {
        ranking->next_failure++;
        ranking->seeds_before = 0;
    }
    const struct span *step = &ranking->failures[ranking->next_failure];
    if (ranking->next_failure == ranking->failure_count || line < step->first)
        return ELSEWHERE;
    double nearness = FAR + (1 - FAR) / (1 + (double)(step->last - line) / NEARNESS);
    return ranking->next_failure > 0 ? LATER_FAILURE * nearness : nearness;
}

/* One sure sign is worth many doubtful ones. */
static void work_out_powers(struct ranking *ranking) {
    for (int i = 0; i <= UINT8_MAX; i++) {
        ranking->by_weight[i] = pow(i / 100.0, 3);
        ranking->by_repeats[i] = pow(fmax(i, 1), -0.1);
        ranking->by_met[i] = pow(fmax(i, 1), -0.2);
    }
}

static double score_of_seed(struct ranking *ranking, uint64_t line, const struct clue *clue) {
    const struct kinds_seen *kinds = ranking->kinds;
    if (clue->flags & CLUE_NAMES_JOB)
        return EXIT_SCORE;
    bool is_novel = kinds->has_baseline && !is_known(kinds, clue) &&
                    !(clue->flags & (CLUE_IS_BLANK | CLUE_IS_CALM));
    if (clue->weight == 0 && !is_novel)
        return 0;
    size_t cell = clue->kind % KIND_CELLS;
    ranking->met[cell] = (uint8_t)size_min(ranking->met[cell] + 1U, MOST_REPEATS);
    double score = ranking->by_weight[clue->weight] * ranking->by_repeats[kinds->repeats[cell]] *
                   ranking->by_met[ranking->met[cell]];
    score = is_known(kinds, clue) ? KNOWN * score : is_novel ? NOVEL + score : score;
    double place = weigh_place(ranking, line);
    /* What comes after a failure is often its echo. */
    double echo = 1 / (1 + AFTERMATH * (ranking->seeds_before < 20 ? ranking->seeds_before : 20));
    ranking->seeds_before += place > ELSEWHERE && clue->flags & CLUE_IS_FAILURE ? score : 0;
    return score * place * echo;
}

static int compare_scores(const void *a, const void *b) {
    const struct candidate *left = a;
    const struct candidate *right = b;
    return left->score != right->score ? (left->score < right->score ? 1 : -1)
           : left->line < right->line  ? -1
                                       : 1;
}

static int compare_lines(const void *a, const void *b) {
    return ((const struct candidate *)a)->line < ((const struct candidate *)b)->line ? -1 : 1;
}

static void sort(struct candidates candidates, int (*compare)(const void *, const void *)) {
    if (candidates.count > 0)
        qsort(candidates.each, candidates.count, sizeof *candidates.each, compare);
}

static void try_as_seed(struct ranking *ranking, uint64_t line, const struct clue *clue) {
    struct candidates *seeds = &ranking->seeds;
    double score = score_of_seed(ranking, line, clue);
    if (score > ranking->least_seed)
        seeds->each[seeds->count++] = (struct candidate){line, *clue, score, score};
    if (seeds->count < 2 * ranking->most_seeds)
        return;
    sort(*seeds, compare_scores);
    seeds->count = ranking->most_seeds;
    ranking->least_seed = seeds->each[seeds->count - 1].score;
}

static void find_seeds(void *context, size_t lane, const struct hoarded *block,
                       struct slice bytes) {
    (void)lane;
    struct ranking *ranking = context;
    for (const struct sign *at = signs_in(block, bytes); (const char *)at < slice_end(bytes); at++)
        try_as_seed(ranking, block->first + at->index, &at->clue);
}

/* The first line from this one on that a seed or a failed step reaches. For ascending lines. */
static uint64_t next_near(struct ranking *ranking, uint64_t line) {
    const struct candidate *seeds = ranking->seeds.each;
    while (ranking->next_seed < ranking->seeds.count && seeds[ranking->next_seed].line < line)
        ranking->next_seed++;
    while (ranking->next_failure + 1 < ranking->failure_count &&
           ranking->failures[ranking->next_failure].last < line)
        ranking->next_failure++;
    size_t next = ranking->next_seed;
    if (next > 0 && line - seeds[next - 1].line <= REACH_ON)
        return line;
    struct span step = ranking->failures[ranking->next_failure];
    uint64_t near = line <= step.first ? step.first : UINT64_MAX;
    if (line <= step.last)
        near = size_min(near, step.last - size_min(step.last, 2 * ranking->rules.budget));
    if (next < ranking->seeds.count)
        near = size_min(near, seeds[next].line - size_min(seeds[next].line, REACH_BACK));
    return size_max(line, near);
}

static void gather_near(void *context, size_t lane, const struct hoarded *block,
                        struct slice bytes) {
    (void)lane;
    struct ranking *ranking = context;
    for (uint64_t line = block->first; line < block->first + block->count; line++) {
        uint64_t near = next_near(ranking, line);
        if (near > line) {
            line = near - 1;
            continue;
        }
        const struct candidate *seed = &ranking->seeds.each[ranking->next_seed];
        bool is_seed = ranking->next_seed < ranking->seeds.count && seed->line == line;
        ranking->near.each[ranking->near.count++] = (struct candidate){
            line, clues_in(bytes)[line - block->first], is_seed ? seed->seed : 0};
    }
}

/* fmax is a call into the library. */
static double larger(double a, double b) {
    return a > b ? a : b;
}

static bool are_neighbours(const struct candidate *first) {
    return first[0].line + 1 == first[1].line && first[0].clue.input == first[1].clue.input;
}

static double fade_at(const struct ranking *ranking, const struct clue *clue, double usual) {
    return clue->flags & CLUE_IS_BLANK                                    ? 0.98
           : clue->flags & CLUE_IS_CALM || is_known(ranking->kinds, clue) ? CALM_FADE * usual
                                                                          : usual;
}

static void spread_onwards(struct ranking *ranking) {
    double carried = 0;
    for (struct candidate *at = ranking->near.each; at < ranking->near.each + ranking->near.count;
         at++) {
        bool goes_on = at > ranking->near.each && are_neighbours(at - 1) &&
                       !(at[-1].clue.flags & CLUE_IS_EXIT) && !(at->clue.flags & CLUE_STARTS_STEP);
        carried = goes_on ? carried * fade_at(ranking, &at->clue, ONWARDS) : 0;
        at->score = larger(carried, at->seed);
        carried = at->clue.flags & CLUE_NAMES_JOB ? 0 : at->score;
    }
}

/* What a step said last explains it, if nothing else does; and its first line is its command. */
static void spread_backwards(struct ranking *ranking) {
    double carried = 0;
    double from_exit = 0;
    size_t failure = ranking->failure_count;
    for (size_t i = ranking->near.count; i-- > 0;) {
        struct candidate *at = &ranking->near.each[i];
        bool goes_on = i + 1 < ranking->near.count && are_neighbours(at) &&
                       !(at[1].clue.flags & CLUE_STARTS_STEP);
        carried = goes_on ? carried * fade_at(ranking, &at->clue, BACKWARDS) : 0;
        from_exit = goes_on ? from_exit * fade_at(ranking, &at->clue, BACK_FROM_EXIT) : 0;
        failure -= failure > 0 && at->line < ranking->failures[failure - 1].first;
        const struct span *step = &ranking->failures[failure > 0 ? failure - 1 : 0];
        double own = failure > 1 ? LATER_FAILURE * EXIT_SCORE : EXIT_SCORE;
        if (at->line == step->last)
            from_exit = own;
        at->score =
            larger(at->score, carried) +
            (at->line == step->first && at->clue.flags & CLUE_STARTS_STEP ? own : from_exit);
        carried = at->clue.flags & (CLUE_IS_EXIT | CLUE_NAMES_JOB) ? 0 : larger(carried, at->seed);
    }
}

/* Counts for a known number of keys. A hash_map would spend most of the ranking's time growing. */
struct counts {
    struct count {
        uint32_t key, times;
    } * slots;
    size_t mask;
    uint64_t secret;
};

static struct counts counts_for(size_t keys, struct arena *arena) {
    size_t mask = UINT64_MAX >> __builtin_clzll(keys + keys / 2 + 1);
    return (struct counts){arena_zeroed(arena, (mask + 1) * sizeof(struct count)), mask,
                           hash_bytes(empty_slice) | 1};
}

/* The key keeps its slot once its count is above zero. */
static uint32_t *count_of(struct counts counts, uint32_t key) {
    size_t at = key * counts.secret >> 32;
    while (counts.slots[at &= counts.mask].times > 0 && counts.slots[at].key != key)
        at++;
    counts.slots[at].key = key;
    return &counts.slots[at].times;
}

struct standing {
    double score;
    struct candidate *of;
};

static int compare_standings(const void *a, const void *b) {
    const struct standing *left = a;
    const struct standing *right = b;
    bool is_later = left->score != right->score ? left->score < right->score : left->of > right->of;
    return is_later ? 1 : -1;
}

/* Those that are worth showing, the best first. Returns their count. */
static size_t sort_out(struct standing *standings, size_t count) {
    double best = 0;
    for (size_t i = 0; i < count; i++)
        best = larger(best, standings[i].score);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        standings[kept] = standings[i];
        kept += standings[i].score >= WORTH_SHOWING * best;
    }
    qsort(standings, kept, sizeof *standings, compare_standings);
    return kept;
}

/* A line is shown once, and each further one of its kind counts for less. */
static size_t rank(const struct ranking *ranking, struct standing *standings) {
    size_t count = 0;
    for (struct candidate *at = ranking->near.each; at < ranking->near.each + ranking->near.count;
         at++)
        if (!(at->clue.flags & CLUE_IS_BLANK))
            standings[count++] = (struct standing){at->score, at};
    count = sort_out(standings, count);
    struct counts texts = counts_for(count, ranking->arena);
    struct counts kinds = counts_for(count, ranking->arena);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        struct standing standing = standings[i];
        if ((*count_of(texts, standing.of->clue.text))++ > 0)
            continue;
        standing.score /= 1 + ECHO * (*count_of(kinds, standing.of->clue.kind))++;
        standings[kept++] = standing;
    }
    return sort_out(standings, kept);
}

/* A line splits a gap in two, shortens one, or closes one. */
static size_t used_with(const struct ranking *ranking, const struct candidate *at, size_t used) {
    if (!ranking->rules.counts_gaps)
        return used + 1;
    size_t i = (size_t)(at - ranking->near.each);
    bool joins_before =
        at->line == 0 || (i > 0 && at[-1].line + 1 == at->line && ranking->is_chosen[i - 1]);
    bool joins_after =
        at->line + 1 == ranking->total ||
        (i + 1 < ranking->near.count && at[1].line == at->line + 1 && ranking->is_chosen[i + 1]);
    return used + 2 - joins_before - joins_after;
}

static void choose_best(struct ranking *ranking) {
    struct standing *standings = ARENA_ARRAY(ranking->arena, struct standing, ranking->near.count);
    size_t count = rank(ranking, standings);
    struct counts inputs = counts_for(count, ranking->arena);
    size_t used = ranking->rules.counts_gaps;
    const struct candidate *near = ranking->near.each;
    bool *is_chosen = ranking->is_chosen = arena_zeroed(ranking->arena, ranking->near.count);
    for (size_t i = 0; i < count && (i == 0 || standings[i].score > 0); i++) {
        struct candidate *at = standings[i].of;
        uint32_t *shown = count_of(inputs, at->clue.input);
        bool needs_name = ranking->rules.counts_gaps && ranking->has_several_inputs && *shown == 0;
        size_t needed = used_with(ranking, at, used) + needs_name;
        if (needed > ranking->rules.budget && i > 0)
            continue;
        is_chosen[at - near] = true;
        used = needed;
        ++*shown;
    }
    /* To show one line takes no more room than to say that it is left out. */
    for (size_t i = 1; ranking->rules.counts_gaps && i + 1 < ranking->near.count; i++)
        is_chosen[i] |= is_chosen[i - 1] && is_chosen[i + 1] && are_neighbours(&near[i - 1]) &&
                        are_neighbours(&near[i]);
}

struct choice ranking_choose(struct hoard *clues, const struct kinds_seen *kinds,
                             struct ranking_rules rules, struct arena *arena) {
    rules.budget = size_min(rules.budget, 2 * clues->total + 2);
    struct ranking ranking = {kinds, rules, arena, clues->total,
                              .most_seeds = size_max(rules.budget, FEWEST_SEEDS)};
    hoard_scan(clues, NULL, find_failures, &ranking);
    struct choice choice = {.has_failure = ranking.has_failure,
                            .has_several_inputs = ranking.has_several_inputs};
    if (!ranking.has_failure) {
        size_t spare = rules.counts_gaps ? (size_t)(clues->total > rules.budget) : 0;
        for (uint64_t line =
                 clues->total - size_min(clues->total, size_max(rules.budget - spare, 1));
             line < clues->total; line++)
            ARENA_PUSH(arena, choice.lines, choice.count, line);
        choice.has_several_inputs = false;
        return choice;
    }
    if (ranking.failure_count == 0)
        ranking.failures[ranking.failure_count++] = (struct span){0, clues->total - 1};
    ranking.seeds.each = ARENA_ARRAY(arena, struct candidate, 2 * ranking.most_seeds);
    ranking.met = arena_zeroed(arena, KIND_CELLS);
    work_out_powers(&ranking);
    hoard_scan(clues, NULL, find_seeds, &ranking);
    sort(ranking.seeds, compare_lines);
    ranking.next_failure = 0;
    size_t most_near = ranking.seeds.count * (REACH_BACK + 1 + REACH_ON) +
                       ranking.failure_count * (2 * rules.budget + 2);
    ranking.near.each = ARENA_ARRAY(arena, struct candidate, size_min(most_near, clues->total));
    hoard_scan(clues, NULL, gather_near, &ranking);
    if (ranking.near.count == 0)
        return choice;
    spread_onwards(&ranking);
    spread_backwards(&ranking);
    choose_best(&ranking);
    for (size_t i = 0; i < ranking.near.count; i++)
        if (ranking.is_chosen[i])
            ARENA_PUSH(arena, choice.lines, choice.count, ranking.near.each[i].line);
    return choice;
}
