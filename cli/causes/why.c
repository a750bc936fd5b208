/* why: what sets the chosen records apart. The workers take sightings; the conclusion makes a
 * census of them, codes them by its facets, searches the table, and counts what it has found. */
#include "cli/causes/question.h"
#include "cli/causes/search.h"
#include "cli/causes/watcher.h"
#include "cli/output/findings.h"
#include "core/ops/review.h"
#include <math.h>

struct why_code {
    struct watch_code watch;
    struct row_maker maker;
};

static void take(void *local, struct batch *batch, struct review *review) {
    size_t count = watcher_take(frame_start(local, batch), &batch->bytes);
    struct sightings sightings = sightings_of(buffer_slice(&batch->bytes));
    sketch_add(review->state, &sightings, count);
    hoard_add(&review->hoard, batch->number, buffer_slice(&batch->bytes), count);
}

/* What a cause covers among all the records. */
struct cover {
    struct split records;
    struct instant first, last;
};

struct covering {
    const struct facets *facets;
    const struct cause *causes;
    size_t count;
    struct cover (*by_lane)[MOST_CAUSES];
};

static void cover_time(struct cover *cover, struct instant time) {
    if (time.seconds == NO_TIME.seconds)
        return;
    if (cover->first.seconds == NO_TIME.seconds || instant_compare(time, cover->first) < 0)
        cover->first = time;
    if (instant_compare(time, cover->last) > 0)
        cover->last = time;
}

static bool covers(const struct cause *cause, const uint8_t *codes) {
    for (const struct part *part = cause->parts; part < cause->parts + cause->part_count; part++)
        if (codes[part->facet] < part->low || codes[part->facet] > part->high)
            return false;
    return true;
}

static void cover_block(void *context, size_t lane, const struct hoarded *block,
                        struct slice bytes) {
    const struct covering *covering = context;
    struct coded coded = coded_of(covering->facets, block, bytes);
    for (size_t i = 0; i < block->count; i++) {
        const uint8_t *row = coded.rows + i * (covering->facets->count + 1);
        for (size_t n = 0; n < covering->count; n++) {
            struct cover *cover = &covering->by_lane[lane][n];
            if (!covers(&covering->causes[n], row + 1))
                continue;
            ++*(row[0] ? &cover->records.chosen : &cover->records.rest);
            if (row[0])
                cover_time(cover, *coded.times);
        }
        coded.times += row[0];
    }
}

static const struct cover *cover_all(struct covering covering, struct hoard *table,
                                     struct pool *pool, struct arena *arena) {
    size_t lanes = pool_parallelism(pool);
    covering.by_lane = arena_allocate(arena, lanes * sizeof *covering.by_lane);
    for (size_t i = 0; i < lanes * MOST_CAUSES; i++)
        covering.by_lane[i / MOST_CAUSES][i % MOST_CAUSES] =
            (struct cover){.first = NO_TIME, .last = NO_TIME};
    if (covering.count > 0)
        hoard_scan(table, pool, cover_block, &covering);
    for (size_t i = MOST_CAUSES; i < lanes * MOST_CAUSES; i++) {
        const struct cover *part = &covering.by_lane[i / MOST_CAUSES][i % MOST_CAUSES];
        struct cover *whole = &covering.by_lane[0][i % MOST_CAUSES];
        whole->records.rest += part->records.rest;
        whole->records.chosen += part->records.chosen;
        cover_time(whole, part->first);
        cover_time(whole, part->last);
    }
    return covering.by_lane[0];
}

/* Only none is 0, and only all is 100. */
static struct value percentage(uint64_t part, uint64_t whole) {
    double exact = 100.0 * (double)part / (double)whole;
    double scale = 10;
    while (part > 0 && part < whole && (exact * scale < 1 || (100 - exact) * scale < 1))
        scale *= 10;
    return value_of_real(round(exact * scale) / scale);
}

static struct value value_of_time(struct instant time) {
    return time.seconds == NO_TIME.seconds ? MISSING : value_of_instant(time);
}

static void add_row(struct frame *frame, const struct facets *facets, const struct cause *cause,
                    const struct cover *cover, struct split all) {
    for (size_t i = 0; i < cause->part_count; i++) {
        buffer_append(&frame->scratch, i > 0 ? SLICE(" and ") : SLICE(""));
        part_write(&frame->scratch, facets, cause->parts[i]);
    }
    struct value values[] = {value_of_text(frame_take(frame, 0)),
                             value_of_integer((int64_t)cover->records.chosen),
                             percentage(cover->records.chosen, all.chosen),
                             percentage(cover->records.rest, all.rest),
                             value_of_time(cover->first),
                             value_of_time(cover->last)};
    batch_append(frame->batch, record_of(empty_slice, NO_ORIGIN));
    frame_at(frame, frame->batch->count - 1);
    row_maker_apply(&((const struct why_code *)frame->code)->maker, frame, values);
}

static void conclude(void *local, struct batch *batch, struct review *review) {
    struct frame *frame = frame_start(local, batch);
    const struct sketch *sketch = review->state;
    struct pool *pool = review->run->pool;
    struct split all = {sketch->records - sketch->chosen, sketch->chosen};
    if (!question_has_sides(batch, "why", all.chosen, all.rest))
        return;
    struct census census = census_take(sketch, &review->hoard, pool, frame->arena);
    struct facets *facets = ARENA_NEW(frame->arena, struct facets);
    facets_choose(facets, &census, frame->arena);
    facets_code(facets, &review->hoard, pool, &review->summary);
    struct cause causes[MOST_CAUSES];
    size_t count = causes_find(facets, &review->summary, pool, census.least, causes);
    const struct cover *covered =
        cover_all((struct covering){facets, causes, count}, &review->summary, pool, frame->arena);
    if (facets->are_too_many)
        batch_warn(batch, "'why' has too many fields, and left the rarest out; 'over' names some");
    if (facets->count == 0)
        batch_warn(
            batch,
            "'why' found no field to look at; 'parse' makes fields, as in 'parse csv', and 'over $3' names a column");
    else if (count == 0)
        batch_warn(
            batch,
            "nothing stands out beyond chance in the %llu chosen records, beside the other %llu",
            (unsigned long long)all.chosen, (unsigned long long)all.rest);
    /* One that stands out only among what the others leave would mislead. */
    for (size_t i = 0; i < count; i++)
        if ((double)covered[i].records.chosen * (double)all.rest >
            (double)covered[i].records.rest * (double)all.chosen)
            add_row(frame, facets, &causes[i], &covered[i], all);
}

static void lower_why(const struct node *node, struct pipeline *pipeline) {
    review_stage(pipeline,
                 (struct reviewer){node->closure, sizeof(struct sketch), false, take, conclude})
        ->ignores_order = true;
}

static void build_why(struct builder *builder) {
    static const char *const columns[] = {"cause", "count", "share", "rest", "first", "last"};
    builder_need_whole_input(builder);
    struct why_code *code = builder_code(builder, sizeof *code);
    watcher_build(builder, &code->watch);
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        row_names_add(&code->maker.row, slice_of(columns[i]), builder->arena);
    builder_describe(builder, lower_why, frame_closure(&code->watch.code, EFFECTS_VISIBLE),
                     ACROSS_RECORDS | HOLDS_ALL | COUNTS | RUNS_ONCE_ONLY);
    struct shape *shape = builder_row_shape(builder, code->maker.row);
    shape->view = &view_of_causes;
    code->maker.shape = shape;
}

const struct stage_row stage_why = {
    .name = "why",
    .build = build_why,
    .usage = "why COND [over EXPR, ...]",
    .summary = "finds the fields and values that set the records for which COND holds apart",
    .example = "why level >= \"error\"",
    .purpose = TO_EXPLAIN,
};
