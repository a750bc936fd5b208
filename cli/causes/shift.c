#include "cli/causes/shift.h"

#include "cli/causes/evidence.h"

static const double CHANCE = 0.01;   /* of a row by luck, in a whole log */
static const double LEAST_RATIO = 2; /* with millions of records, any change is beyond chance */

enum { FEWEST_RECORDS = 5, COARSE = 4 };

struct amount {
    double count, length;
};

static double rate_of(struct amount amount) {
    return amount.length > 0 ? amount.count / amount.length : 0;
}

static double evidence_of(struct amount a, struct amount b) {
    double rate = (a.count + b.count) / (a.length + b.length);
    return surprise(a.count, rate * a.length) + surprise(b.count, rate * b.length);
}

static bool differ(struct amount a, struct amount b) {
    return fmax(rate_of(a), rate_of(b)) >= LEAST_RATIO * fmin(rate_of(a), rate_of(b));
}

/* Pearson's residuals from a steady rate, in single bins and in groups of them. */
struct spread {
    struct residuals {
        double count, squares, fourths;
    } fine, coarse;
};

static void add_residuals(struct residuals *residuals, const struct series *series, size_t begin,
                          size_t end, size_t group, double rate) {
    for (size_t at = begin; rate > 0 && at + group <= end; at += group) {
        struct amount amount = {0};
        for (size_t i = at; i < at + group; i++)
            amount = (struct amount){amount.count + series->counts[i],
                                     amount.length + series->lengths[i]};
        double expected = rate * fmax(amount.length, (double)series->width / 2);
        double square = pow(amount.count - rate * amount.length, 2) / expected;
        *residuals = (struct residuals){residuals->count + 1, residuals->squares + square,
                                        residuals->fourths + square * square};
    }
}

static void spread_add(struct spread *spread, const struct series *series, size_t begin, size_t end,
                       double rate) {
    add_residuals(&spread->fine, series, begin, end, 1, rate);
    add_residuals(&spread->coarse, series, begin, end, COARSE, rate);
}

/* A spread that a few bursts have shown is itself unsure, as with an F-test. */
static double discount(double evidence, const struct spread *spread) {
    const struct residuals *fine = &spread->fine;
    if (fine->count < 3)
        return 0;
    double variance = fine->squares / (fine->count - 1);
    double freedom =
        fmin(fine->count - 1, 2 * fine->squares * fine->squares / fmax(fine->fourths, 1e-9));
    double left = variance > 1.2 ? freedom * log1p(evidence / variance / freedom) : evidence;
    if (spread->coarse.count >= 3)
        left = fmin(left, evidence / fmax(1, spread->coarse.squares / (spread->coarse.count - 1)));
    /* The sizes of bursts have a longer tail than such a test allows for. */
    return variance > 3 ? 0.75 * left : left;
}

/* A stretch of bins whose rate is not that of the others. */
struct stretch {
    size_t begin, end;
    struct amount inside, outside;
    double evidence, needed;
};

static struct stretch find_stretch(const struct series *series, double kinds) {
    struct amount sums[TREND_BINS + 1] = {0};
    for (size_t i = 0; i < series->size; i++)
        sums[i + 1] =
            (struct amount){sums[i].count + series->counts[i], sums[i].length + series->lengths[i]};
    struct amount all = sums[series->size];
    double needed[] = {evidence_needed(1000 * kinds, CHANCE), evidence_needed(20 * kinds, CHANCE)};
    struct stretch best = {0};
    for (size_t begin = 1; begin < series->size; begin++) {
        bool is_edge = series->counts[begin] > 0 || series->counts[begin - 1] > 0;
        for (size_t end = begin + 1; is_edge && end <= series->size; end++) {
            if (end < series->size && series->counts[end] == 0 && series->counts[end - 1] == 0)
                continue;
            struct amount inside = {sums[end].count - sums[begin].count,
                                    sums[end].length - sums[begin].length};
            struct amount outside = {all.count - inside.count, all.length - inside.length};
            if (!differ(inside, outside))
                continue;
            struct stretch stretch = {begin,
                                      end,
                                      inside,
                                      outside,
                                      evidence_of(inside, outside),
                                      needed[end == series->size]};
            if (stretch.evidence - stretch.needed > best.evidence - best.needed)
                best = stretch;
        }
    }
    return best;
}

/* The bins at its edge have some of each rate, which places the moment within them. */
static int64_t moment_of(const struct series *series, const struct stretch *stretch) {
    size_t at = stretch->begin;
    double before = rate_of(stretch->outside);
    double length = series->lengths[at - 1] + series->lengths[at];
    double changed = (series->counts[at - 1] + series->counts[at] - before * length) /
                     (rate_of(stretch->inside) - before);
    int64_t end = series->begin + (int64_t)at * series->width + (int64_t)series->lengths[at];
    int64_t moment = end - (int64_t)fmin(fmax(changed, 0), length);
    return series->width >= 1000 ? moment / 1000 * 1000 : moment;
}

static double weigh(const struct series *series, const struct stretch *stretch) {
    struct spread spread = {0};
    bool has_end = stretch->end < series->size;
    /* The bins at its edges are of neither rate. */
    spread_add(&spread, series, 0, stretch->begin - 1, rate_of(stretch->outside));
    spread_add(&spread, series, stretch->begin + 1, stretch->end - has_end,
               rate_of(stretch->inside));
    spread_add(&spread, series, stretch->end + 1, series->size, rate_of(stretch->outside));
    return discount(stretch->evidence, &spread) - stretch->needed;
}

static bool is_one_episode(const struct series *series, const struct trend *trend) {
    size_t first = (size_t)((trend->first - series->begin) / series->width);
    size_t last = (size_t)((trend->last - series->begin) / series->width);
    for (size_t i = first; i < last; i++)
        if (series->counts[i] == 0)
            return false;
    return first >= series->size / 10 + 1;
}

struct shift shift_within(const struct trend *trend, const struct trend *whole,
                          struct stakes stakes) {
    struct shift none = {NO_CHANGE};
    if (trend->timed < FEWEST_RECORDS)
        return none;
    struct series series;
    series_of(trend, whole->first, whole->last, &series);
    struct stretch stretch = find_stretch(&series, stakes.kinds);
    if (stretch.end == 0)
        return none;
    struct shift shift = {CHANGE_MORE, weigh(&series, &stretch), rate_of(stretch.outside),
                          rate_of(stretch.inside), moment_of(&series, &stretch)};
    if (stakes.is_severe && is_one_episode(&series, trend))
        shift.strength = stretch.evidence - stretch.needed;
    if (shift.strength <= 0)
        return none;
    /* A message that takes a while to get going has begun all the same, and likewise for its end.
     */
    if (shift.after > shift.before &&
        trend->first - whole->first > (shift.time - whole->first) / 4 * 3 &&
        (stretch.end == series.size || stretch.outside.count < stretch.inside.count))
        return (struct shift){CHANGE_NEW, shift.strength, 0, shift.after, trend->first};
    if (shift.after < shift.before &&
        whole->last - trend->last > (whole->last - shift.time) / 4 * 3)
        return (struct shift){CHANGE_GONE, shift.strength, shift.before, 0, trend->last};
    shift.change = shift.after > shift.before ? CHANGE_MORE : CHANGE_LESS;
    return shift;
}

/* Only the side with the lower rate can show what is usual, since a surge is uneven by nature. */
static double weigh_sides(double evidence, const struct trend sides[2],
                          const struct trend wholes[2], bool has_risen) {
    size_t usual = sides[!has_risen].count > 0 ? !has_risen : has_risen;
    const struct trend *trend = &sides[usual];
    if (trend->timed < trend->count ||
        wholes[usual].last - wholes[usual].first < 1000 * TREND_BINS / 2)
        return evidence;
    struct series series;
    series_of(trend, wholes[usual].first, wholes[usual].last, &series);
    struct spread spread = {0};
    size_t begin = sides[0].count == 0 ? (size_t)((trend->first - series.begin) / series.width) : 0;
    double length = 0;
    for (size_t i = begin; i < series.size; i++)
        length += series.lengths[i];
    spread_add(&spread, &series, begin, series.size, (double)trend->timed / length);
    return spread.fine.count < 3 ? evidence : discount(evidence, &spread);
}

struct shift shift_between(const struct trend sides[2], const struct trend wholes[2],
                           const double lengths[2], struct stakes stakes) {
    struct amount before = {(double)sides[0].count, lengths[0]};
    struct amount after = {(double)sides[1].count, lengths[1]};
    struct shift shift = {NO_CHANGE, 0, rate_of(before), rate_of(after)};
    bool has_risen = shift.after > shift.before;
    double evidence = evidence_of(before, after);
    if (before.count == 0 && stakes.is_severe && after.count >= FEWEST_RECORDS)
        shift.strength = evidence - evidence_needed(1, 5 * CHANCE);
    else
        shift.strength =
            weigh_sides(evidence, sides, wholes, has_risen) - evidence_needed(stakes.kinds, CHANCE);
    if (shift.strength <= 0 || !differ(before, after))
        return shift;
    shift.change = before.count == 0  ? CHANGE_NEW
                   : after.count == 0 ? CHANGE_GONE
                   : has_risen        ? CHANGE_MORE
                                      : CHANGE_LESS;
    shift.time = after.count == 0    ? sides[0].last
                 : before.count == 0 ? sides[1].first
                                     : wholes[1].first;
    return shift;
}
