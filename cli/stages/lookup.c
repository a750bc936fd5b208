/* lookup: gives each record the other columns of its key's row in a table. */
#include "cli/lang/batchwise.h"
#include "cli/stages/assigner.h"
#include "cli/stages/lookup_table.h"

static void look_up_records(void *local, struct batch *batch) {
    struct frame *frame = frame_start(local, batch);
    const struct lookup_table *table = assigner_details(frame);
    struct slice *keys = ARENA_ARRAY(frame->arena, struct slice, batch->count);
    const struct value *sought = batchwise_evaluate(frame, frame->code->exprs[0]);
    size_t count = 0;
    for (; frame_at(frame, count); count++)
        keys[count] =
            value_is_absent(sought[count]) ? empty_slice : frame_text(frame, sought[count]);
    frame_next_pass(frame);
    const char **rows = lookup_rows_find(table->rows, keys, count, frame->arena);
    struct value *values = ARENA_ARRAY(frame->arena, struct value, table->columns.count);
    for (size_t i = 0; frame_at(frame, i); i++) {
        enum { AHEAD = 16 };
        __builtin_prefetch(rows[size_min(i + AHEAD, count - 1)]);
        memset(values, 0, table->columns.count * sizeof *values);
        struct slice row = value_is_absent(sought[i]) ? empty_slice : varint_get_sized(&rows[i]);
        for (const char *at = row.bytes; at < slice_end(row);) {
            size_t column = varint_get(&at);
            enum spelling spelling = (enum spelling) * at++;
            values[column] = value_of_spelled(spelling, varint_get_sized(&at), frame->arena);
        }
        assigner_apply(frame, values);
    }
}

static void lower_lookup(const struct node *node, struct pipeline *pipeline) {
    assigner_settle(node->closure.code, node->shape, pipeline->arena);
    map_stage(pipeline, (struct mapper){node->closure, look_up_records});
}

static void build_lookup(struct builder *builder) {
    struct parser *parser = &builder->parser;
    const struct expr *path = builder_constant(builder);
    if (path->constant.kind != VALUE_TEXT || path->constant.size == 0 ||
        slice_has(value_bytes(path->constant), '\0'))
        script_fail(builder->script, path->place, "expected the name of a file, in quotes");
    parser_expect(parser, "on");
    builder_need_more(builder);
    struct expr *key = parse_expression(parser);
    struct slice column = parser_accept(parser, "as") ? parse_name(parser) : empty_slice;
    struct stage_option options[] = {{"header", NULL}, {0}};
    builder_options(builder, options);
    bool has_header = !options[0].value || builder_flag(builder, options[0].value);
    if (column.size == 0)
        column = has_header ? builder_natural_name(builder, key) : SLICE("col1");
    if (column.size == 0)
        script_fail(builder->script, key->place,
                    "this has no name of its own; name the table's column with 'as COLUMN'");
    key = compile_value(&builder->compiler, key);
    const struct lookup_table *table = lookup_table_read(builder, path, column, has_header);
    for (size_t i = 0; i < table->columns.count; i++)
        wanted_add(&builder->compiler.shape->joined,
                   arena_copy(builder->arena, table->columns.names[i]), builder->arena);
    struct code *code = assigner_make(builder, table->columns, true);
    assigner_add_expr(builder, code, key);
    assigner_attach(code, table);
    builder_describe(builder, lower_lookup, frame_closure(code, EFFECTS_VISIBLE), 0)->explanation =
        "find each key in a hash map of the table";
}

const struct stage_row stage_lookup = {
    .name = "lookup",
    .build = build_lookup,
    .usage = "lookup FILE on EXPR [as COLUMN] [header=false]",
    .summary =
        "adds the other columns of the first row in a CSV, TSV or JSON-lines table that has that key",
    .example = "lookup \"hosts.csv\" on $1 as ip | count by .team",
    .purpose = TO_RESHAPE,
    .needs_only_exprs = true,
};
