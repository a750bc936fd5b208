/* running: the workers evaluate, add each record to its key's state in their turn, and then write
 * the results into the records. */
#include "cli/lang/batchwise.h"
#include "cli/lang/log_names.h"
#include "cli/stages/assigner.h"
#include "cli/summary/running_state.h"
#include "cli/summary/summaries.h"
#include "core/base/hash.h"
#include "core/base/hash_map.h"

/* From each of those to the next. */
struct work {
    struct sample **samples;
    struct value *results; /* by record, then by aggregate */
};

static void make_keys(void *local, struct batch *batch, struct slice *keys) {
    struct frame *frame = frame_start(local, batch);
    const struct group_code *code = (const struct group_code *)frame->code;
    batchwise_keys(frame, batchwise_evaluate_all(frame, code->keys, code->key_count),
                   code->key_count, keys);
}

static void *take_samples(void *local, struct batch *batch) {
    struct frame *frame = frame_start(local, batch);
    const struct group_code *code = (const struct group_code *)frame->code;
    struct work *work = ARENA_NEW(frame->arena, struct work);
    work->results = ARENA_ARRAY(frame->arena, struct value, batch->count * code->aggregate_count);
    work->samples = group_take_samples(frame);
    return work;
}

static void add_records(void *local, struct batch *batch, struct keyed_states some,
                        void *prepared) {
    struct frame *frame = frame_start(local, batch);
    const struct work *work = prepared;
    size_t width = ((const struct group_code *)frame->code)->aggregate_count;
    for (size_t i = 0; i < some.count && frame_at(frame, some.indexes[i]); i++)
        running_add(frame, some.states[i], work->samples, work->results + frame->position * width,
                    some.heap);
}

static void assign_results(void *local, struct batch *batch) {
    struct frame *frame = frame_start(local, batch);
    const struct group_code *code = assigner_details(frame);
    const struct work *work = batch->handover;
    for (size_t i = 0; work && frame_at(frame, i); i++)
        assigner_apply(frame, work->results + i * code->aggregate_count);
}

static void lower_running(const struct node *node, struct pipeline *pipeline) {
    const struct running_code *running = node->closure.code;
    struct per_key how = {
        .keys = {node->closure, make_keys},
        .rules = running->rules,
        .prepare = take_samples,
        .update = add_records,
        .finish = {frame_closure(running->assigner, EFFECTS_VISIBLE), assign_results}};
    per_key_stage(pipeline, how)->explanation = "set the fields";
}

static struct slice take_running_aggregate(struct builder *builder, struct group_code *code) {
    builder_need_more(builder);
    struct expr *call = parse_expression(&builder->parser);
    bool is_previous = call->kind == EXPR_CALL && slice_equal(call->name, SLICE("prev"));
    struct slice name = summary_add_aggregate(
        builder, code, call, is_previous ? NULL : summary_take_where(builder, code),
        is_previous ? aggregator_find(SLICE("last"), &(unsigned){0}) : NULL);
    struct aggregate *added = &code->aggregates[code->aggregate_count - 1];
    added->is_previous = is_previous;
    if (added->is_share || (added->aggregator && (added->aggregator->write_tally ||
                                                  strcmp(added->aggregator->name, "collect") == 0)))
        script_fail(
            builder->script, call->place,
            "this needs all of a group; 'running' has count, sum, avg, stddev, min, max, first and prev");
    return parser_accept(&builder->parser, "as") ? parse_name(&builder->parser) : name;
}

static void build_running(struct builder *builder) {
    enum { WITHIN, OVER };
    struct stage_option options[] = {{"within", NULL}, {"over", NULL}, {0}};
    struct running_code *running = builder_code(builder, sizeof *running);
    struct group_code *code = &running->group;
    struct row_names names = {0};
    builder_leading_options(builder, options);
    do
        row_names_add(&names, take_running_aggregate(builder, code), builder->arena);
    while (parser_accept(&builder->parser, ","));
    builder_options(builder, options);
    for (bool more = parser_accept(&builder->parser, "by"); more;
         more = parser_accept(&builder->parser, ","))
        ARENA_PUSH(builder->arena, code->keys, code->key_count,
                   summary_add_expr(builder, code, builder_value(builder)));
    builder_options(builder, options);
    running->rules = (struct state_rules){
        .span = builder_span(builder, options[WITHIN].value, NEVER), .renews = true};
    running->span =
        (int64_t)size_min((uint64_t)builder_span(builder, options[OVER].value, 0), INT64_MAX / 2);
    running->time = code->argument_count;
    if (running->span > 0) {
        struct argument time = {summary_add_expr(
            builder, code, compile_log_name(&builder->compiler, ROLE_TIME, builder->name, false))};
        ARENA_PUSH(builder->arena, code->arguments, code->argument_count, time);
    }
    running_lay_out(running);
    running->assigner = assigner_make(builder, names, false);
    assigner_attach(running->assigner, code);
    builder_describe(builder, lower_running, frame_closure(&code->code, EFFECTS_VISIBLE),
                     ACROSS_RECORDS);
}

const struct stage_row stage_running = {
    .name = "running",
    .build = build_running,
    .usage = "running AGGREGATE [as NAME], ... [by KEY, ...] [over=D] [within=D]",
    .summary =
        "gives each record the aggregates of its key so far; prev(x) is x in the key's previous record",
    .example = "running count as n, prev(lineno) as before by $1 | map $1, .n, .before",
    .purpose = TO_SUM_UP,
    .needs_only_exprs = true,
};
