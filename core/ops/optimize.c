/* The rewrites. None may change the output or lose an effect that a user could see. */
#include "core/ops/strategies.h"
#include "core/stream/plan.h"

static struct keyed_stage *as_plain(struct stage *stage, const struct stage_type *type) {
    struct keyed_stage *keyed = (struct keyed_stage *)stage;
    return stage && stage->type == type && !keyed->keys ? keyed : NULL;
}

/* A stage that ignores order frees the plain sorts above it, across stateless stages whose notes
 * would not show the difference. */
static void remove_sorts_above(const struct stage *indifferent) {
    for (struct stage *stage = stage_previous(indifferent); stage; stage = stage_previous(stage)) {
        if (as_plain(stage, &sorted_type))
            stage->removed = "removed, as the result does not depend on the order";
        else if (stage->type->kind != STAGE_STATELESS || stage->closure.effects == EFFECTS_VISIBLE)
            return;
    }
}

/* Whether the stages since the last barrier could go unrun without anyone noticing. */
static bool segment_is_unseen(const struct stage *last) {
    const struct stage *stage = stage_previous(last);
    for (; stage && stage->type->kind == STAGE_STATELESS; stage = stage_previous(stage))
        if (stage->closure.effects != EFFECTS_NONE)
            return false;
    return true;
}

static void use_flags(struct stage *stage) {
    flags_t known = stage->incoming;
    if (as_plain(stage, &sorted_type) && flags_have(known, SORTED))
        stage->removed = "removed, as the input is already SORTED";
    else if (as_plain(stage, &distinct_type) && flags_have(known, DISTINCT))
        stage->removed = "removed, as the input is already DISTINCT";
    else if (as_plain(stage, &distinct_type) && flags_have(known, SORTED))
        stage->type = &distinct_adjacent_type;
    else if (stage->type == &distinct_type && !flags_have(known, ORDERED))
        stage->type = &distinct_unordered_type;
    else if (stage->type == &count_type && flags_have(known, SIZED) && segment_is_unseen(stage))
        stage->type = &count_sized_type;
}

/* How many of its input records a stage can need, given the demand for its output. */
static uint64_t demand_on_input(const struct stage *stage) {
    if (stage->type == &limit_type || stage->type == &skip_type) {
        uint64_t count = ((const struct slice_stage *)stage)->count;
        if (stage->type == &limit_type)
            return count < stage->demand ? count : stage->demand;
        return count < ALL_RECORDS - stage->demand ? count + stage->demand : ALL_RECORDS;
    }
    bool one_for_one = stage->type == &map_type || stage->type == &peek_type;
    return one_for_one ? stage->demand : ALL_RECORDS;
}

/* A sort that keeps few records can drop the repeats itself, which saves remembering them all. */
static void fold_into_sort(struct stage *distinct, struct keyed_stage *sort) {
    distinct->removed = "removed, as the sort drops repeats";
    sort->unique = true;
    sort->stage.own |= SETS(DISTINCT);
}

static void use_demand(struct stage *stage) {
    struct stage *previous = stage_previous(stage);
    if (stage->type == &distinct_adjacent_type && as_plain(previous, &sorted_type))
        fold_into_sort(stage, (struct keyed_stage *)previous);
    if (stage->type != &sorted_type)
        return;
    struct keyed_stage *sort = as_plain(stage, &sorted_type);
    if (sort &&
        (as_plain(previous, &distinct_type) || as_plain(previous, &distinct_unordered_type)))
        fold_into_sort(previous, sort);
    stage->type = &sorted_bounded_type;
}

/* Whether it would do the same, as far as can be seen, with records that had nothing but text. */
static bool needs_only_text(const struct stage *stage) {
    bool passes_on = stage->type == &limit_type || stage->type == &skip_type ||
                     stage->type == &distinct_adjacent_type;
    return stage->reads_only_text || (passes_on && stage->only_text_is_seen);
}

void optimize(struct pipeline *pipeline) {
    for (struct stage *stage = pipeline->first; stage; stage = stage->downstream)
        if (stage->ignores_order)
            remove_sorts_above(stage);

    for (struct stage *stage = pipeline->first; stage; stage = stage->downstream) {
        plan_flags_of(pipeline, stage);
        if (!stage->removed)
            use_flags(stage);
        plan_flags_of(pipeline, stage);
    }

    uint64_t demand = ALL_RECORDS;
    for (struct stage *stage = pipeline->last; stage; stage = stage_previous(stage)) {
        stage->demand = demand;
        stage->only_text_is_seen = stage_next(stage) && needs_only_text(stage_next(stage));
        if (demand != ALL_RECORDS)
            use_demand(stage);
        if (!stage->removed)
            demand = demand_on_input(stage);
    }
}
