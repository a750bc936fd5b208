/* histogram. The bins depend on the range of all the values, so those are hoarded, and counted at
 * the end. */
#include "cli/lang/batchwise.h"
#include "cli/plan/builder.h"
#include "core/ops/review.h"
#include "core/sched/pool.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_BINS = 20 };

struct histogram_code {
    struct code code;
    struct row_maker maker;
};

struct range {
    double lowest, highest;
    bool has_fractions;
};

/* The width is `step` times ten to the `power`. */
struct bins {
    double step, first;
    int power;
    uint64_t (*counts)[MOST_BINS]; /* by lane */
};

/* Each block's range goes to the summary, so that the values are read only once more. */
static void hoard_values(void *local, struct batch *batch, struct review *review) {
    struct frame *frame = frame_start(local, batch);
    const struct value *values = batchwise_evaluate(frame, frame->code->exprs[0]);
    double *numbers = ARENA_ARRAY(frame->arena, double, batch->count);
    struct range range = {INFINITY, -INFINITY};
    size_t count = 0;
    for (size_t i = 0; frame_at(frame, i); i++) {
        struct number number;
        if (!frame_number(frame, values[i], &number))
            continue;
        if (fabs(number.real) > 1e300)
            frame_fail(frame, "'histogram' has no bin for a number past 1e300");
        numbers[count++] = number.real;
        range.lowest = number.real < range.lowest ? number.real : range.lowest;
        range.highest = number.real > range.highest ? number.real : range.highest;
        range.has_fractions |= number.kind == NUMBER_REAL && number.real != floor(number.real);
    }
    hoard_add(&review->hoard, batch->number,
              (struct slice){(const char *)numbers, count * sizeof *numbers}, count);
    hoard_add(&review->summary, batch->number, (struct slice){(const char *)&range, sizeof range},
              count);
}

static void widen_range(void *context, size_t lane, const struct hoarded *block,
                        struct slice bytes) {
    (void)lane, (void)block;
    struct range *all = context;
    const struct range *one = (const void *)bytes.bytes;
    *all = (struct range){fmin(all->lowest, one->lowest), fmax(all->highest, one->highest),
                          all->has_fractions || one->has_fractions};
}

/* Dividing gives the double that the decimal would be read as, so 0.3 is in the bin from 0.3. */
static double edge_of(const struct bins *bins, double index) {
    double scale = pow(10, abs(bins->power));
    return bins->power < 0 ? index * bins->step / scale : index * bins->step * scale;
}

static double bin_of(const struct bins *bins, double number) {
    double nearest = round(number / edge_of(bins, 1));
    return nearest - (edge_of(bins, nearest) > number);
}

/* The narrowest round width that needs few enough bins, and that a double can tell apart. */
static struct bins choose_bins(struct range range) {
    double largest = fmax(fabs(range.lowest), fabs(range.highest));
    double least = fmax((range.highest - range.lowest) / MOST_BINS,
                        range.highest > range.lowest ? largest * 1e-13 : largest / 10);
    for (int power = (int)floor(log10(fmax(least, range.has_fractions ? 1e-290 : 1)));; power++) {
        for (const char *step = "125"; *step; step++) {
            struct bins bins = {*step - '0', .power = power};
            bins.first = bin_of(&bins, range.lowest);
            if (bin_of(&bins, range.highest) - bins.first < MOST_BINS)
                return bins;
        }
    }
}

static void count_values(void *context, size_t lane, const struct hoarded *block,
                         struct slice bytes) {
    const struct bins *bins = context;
    double edges[MOST_BINS + 2];
    for (size_t i = 0; i < COUNT_OF(edges); i++)
        edges[i] = edge_of(bins, bins->first + (double)i);
    double density = 1 / edge_of(bins, 1);
    for (const double *number = (const void *)bytes.bytes, *end = number + block->count;
         number < end; number++) {
        size_t nearest = (size_t)((*number - edges[0]) * density + 0.5);
        bins->counts[lane][nearest - (edges[nearest] > *number)]++;
    }
}

static struct value value_of_edge(double edge) {
    return edge == floor(edge) && fabs(edge) < 0x1p53 ? value_of_integer((int64_t)edge)
                                                      : value_of_real(edge);
}

static void make_rows(void *local, struct batch *batch, struct review *review) {
    if (review->hoard.total == 0)
        return;
    struct range range = {INFINITY, -INFINITY};
    hoard_scan(&review->summary, NULL, widen_range, &range);
    if (range.lowest > range.highest)
        return; /* the disk has failed, which the stage says */
    struct bins bins = choose_bins(range);
    size_t lanes = pool_parallelism(review->run->pool);
    bins.counts = arena_zeroed(&batch->arena, lanes * sizeof *bins.counts);
    hoard_scan(&review->hoard, review->run->pool, count_values, &bins);
    for (size_t i = (size_t)(bin_of(&bins, range.highest) - bins.first) + 1; i > 0; i--)
        batch_append(batch, record_of(empty_slice, NO_ORIGIN));
    struct frame *frame = frame_start(local, batch);
    for (size_t i = 0; frame_at(frame, i); i++) {
        uint64_t count = 0;
        for (size_t lane = 0; lane < lanes; lane++)
            count += bins.counts[lane][i];
        double index = bins.first + (double)i;
        row_maker_apply(&((const struct histogram_code *)frame->code)->maker, frame,
                        (struct value[]){value_of_edge(edge_of(&bins, index)),
                                         value_of_edge(edge_of(&bins, index + 1)),
                                         value_of_integer((int64_t)count)});
    }
}

static void lower_histogram(const struct node *node, struct pipeline *pipeline) {
    review_stage(pipeline,
                 (struct reviewer){node->closure, .take = hoard_values, .conclude = make_rows});
}

static void build_histogram(struct builder *builder) {
    static const char *const columns[] = {"from", "to", "count"};
    struct histogram_code *histogram = builder_code(builder, sizeof *histogram);
    builder_need_whole_input(builder);
    struct expr *value = builder_value(builder);
    compiler_expect_number(&builder->compiler, value);
    builder_add_expr(builder, &histogram->code, value);
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        row_names_add(&histogram->maker.row, slice_of(columns[i]), builder->arena);
    struct shape *shape = builder_row_shape(builder, histogram->maker.row);
    shape->grouped = true;
    shape->key_count = 2;
    histogram->maker.shape = shape;
    builder_describe(builder, lower_histogram, frame_closure(&histogram->code, EFFECTS_VISIBLE),
                     ACROSS_RECORDS | HOLDS_ALL | COUNTS | RUNS_ONCE_ONLY);
}

const struct stage_row stage_histogram = {
    .name = "histogram",
    .build = build_histogram,
    .usage = "histogram EXPR",
    .summary = "counts the numbers in bins of a round width; on a terminal, with bars",
    .example = "histogram .ms",
    .purpose = TO_SUM_UP,
    .needs_only_exprs = true,
};
