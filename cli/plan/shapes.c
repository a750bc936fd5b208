/* What stages share in making their code, and in saying what their records are like. */
#include "cli/formats/row.h"
#include "cli/lang/functions.h"
#include "cli/plan/builder.h"

void *builder_code(struct builder *builder, size_t size) {
    struct code *code = arena_zeroed(builder->arena, size);
    code->scope = builder->compiler.scope;
    code->shape = builder->compiler.shape;
    return code;
}

static bool needs_only_fields(const struct expr *expr) {
    bool needs_only = expr->kind != EXPR_CALL ||
                      (expr->count > 0 && expr->function && !(expr->function->traits & VARIES));

    for (size_t i = 0; i < expr->count; i++)
        needs_only &= needs_only_fields(expr->operands[i]);
    return needs_only && !expr->reads_text;
}

void builder_add_expr(struct builder *builder, struct code *code, struct expr *expr) {
    builder->compiler.shape->text_uses += !needs_only_fields(expr);
    ARENA_PUSH(builder->arena, code->exprs, code->count, expr);
}

struct closure builder_closure(struct builder *builder, struct expr *expr, enum effects effects) {
    struct code *code = builder_code(builder, sizeof *code);
    builder_add_expr(builder, code, expr);
    return frame_closure(code, effects);
}

struct shape *builder_new_shape(struct builder *builder) {
    return builder->compiler.shape = ARENA_NEW(builder->arena, struct shape);
}

const char stale_text_message[] =
    "the text would still show the old value of this field; print the fields instead, with -o json, -o logfmt, -o csv or 'map'";

void builder_show_text(struct builder *builder) {
    struct shape *shape = builder->compiler.shape;
    shape->showings++;
    if (shape->stale_place.size > 0)
        script_fail(builder->script, shape->stale_place, "%s", stale_text_message);
}

void builder_know_name(struct builder *builder, struct slice name) {
    struct scope *scope = builder->compiler.scope;
    ARENA_PUSH(builder->arena, scope->known_names, scope->known_name_count, name);
}

struct slice builder_natural_name(struct builder *builder, const struct expr *expr) {
    for (size_t i = expr->path.count; i-- > 0;)
        if (!expr->path.steps[i].is_index)
            return expr->path.steps[i].name;
    if (expr->kind == EXPR_SELECT)
        return builder_natural_name(builder, expr->operands[0]);
    if (expr->kind != EXPR_CALL)
        return empty_slice;
    if (expr->place.bytes[0] != '$' || expr->count == 0)
        return expr->name;
    int64_t column = expr->operands[0]->constant.integer;
    return column > 0 ? slice_of(arena_printf(builder->arena, "col%lld", (long long)column))
                      : empty_slice;
}

bool builder_name_column(struct builder *builder, struct row_names *row, struct slice natural) {
    bool named = parser_accept(&builder->parser, "as");
    row_names_add(row, named ? parse_name(&builder->parser) : natural, builder->arena);
    return named;
}

struct shape *builder_row_shape(struct builder *builder, struct row_names row) {
    struct shape *shape = builder_new_shape(builder);
    *shape = (struct shape){
        .form = FORM_ROW, .parsed = true, .row_names = row.names, .row_width = row.count};
    for (size_t i = 0; i < row.count; i++)
        builder_know_name(builder, row.names[i]);
    return shape;
}

void row_maker_apply(const struct row_maker *maker, struct frame *frame,
                     const struct value *values) {
    bool with_fields = maker->shape->wanted.all || maker->shape->wanted.count > 0;
    if (!row_make(frame->record, maker->row.names, values, maker->row.count, with_fields,
                  &frame->fields, &frame->scratch, frame->arena))
        frame_fail(frame, "a row grew past " RECORD_LIMIT_TEXT);
}
