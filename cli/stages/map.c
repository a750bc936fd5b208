/* The stages that make new records of values: map, flatmap and batch. And peek, which prints one.
 */
#include <stdlib.h>

#include "cli/lang/batchwise.h"
#include "cli/lang/paths.h"
#include "cli/stages/assigner.h"
#include "cli/stages/map.h"
#include "core/base/memory.h"
#include "core/ops/timed.h"

static struct expr *shown(struct builder *builder, struct expr *expr) {
    if (expr->reads_text)
        builder_show_text(builder);
    return expr;
}

static void map_to_text(void *local, struct batch *batch) {
    struct frame *frame = frame_start(local, batch);
    const struct value *values = batchwise_evaluate(frame, frame->code->exprs[0]);
    for (size_t i = 0; frame_at(frame, i); i++)
        *frame->record = record_of(frame_text(frame, values[i]), frame->record->origin);
}

static void map_to_row(void *local, struct batch *batch) {
    struct frame *frame = frame_start(local, batch);
    const struct row_code *row = (const struct row_code *)frame->code;
    struct value *values = ARENA_ARRAY(frame->arena, struct value, row->code.count);
    bool needs_fields = false;
    for (size_t column = 0; column < row->code.count; column++)
        needs_fields |= expr_always_reads_field(row->code.exprs[column]);
    /* Record by record, so that time, level and message share one reading. */
    for (size_t i = 0, tried = 0; frame_at(frame, i); i++) {
        if (needs_fields)
            frame_has_json_slots(frame, &tried);
        for (size_t column = 0; column < row->code.count; column++)
            values[column] = expr_evaluate(row->code.exprs[column], frame);
        row_maker_apply(&row->maker, frame, values);
    }
}

static void lower_map(const struct node *node, struct pipeline *pipeline) {
    map_stage(pipeline, (struct mapper){node->closure, map_to_text});
}

struct stage *row_code_lower(struct row_code *row, struct pipeline *pipeline) {
    return map_stage(pipeline,
                     (struct mapper){frame_closure(&row->code, EFFECTS_MAY_FAIL), map_to_row});
}

static void lower_map_to_row(const struct node *node, struct pipeline *pipeline) {
    row_code_lower(node->closure.code, pipeline);
}

static void build_map(struct builder *builder) {
    struct row_code *row = builder_code(builder, sizeof *row);
    bool named = false;
    do {
        builder_need_more(builder);
        struct expr *expr = parse_expression(&builder->parser);
        named |= builder_name_column(builder, &row->maker.row, builder_natural_name(builder, expr));
        builder_add_expr(builder, &row->code,
                         shown(builder, compile_value(&builder->compiler, expr)));
    } while (parser_accept(&builder->parser, ","));
    bool is_row = named || row->code.count > 1;
    row->maker.shape =
        is_row ? builder_row_shape(builder, row->maker.row) : builder_new_shape(builder);
    builder_describe(builder, is_row ? lower_map_to_row : lower_map,
                     frame_closure(&row->code, is_row ? EFFECTS_MAY_FAIL : EFFECTS_NONE), 0)
        ->explanation = is_row ? arena_printf(builder->arena, "make a row of %zu", row->code.count)
                               : "make the value the text";
}

const struct stage_row stage_map = {
    .name = "map",
    .build = build_map,
    .usage = "map EXPR [as NAME], ...",
    .summary = "makes the value the record's text; several values, or a named one, make a row",
    .example = "map $1, $7 as path",
    .purpose = TO_RESHAPE,
    .needs_only_exprs = true,
};

static void expand_lists(void *local, struct batch *batch) {
    struct frame *frame = frame_start(local, batch);
    for (struct rewrite rewrite = rewrite_begin(batch); frame_rewrite(frame, &rewrite);) {
        struct value value = expr_evaluate(frame->code->exprs[0], frame);
        struct value list =
            value.kind == VALUE_LIST ? value : value_of_list(&value, !value_is_absent(value));
        list.size = frame_fits_list(frame, list.size) ? list.size : 0;
        for (size_t i = 0; i < list.size; i++)
            batch_append(batch, record_of(frame_text(frame, list.items[i]), frame->record->origin));
    }
}

static void lower_flatmap(const struct node *node, struct pipeline *pipeline) {
    flatmap_stage(pipeline, (struct mapper){node->closure, expand_lists});
}

static void repeat_records(void *local, struct batch *batch) {
    struct frame *frame = frame_start(local, batch);
    enum { MOST_MADE = 512 << 20 }; /* of one batch */
    size_t made = 0;
    for (struct rewrite rewrite = rewrite_begin(batch); frame_rewrite(frame, &rewrite);) {
        struct value value = frame->failed ? MISSING : expr_evaluate(frame->code->exprs[0], frame);
        struct value list =
            value.kind == VALUE_LIST ? value : value_of_list(&value, !value_is_absent(value));
        const struct record *parent = frame->record;
        frame_fits_list(frame, list.size);
        for (size_t i = 0; i < list.size && !frame->failed; i++) {
            struct record copy = *parent;
            frame->record = &copy;
            assigner_apply(frame, &list.items[i]);
            made += copy.extra_size + (copy.text == parent->text ? 0 : copy.text_size);
            if (made > MOST_MADE)
                frame_fail(
                    frame,
                    "'flatmap' repeated more than 512 MiB at once; without 'as', it makes records of the elements alone");
            batch_append(batch, copy);
        }
    }
}

static void lower_repeating(const struct node *node, struct pipeline *pipeline) {
    flatmap_stage(pipeline, (struct mapper){node->closure, repeat_records});
}

static void build_repeating(struct builder *builder, struct expr *list) {
    struct row_names names = {0};
    row_names_add(&names, parse_name(&builder->parser), builder->arena);
    struct code *code = assigner_make(builder, names, false);
    builder_add_expr(builder, code, list);
    assigner_attach(code, list);
    builder_describe(builder, lower_repeating, frame_closure(code, EFFECTS_VISIBLE), 0)
        ->explanation = "repeat the record for each element";
}

static void build_flatmap(struct builder *builder) {
    struct expr *expr = builder_value(builder);
    if (parser_accept(&builder->parser, "as")) {
        build_repeating(builder, expr);
        return;
    }
    shown(builder, expr);
    builder_describe(builder, lower_flatmap, builder_closure(builder, expr, EFFECTS_NONE), 0)
        ->explanation = "make a record of each element";
    builder_new_shape(builder);
}

const struct stage_row stage_flatmap = {
    .name = "flatmap",
    .build = build_flatmap,
    .usage = "flatmap EXPR [as NAME]",
    .summary =
        "makes a record of each element of a list, or repeats the record with each as a field",
    .example = "flatmap matches(/[0-9]+/)",
    .purpose = TO_RESHAPE,
    .needs_only_exprs = true,
};

static void note_values(void *local, struct batch *batch) {
    struct frame *frame = frame_start(local, batch);
    for (size_t i = 0; frame_at(frame, i); i++)
        frame_note(frame, NOTE_LINE, frame_text(frame, expr_evaluate(frame->code->exprs[0], frame)),
                   NULL);
}

static void lower_peek(const struct node *node, struct pipeline *pipeline) {
    peek_stage(pipeline, (struct mapper){node->closure, note_values});
}

static void build_peek(struct builder *builder) {
    struct expr *line = expr_make_call(builder->script, "line", NULL, builder->name);
    struct expr *expr =
        builder_at_end(builder) ? compile_value(&builder->compiler, line) : builder_value(builder);
    builder_describe(builder, lower_peek,
                     builder_closure(builder, shown(builder, expr), EFFECTS_VISIBLE), 0)
        ->explanation = "print to stderr, in order";
}

const struct stage_row stage_peek = {
    .name = "peek",
    .build = build_peek,
    .usage = "peek [EXPR]",
    .summary = "prints to stderr, and passes the record on",
    .example = "peek lineno | count",
    .purpose = TO_ACT,
};

/* The list that `batch` is filling, as JSON without its closing bracket. */
struct open_list {
    uint64_t most, count;
    uint64_t origin;
    struct buffer json;
};

static void *start_list(void *most) {
    struct open_list *list = memory_zeroed(1, sizeof *list);
    list->most = *(const uint64_t *)most;
    return list;
}

static void drop_list(void *list) {
    buffer_release(&((struct open_list *)list)->json);
    free(list);
}

static void emit_list(void *local, struct batch *batch) {
    struct open_list *list = local;
    if (list->count == 0)
        return;
    buffer_push(&list->json, ']');
    batch_append(batch,
                 record_of(arena_copy(&batch->arena, buffer_slice(&list->json)), list->origin));
    list->count = list->json.size = 0;
}

static void fill_lists(void *local, struct batch *batch) {
    struct open_list *list = local;
    struct rewrite rewrite = rewrite_begin(batch);
    for (const struct record *record; (record = rewrite_next(&rewrite));) {
        if (list->count == 0)
            list->origin = record->origin;
        buffer_push(&list->json, list->count++ == 0 ? '[' : ',');
        json_write_string(&list->json, record_text(record));
        if (list->json.size >= RECORD_LIMIT)
            batch_fail(batch, batch->count, list->origin,
                       "'batch' gathered more than " RECORD_LIMIT_TEXT);
        else if (list->count == list->most)
            emit_list(list, batch);
    }
    if (batch->marked && !batch_failed(batch))
        emit_list(list, batch);
}

static void lower_batch(const struct node *node, struct pipeline *pipeline) {
    if (node->span != NEVER)
        mark_overdue_stage(pipeline, *(const uint64_t *)node->closure.code, node->span);
    sequential_stage(pipeline, (struct mapper){node->closure, fill_lists}, emit_list)->explanation =
        "fill each list in order";
}

static void build_batch(struct builder *builder) {
    struct stage_option options[] = {{"within", NULL}, {0}};
    uint64_t *most = ARENA_NEW(builder->arena, uint64_t);
    *most = builder_count(builder, builder_constant(builder), 1, 0);
    builder_options(builder, options);
    builder_show_text(builder);
    builder_describe(builder, lower_batch,
                     (struct closure){most, start_list, drop_list, EFFECTS_MAY_FAIL},
                     ACROSS_RECORDS)
        ->span = builder_span(builder, options[0].value, NEVER);
    builder_new_shape(builder)->batched = true;
}

const struct stage_row stage_batch = {
    .name = "batch",
    .build = build_batch,
    .usage = "batch N [within=D]",
    .summary = "makes lists of up to N texts",
    .example = "batch 100 | exec echo",
    .purpose = TO_PACE,
};
