/* Reading count and top, and the aggregates of any stage. */
#include "cli/summary/summaries.h"
#include "cli/formats/row.h"

struct expr *summary_add_expr(struct builder *builder, struct group_code *code, struct expr *expr) {
    if (expr->reads_text)
        builder_show_text(builder);
    builder_add_expr(builder, &code->code, expr);
    return expr;
}

static void add_key(struct builder *builder, struct group_code *code, struct expr *key) {
    builder_name_column(builder, &code->maker.row, builder_natural_name(builder, key));
    ARENA_PUSH(builder->arena, code->keys, code->key_count,
               summary_add_expr(builder, code, compile_value(&builder->compiler, key)));
}

void summary_take_keys(struct builder *builder, struct group_code *code) {
    do {
        builder_need_more(builder);
        add_key(builder, code, parse_expression(&builder->parser));
    } while (parser_accept(&builder->parser, ","));
}

void summary_add_count(struct builder *builder, struct group_code *code) {
    ARENA_PUSH(builder->arena, code->aggregates, code->aggregate_count, (struct aggregate){0});
    row_names_add(&code->maker.row, SLICE("count"), builder->arena);
}

static void lower_groups(const struct node *node, struct pipeline *pipeline) {
    group_stage(pipeline, grouping_of(node->closure.code, node->count), node->side);
}

struct node *summary_describe(struct builder *builder, lower_fn *lower, struct group_code *code) {
    struct shape *shape = builder_row_shape(builder, code->maker.row);
    shape->grouped = true;
    shape->key_count = code->key_count;
    code->maker.shape = shape;
    return builder_describe(builder, lower, frame_closure(&code->code, EFFECTS_VISIBLE),
                            ACROSS_RECORDS | MERGES_GROUPS | HOLDS_ALL | COUNTS);
}

static void describe_groups(struct builder *builder, lower_fn *lower, struct group_code *code,
                            uint64_t limit) {
    summary_describe(builder, lower, code)->count = limit;
}

bool summary_lower_first(const struct node *node, struct pipeline *pipeline) {
    group_stage(pipeline, grouping_of(node->closure.code, ALL_RECORDS),
                node->side == GROUP_FROM_STATES ? GROUP_AMONG_STATES : GROUP_TO_STATES);
    return node->side != GROUP_TO_STATES;
}

void summary_refuse_order_in_states(struct builder *builder, const struct group_code *code) {
    bool is_cut = builder->settings->mode != MODE_WHOLE;
    for (size_t i = 0; i + 1 < builder->nodes.count; i++)
        is_cut &= !(builder->nodes.each[i].traits & (MERGES_RECORDS | MERGES_GROUPS));
    for (size_t i = 0; is_cut && i < code->aggregate_count; i++) {
        const char *name =
            code->aggregates[i].aggregator ? code->aggregates[i].aggregator->name : "";
        if (strcmp(name, "first") == 0 || strcmp(name, "last") == 0 || strcmp(name, "collect") == 0)
            script_fail(
                builder->script, builder->name,
                "the states of this stage do not keep the order of their records, which '%s' needs; min and max need none",
                name);
    }
}

static void make_count_row(void *local, struct batch *batch) {
    struct frame *frame = frame_start(local, batch);
    frame_at(frame, 0);
    struct value count = value_of_bytes(VALUE_NUMERAL, record_text(frame->record));
    row_maker_apply(&((const struct group_code *)frame->code)->maker, frame, &count);
}

static void lower_count(const struct node *node, struct pipeline *pipeline) {
    if (node->side != GROUP_WHOLE)
        lower_groups(node, pipeline);
    else
        count_stage(pipeline, (struct mapper){frame_closure(node->closure.code, EFFECTS_NONE),
                                              make_count_row});
}

static void build_count(struct builder *builder) {
    struct group_code *code = builder_code(builder, sizeof *code);
    if (parser_accept(&builder->parser, "by"))
        summary_take_keys(builder, code);
    summary_add_count(builder, code);
    describe_groups(builder, code->key_count > 0 ? lower_groups : lower_count, code, ALL_RECORDS);
    builder->compiler.shape->grouped = code->key_count > 0;
    if (code->key_count == 0)
        builder->nodes.each[builder->nodes.count - 1].traits |= NEEDS_ONLY_COUNT;
}

const struct stage_row stage_count = {
    .name = "count",
    .build = build_count,
    .usage = "count [by KEY, ...]",
    .summary = "counts the records, or those of each group",
    .example = "count by $9",
    .purpose = TO_SUM_UP,
    .needs_only_exprs = true,
};

static void build_top(struct builder *builder) {
    struct group_code *code = builder_code(builder, sizeof *code);
    uint64_t limit = builder_count(builder, builder_constant(builder), 0, 0);
    bool joined = parser_accept(&builder->parser, ",") || parser_accept(&builder->parser, "by");
    if (joined || !builder_at_end(builder))
        summary_take_keys(builder, code);
    else
        add_key(builder, code, expr_make_call(builder->script, "line", NULL, builder->name));
    summary_add_count(builder, code);
    code->commonest_first = true;
    describe_groups(builder, lower_groups, code, limit);
}

const struct stage_row stage_top = {
    .name = "top",
    .build = build_top,
    .usage = "top N [KEY, ...]",
    .summary = "gives the N commonest values, with their counts",
    .example = "top 10 $1",
    .purpose = TO_SUM_UP,
    .needs_only_exprs = true,
};

static const struct aggregator *resolve_aggregator(struct builder *builder, struct slice name,
                                                   unsigned *permille) {
    const struct aggregator *found = aggregator_find(name, permille);
    if (found)
        return found;
    struct suggestion suggestion = {.name = name};
    for (const struct aggregator *aggregator = aggregators; aggregator->name; aggregator++)
        suggestion_consider(&suggestion, slice_of(aggregator->name));
    if (slice_equal(name, SLICE("mean")) || slice_equal(name, SLICE("average")))
        suggestion.best = SLICE("avg");
    script_fail(builder->script, name, "there is no aggregate '%.*s'%s", SLICE_ARGS(name),
                suggestion.best.size > 0 ? suggestion_text(&suggestion, builder->arena)
                                         : "; --help stats lists them");
}

/* Aggregates of the same expression share it, so that its trouble is counted once. */
static size_t add_argument(struct builder *builder, struct group_code *code, struct expr *expr,
                           const struct expr *where, enum aggregate_input input) {
    bool is_condition = input == TAKES_CONDITION;
    size_t index = 0;
    while (index < code->argument_count &&
           !(slice_equal(code->arguments[index].written, expr->place) &&
             code->arguments[index].where == where &&
             code->arguments[index].is_condition == is_condition))
        index++;
    if (index == code->argument_count) {
        struct argument argument = {
            .written = expr->place, .where = where, .is_condition = is_condition};
        argument.expr = summary_add_expr(
            builder, code,
            (is_condition ? compile_condition : compile_value)(&builder->compiler, expr));
        ARENA_PUSH(builder->arena, code->arguments, code->argument_count, argument);
    }
    code->arguments[index].must_be_number |= input == TAKES_NUMBER;
    code->arguments[index].may_be_number |= input == TAKES_VALUE;
    return index;
}

const struct expr *summary_take_where(struct builder *builder, struct group_code *code) {
    return parser_accept(&builder->parser, "where")
               ? summary_add_expr(builder, code, builder_condition(builder))
               : NULL;
}

/* What a call with no argument is of. */
static struct expr *usual_argument(struct builder *builder, const struct expr *call,
                                   enum aggregate_input input) {
    return input == TAKES_CONDITION
               ? expr_make_constant(builder->script, value_of_boolean(true), call->place)
               : expr_make_call(builder->script, "line", NULL, SLICE("line"));
}

struct slice summary_add_aggregate(struct builder *builder, struct group_code *code,
                                   struct expr *call, const struct expr *where,
                                   const struct aggregator *instead) {
    if (call->kind != EXPR_CALL || call->place.bytes[0] == '$' || call->count > 1)
        script_fail(
            builder->script, call->place,
            "expected an aggregate such as count or sum(x); a later 'map' can compute with it");
    struct aggregate aggregate = {0};
    const struct aggregator *aggregator =
        instead ? instead : resolve_aggregator(builder, call->name, &aggregate.permille);
    aggregate.is_share = call->count == 0 && slice_equal(call->name, SLICE("percent"));
    if (aggregate.is_share && where)
        script_fail(builder->script, call->place,
                    "for the share of the group that meets a condition, write percent(COND)");
    struct slice of = empty_slice;
    if (call->count > 0 || where || aggregator->input != TAKES_CONDITION) {
        struct expr *argument =
            call->count > 0 ? call->operands[0] : usual_argument(builder, call, aggregator->input);
        of = call->count > 0 && aggregator->input != TAKES_CONDITION
                 ? builder_natural_name(builder, argument)
                 : empty_slice;
        aggregate.aggregator = aggregator;
        aggregate.argument = add_argument(builder, code, argument, where, aggregator->input);
        struct argument *taken = &code->arguments[aggregate.argument];
        if (aggregator->input == TAKES_NUMBER || aggregator->orders)
            compiler_expect_number(&builder->compiler, taken->expr);
        if (aggregator->orders)
            taken->order_use = compiler_watch_order(&builder->compiler, taken->expr);
    }
    ARENA_PUSH(builder->arena, code->aggregates, code->aggregate_count, aggregate);
    return of.size > 0 ? slice_of(arena_printf(builder->arena, "%.*s_%.*s", SLICE_ARGS(call->name),
                                               SLICE_ARGS(of)))
                       : call->name;
}

struct slice summary_take_aggregate(struct builder *builder, struct group_code *code) {
    builder_need_more(builder);
    struct expr *call = parse_expression(&builder->parser);
    struct slice name =
        summary_add_aggregate(builder, code, call, summary_take_where(builder, code), NULL);
    if (code->aggregates[code->aggregate_count - 1].is_share)
        script_fail(builder->script, call->place, "only 'stats' has this aggregate");
    return parser_accept(&builder->parser, "as") ? parse_name(&builder->parser) : name;
}
