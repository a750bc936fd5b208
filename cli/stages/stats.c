/* stats. An expression over aggregates is a `map` of the row that has them as its columns. */
#include "cli/lang/functions.h"
#include "cli/stages/map.h"
#include "cli/summary/summaries.h"

struct stats_code {
    struct group_code group;
    struct row_code *computed; /* or NULL */
};

static bool is_aggregate(const struct expr *expr) {
    return expr->kind == EXPR_CALL && expr->place.bytes[0] != '$' &&
           (aggregator_find(expr->name, &(unsigned){0}) || !function_find(expr->name));
}

/* Calls that stand for columns are numbered once the keys before them are known. */
struct columns {
    struct expr **numbers;
    size_t count;
};

static struct expr *column_call(struct builder *builder, size_t number, struct slice place) {
    struct expr *index =
        expr_make_constant(builder->script, value_of_integer((int64_t)number), place);
    return expr_make_call(builder->script, "col", index, place);
}

static struct expr *lift_aggregates(struct builder *builder, struct group_code *code,
                                    struct expr *expr, struct columns *columns,
                                    struct slice *name) {
    if (is_aggregate(expr)) {
        struct slice own = summary_add_aggregate(builder, code, expr, NULL);
        *name = name->size > 0 ? *name : own;
        struct expr *call = column_call(builder, code->aggregate_count, expr->place);
        call->joined_by = expr->joined_by;
        ARENA_PUSH(builder->arena, columns->numbers, columns->count, call->operands[0]);
        return call;
    }
    const struct function *function = expr->kind == EXPR_CALL ? function_find(expr->name) : NULL;
    if (expr->kind == EXPR_FIELD || (function && !slice_equal(expr->name, SLICE("now")) &&
                                     (expr->count == 0 || function->traits & VARIES)))
        script_fail(
            builder->script, expr->place,
            "expected an aggregate such as count or sum(x); a group has no one value of this");
    for (size_t i = 0; i < expr->count; i++)
        expr->operands[i] = lift_aggregates(builder, code, expr->operands[i], columns, name);
    return expr;
}

static void add_up_groups(void *local, struct batch *batch) {
    struct frame *frame = frame_start(local, batch);
    struct buffer *key = &frame->keys; /* of the last state, behind one byte */
    uint64_t *total = ((const struct group_code *)frame->code)->total;
    *total = key->size == 0 ? 0 : *total;
    for (size_t i = 0; frame_at(frame, i); i++) {
        bool is_tally = key->size > 0 &&
                        slice_starts(record_text(frame->record), slice_after(buffer_slice(key), 1));
        if (is_tally)
            continue;
        *total += unpack_varint(&(struct unpacker){record_extra(frame->record)});
        key->size = 0;
        buffer_push(key, 0);
        buffer_append(key, record_text(frame->record));
    }
}

static void lower_stats(const struct node *node, struct pipeline *pipeline) {
    struct stats_code *stats = node->closure.code;
    if (!stats->group.total) {
        group_stage(pipeline, grouping_of(&stats->group, ALL_RECORDS), node->side);
    } else if (summary_lower_first(node, pipeline)) {
        sequential_stage(pipeline, (struct mapper){node->closure, add_up_groups}, NULL)
            ->explanation = "add up the groups";
        group_stage(pipeline, grouping_of(&stats->group, ALL_RECORDS), GROUP_FROM_STATES)
            ->explanation = "wait for that total";
    }
    if (stats->computed && node->side != GROUP_TO_STATES)
        row_code_lower(stats->computed, pipeline)->explanation = "compute with the aggregates";
}

/* `outputs` come after the keys, and are over the columns of the row that has just been made. */
static void compute_outputs(struct builder *builder, struct stats_code *stats,
                            struct expr **outputs, struct row_names names) {
    size_t key_count = stats->group.key_count;
    struct row_code *row = stats->computed = builder_code(builder, sizeof *row);
    for (size_t i = 0; i < key_count + names.count; i++) {
        struct expr *expr =
            i < key_count ? column_call(builder, i + 1, builder->name) : outputs[i - key_count];
        builder_add_expr(builder, &row->code, compile_value(&builder->compiler, expr));
        row_names_add(&row->maker.row,
                      i < key_count ? stats->group.maker.row.names[i] : names.names[i - key_count],
                      builder->arena);
    }
    struct shape *shape = builder_row_shape(builder, row->maker.row);
    shape->grouped = true;
    shape->key_count = key_count;
    row->maker.shape = shape;
}

static void build_stats(struct builder *builder) {
    struct stats_code *stats = builder_code(builder, sizeof *stats);
    struct group_code *code = &stats->group;
    struct row_names names = {0};
    struct expr **outputs = NULL;
    struct columns columns = {0};
    bool computes = false;
    do {
        builder_need_more(builder);
        struct expr *expr = parse_expression(&builder->parser);
        size_t known = code->aggregate_count;
        size_t count = names.count;
        struct slice name = empty_slice;
        computes |= !is_aggregate(expr);
        ARENA_PUSH(builder->arena, outputs, count,
                   lift_aggregates(builder, code, expr, &columns, &name));
        if (code->aggregate_count == known)
            script_fail(builder->script, expr->place,
                        "expected an aggregate such as count or sum(x)");
        name = code->aggregate_count == known + 1 ? name : empty_slice;
        name = parser_accept(&builder->parser, "as") ? parse_name(&builder->parser) : name;
        ARENA_PUSH(builder->arena, names.names, names.count, name);
    } while (parser_accept(&builder->parser, ","));
    if (parser_accept(&builder->parser, "by"))
        summary_take_keys(builder, code);
    for (size_t i = 0; i < columns.count; i++) {
        columns.numbers[i]->constant.integer += (int64_t)code->key_count;
        row_names_add(&code->maker.row, computes ? empty_slice : names.names[i], builder->arena);
        if (code->aggregates[i].is_share)
            code->total = ARENA_NEW(builder->arena, uint64_t);
    }
    summary_describe(builder, lower_stats, code);
    if (computes)
        compute_outputs(builder, stats, outputs, names);
}

const struct stage_row stage_stats = {
    .name = "stats",
    .build = build_stats,
    .usage = "stats AGGREGATE [as NAME], ... [by KEY, ...]",
    .summary = "gives a row of aggregates for each group",
    .example = "stats count, p99(.ms) by .service",
    .purpose = TO_SUM_UP,
};
