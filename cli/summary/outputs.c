#include "cli/summary/outputs.h"

#include "cli/lang/functions.h"

static bool is_aggregate(const struct expr *expr) {
    return expr->kind == EXPR_CALL && expr->place.bytes[0] != '$' &&
           (aggregator_find(expr->name, &(unsigned){0}) || !function_find(expr->name));
}

struct expr *outputs_column(struct builder *builder, size_t number, struct slice place) {
    struct expr *index =
        expr_make_constant(builder->script, value_of_integer((int64_t)number), place);
    return expr_make_call(builder->script, "col", index, place);
}

static struct expr *lift_aggregates(struct builder *builder, struct group_code *code,
                                    struct expr *expr, const struct expr *where,
                                    struct outputs *outputs, struct slice *name) {
    if (is_aggregate(expr)) {
        struct slice own = summary_add_aggregate(builder, code, expr, where, NULL);
        *name = name->size > 0 ? *name : own;
        struct expr *call = outputs_column(builder, code->aggregate_count, expr->place);
        call->joined_by = expr->joined_by;
        ARENA_PUSH(builder->arena, outputs->columns, outputs->column_count, call->operands[0]);
        return call;
    }
    const struct function *function = expr->kind == EXPR_CALL ? function_find(expr->name) : NULL;
    if (expr->kind == EXPR_FIELD || (function && !slice_equal(expr->name, SLICE("now")) &&
                                     (expr->count == 0 || function->traits & VARIES)))
        script_fail(
            builder->script, expr->place,
            "expected an aggregate such as count or sum(x); a group has no one value of this");
    for (size_t i = 0; i < expr->count; i++)
        expr->operands[i] = lift_aggregates(builder, code, expr->operands[i], where, outputs, name);
    return expr;
}

void outputs_take(struct builder *builder, struct group_code *code, struct outputs *outputs) {
    do {
        builder_need_more(builder);
        struct expr *expr = parse_expression(&builder->parser);
        const struct expr *where = summary_take_where(builder, code);
        size_t known = code->aggregate_count;
        size_t count = outputs->names.count;
        struct slice name = empty_slice;
        outputs->computes |= !is_aggregate(expr);
        ARENA_PUSH(builder->arena, outputs->exprs, count,
                   lift_aggregates(builder, code, expr, where, outputs, &name));
        if (code->aggregate_count == known)
            script_fail(builder->script, expr->place,
                        "expected an aggregate such as count or sum(x)");
        name = code->aggregate_count == known + 1 ? name : empty_slice;
        if (parser_accept(&builder->parser, "as"))
            name = parse_name(&builder->parser);
        ARENA_PUSH(builder->arena, outputs->names.names, outputs->names.count, name);
    } while (parser_accept(&builder->parser, ","));
}

void outputs_place(struct builder *builder, struct group_code *code,
                   const struct outputs *outputs) {
    for (size_t i = 0; i < outputs->column_count; i++) {
        outputs->columns[i]->constant.integer += (int64_t)code->key_count;
        row_names_add(&code->maker.row, outputs->computes ? empty_slice : outputs->names.names[i],
                      builder->arena);
    }
}
