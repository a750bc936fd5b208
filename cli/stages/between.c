/* between and outside. The workers follow the ranges through a batch twice, as if it began outside
 * one and as if within one. The ordered step says which it did. */
#include "cli/lang/batchwise.h"
#include "cli/plan/builder.h"

struct range_code {
    struct code code; /* its expressions open and close a range */
    bool keeps_inside, keeps_ends;
};

struct course {
    bool *keep;
    bool ends_open;
};

/* As in sed, the record that opens a range does not also close it. */
static void follow_ranges(void *local, struct batch *batch) {
    struct frame *frame = frame_start(local, batch);
    const struct range_code *range = (const struct range_code *)frame->code;
    struct value **verdicts = batchwise_evaluate_all(frame, frame->code->exprs, frame->code->count);
    struct course *courses = batch->handover = ARENA_ARRAY(frame->arena, struct course, 2);
    for (int began_open = 0; began_open <= 1; began_open++) {
        bool *keep = ARENA_ARRAY(frame->arena, bool, batch->count);
        bool is_open = began_open;
        for (size_t i = 0; i < batch->count; i++) {
            bool is_end = value_is_true(verdicts[is_open][i]);
            keep[i] = is_end ? range->keeps_ends : is_open == range->keeps_inside;
            is_open ^= is_end;
        }
        courses[began_open] = (struct course){keep, is_open};
    }
}

static void keep_course(struct sink *worker, struct batch *batch) {
    (void)worker;
    batch_keep(batch, batch->handover);
}

static void choose_course(void *local, struct batch *batch) {
    bool *is_open = ((struct frame *)local)->local;
    struct course course = ((const struct course *)batch->handover)[*is_open];
    *is_open = course.ends_open;
    batch->handover = course.keep;
    batch->chore = keep_course;
}

static void lower_ranges(const struct node *node, struct pipeline *pipeline) {
    stepwise_stage(pipeline,
                   (struct steps){node->closure, follow_ranges, choose_course, .drops = true});
}

static void build_ranges(struct builder *builder, bool keeps_inside) {
    struct stage_option options[] = {{"ends", NULL}, {0}};
    struct range_code *range = builder_code(builder, sizeof *range);
    builder_leading_options(builder, options);
    builder_add_expr(builder, &range->code, builder_condition(builder));
    parser_expect(&builder->parser, ",");
    builder_add_expr(builder, &range->code, builder_condition(builder));
    builder_options(builder, options);
    bool has_ends = !options[0].value || builder_flag(builder, options[0].value);
    range->keeps_inside = keeps_inside;
    range->keeps_ends = has_ends == keeps_inside;
    range->code.local_size = sizeof(bool);
    builder_describe(builder, lower_ranges, frame_closure(&range->code, EFFECTS_NONE),
                     ACROSS_RECORDS);
}

static void build_between(struct builder *builder) {
    build_ranges(builder, true);
}

const struct stage_row stage_between = {
    .name = "between",
    .build = build_between,
    .usage = "between COND, COND [ends=false]",
    .summary =
        "keeps each run of records from one that meets the first to the next that meets the second",
    .example = "between /BEGIN/, /END/",
    .purpose = TO_SELECT,
};

static void build_outside(struct builder *builder) {
    build_ranges(builder, false);
}

const struct stage_row stage_outside = {
    .name = "outside",
    .build = build_outside,
    .usage = "outside COND, COND [ends=false]",
    .summary = "keeps the records that 'between' would drop",
    .example = "outside /BEGIN/, /END/",
    .purpose = TO_SELECT,
};
