/* stats: a row of aggregates for each group. */
#include "cli/stages/map.h"
#include "cli/summary/outputs.h"

struct stats_code {
    struct group_code group;
    struct row_code *computed; /* or NULL */
};

static void add_up_groups(void *local, struct batch *batch) {
    struct frame *frame = frame_start(local, batch);
    struct buffer *key = &frame->keys; /* of the last state, behind one byte */
    uint64_t *total = ((const struct group_code *)frame->code)->total;
    if (key->size == 0)
        *total = 0;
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
            i < key_count ? outputs_column(builder, i + 1, builder->name) : outputs[i - key_count];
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
    struct outputs outputs = {0};
    outputs_take(builder, code, &outputs);
    if (parser_accept(&builder->parser, "by"))
        summary_take_keys(builder, code);
    outputs_place(builder, code, &outputs);
    for (size_t i = 0; i < code->aggregate_count; i++)
        if (code->aggregates[i].is_share)
            code->total = ARENA_NEW(builder->arena, uint64_t);
    summary_describe(builder, lower_stats, code);
    if (outputs.computes)
        compute_outputs(builder, stats, outputs.exprs, outputs.names);
}

const struct stage_row stage_stats = {
    .name = "stats",
    .build = build_stats,
    .usage = "stats AGGREGATE [where COND] [as NAME], ... [by KEY, ...]",
    .summary = "gives a row of aggregates for each group",
    .example = "stats count, p99(.ms) by .service",
    .purpose = TO_SUM_UP,
    .needs_only_exprs = true,
};
