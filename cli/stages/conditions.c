/* The stages that test each record: filter, takewhile, dropwhile, multiline and the gates. */
#include "cli/lang/batchwise.h"
#include "cli/lang/log_names.h"
#include "cli/plan/builder.h"
#include "core/base/clock.h"
#include "core/ops/timed.h"

static size_t test_records(void *local, struct batch *batch, bool *holds, enum until until) {
    struct frame *frame = frame_start(local, batch);
    const struct expr *condition = frame->code->exprs[0];
    if (until == UNTIL_END) {
        const struct value *values = batchwise_evaluate(frame, condition);
        for (size_t i = 0, count = batch->count; i < count; i++)
            holds[i] = value_is_true(values[i]);
        return batch->count;
    }
    size_t i = 0;
    for (; frame_at(frame, i); i++) {
        holds[i] = value_is_true(expr_evaluate(condition, frame));
        if ((int)holds[i] == (int)until)
            break;
    }
    return i;
}

static struct predicate predicate_of(const struct node *node) {
    return (struct predicate){node->closure, test_records};
}

static struct node *describe(struct builder *builder, lower_fn *lower, struct expr *condition,
                             unsigned traits) {
    return builder_describe(builder, lower, builder_closure(builder, condition, EFFECTS_NONE),
                            traits);
}

/* For lines that the source has found by the condition, or by an escape that may split it. */
static size_t test_if_coloured(void *local, struct batch *batch, bool *holds, enum until until) {
    if (!batch->has_only_hits)
        return test_records(local, batch, holds, until);
    memset(holds, true, batch->count);
    return batch->count;
}

static void lower_filter(const struct node *node, struct pipeline *pipeline) {
    filter_stage(pipeline, node->done_but_for_colours
                               ? (struct predicate){node->closure, test_if_coloured}
                               : predicate_of(node));
}

static void lower_context(const struct node *node, struct pipeline *pipeline) {
    context_stage(pipeline, predicate_of(node), *(const struct neighbourhood *)node->details);
}

static const struct record *separator_of(struct builder *builder, const struct expr *text) {
    if (text->constant.kind != VALUE_TEXT)
        script_fail(builder->script, text->place,
                    "expected a text in quotes, as in separator=\"--\"");
    struct record *record = ARENA_NEW(builder->arena, struct record);
    *record = record_of(value_bytes(text->constant), NO_ORIGIN);
    return record;
}

static void build_filter(struct builder *builder) {
    enum { BEFORE, AFTER, CONTEXT, SEPARATOR };
    struct stage_option options[] = {
        {"before", NULL}, {"after", NULL}, {"context", NULL}, {"separator", NULL}, {0}};
    builder_leading_options(builder, options);
    struct expr *condition = builder_condition(builder);
    builder_options(builder, options);
    uint64_t context = builder_count(builder, options[CONTEXT].value, 0, 0);
    struct neighbourhood *near = ARENA_NEW(builder->arena, struct neighbourhood);
    near->before = builder_count(builder, options[BEFORE].value, 0, context);
    near->after = builder_count(builder, options[AFTER].value, 0, context);
    struct shape *shape = builder->compiler.shape;
    ARENA_PUSH(builder->arena, shape->sought, shape->sought_count, condition);
    if (options[SEPARATOR].value)
        near->separator = separator_of(builder, options[SEPARATOR].value);
    if (near->before > 0 || near->after > 0 || near->separator)
        describe(builder, lower_context, condition, ACROSS_RECORDS)->details = near;
    else
        describe(builder, lower_filter, condition, ONLY_SELECTS)->needed = condition;
}

const struct stage_row stage_filter = {
    .name = "filter",
    .build = build_filter,
    .usage = "filter COND [before=N] [after=N] [context=N] [separator=TEXT]",
    .summary = "keeps the records for which COND holds, and their neighbours if asked",
    .example = "filter /ERROR|FATAL/ and not \"healthz\"",
    .purpose = TO_SELECT,
    .needs_only_exprs = true,
};

static void lower_takewhile(const struct node *node, struct pipeline *pipeline) {
    takewhile_stage(pipeline, predicate_of(node));
}

static void build_takewhile(struct builder *builder) {
    describe(builder, lower_takewhile, builder_condition(builder), ACROSS_RECORDS | STOPS_EARLY);
}

const struct stage_row stage_takewhile = {
    .name = "takewhile",
    .build = build_takewhile,
    .usage = "takewhile COND",
    .summary = "keeps the records before the first for which COND fails",
    .example = "takewhile not \"shutting down\"",
    .purpose = TO_SELECT,
};

static void lower_dropwhile(const struct node *node, struct pipeline *pipeline) {
    dropwhile_stage(pipeline, predicate_of(node));
}

static void build_dropwhile(struct builder *builder) {
    describe(builder, lower_dropwhile, builder_condition(builder), ACROSS_RECORDS);
}

const struct stage_row stage_dropwhile = {
    .name = "dropwhile",
    .build = build_dropwhile,
    .usage = "dropwhile COND",
    .summary = "drops the records before the first for which COND fails",
    .example = "dropwhile not \"starting\"",
    .purpose = TO_SELECT,
};

static void forget_fields(void *local, struct batch *batch) {
    (void)local;
    for (size_t i = 0; i < batch->count; i++)
        batch->records[i].extra_size = 0;
}

static void lower_multiline(const struct node *node, struct pipeline *pipeline) {
    if (node->span != NEVER)
        mark_silence_stage(pipeline, node->span);
    gather_stage(pipeline, predicate_of(node));
    /* Fields that were read on demand are those of the first line, and no longer of the text. */
    if (!node->parsed && node->shape->reads_fields)
        peek_stage(pipeline, (struct mapper){.apply = forget_fields})->explanation =
            "forget the first line's fields";
}

static void lower_nothing(const struct node *node, struct pipeline *pipeline) {
    (void)node, (void)pipeline;
}

static void build_multiline(struct builder *builder) {
    struct stage_option options[] = {{"idle", NULL}, {0}};
    builder_leading_options(builder, options);
    struct scope *scope = builder->compiler.scope;
    if (builder_at_end(builder) && builder->compiler.shape->is_source &&
        !builder->settings->reads_lines && !scope->has_own_rule &&
        builder->settings->splitter.terminator == '\n') {
        scope->asks_of_log = true;
        if (builder->settings->reads_entries)
            builder->nodes.each->span =
                builder_span(builder, options[0].value, builder->nodes.each->span);
        builder_describe(builder, lower_nothing, (struct closure){0}, DOES_NOTHING);
        return;
    }
    scope->has_own_rule |= builder->compiler.shape->is_source;
    struct expr *starts = builder_at_end(builder)
                              ? compile_entry_start(&builder->compiler, builder->name)
                              : builder_condition(builder);
    builder_options(builder, options);
    describe(builder, lower_multiline, starts, ACROSS_RECORDS)->span =
        builder_span(builder, options[0].value, builder->settings->follows ? SECONDS : NEVER);
}

const struct stage_row stage_multiline = {
    .name = "multiline",
    .build = build_multiline,
    .usage = "multiline [COND] [idle=D]",
    .summary =
        "asks for entries; or starts a record at each line for which COND holds, and joins the others to it",
    .example = "multiline | filter \"Exception\"",
    .purpose = TO_RESHAPE,
};

static void keep_verdict(void *context, const struct record *record) {
    struct program *program = context;
    program->gate.found = true;
    program->gate.record = record_copy(program->script.arena, record);
}

static void lower_gate(const struct node *node, struct pipeline *pipeline) {
    match_stage(pipeline, predicate_of(node), node->needed != NULL, keep_verdict,
                (void *)node->details);
}

static void build_gate(struct builder *builder, bool sought, bool wants_one) {
    struct expr *always =
        expr_make_constant(builder->script, value_of_boolean(true), builder->name);
    struct expr *condition = sought && builder_at_end(builder)
                                 ? compile_value(&builder->compiler, always)
                                 : builder_condition(builder);

    if (!wants_one)
        builder_show_text(builder);
    builder->program->gate = (struct gate){.label = builder->row->name, .wants_one = wants_one};
    struct node *node =
        describe(builder, lower_gate, condition, COUNTS | (wants_one ? 0U : NAMES_RECORD));
    node->needed = sought ? condition : NULL;
    node->details = builder->program;
}

static void build_any(struct builder *builder) {
    build_gate(builder, true, true);
}

const struct stage_row stage_any = {
    .name = "any",
    .build = build_any,
    .usage = "any [COND]",
    .summary = "exits with 0 at the first record for which COND holds, or else with 1",
    .example = "any /ready to accept connections/",
    .purpose = TO_CHECK,
};

static void build_all(struct builder *builder) {
    build_gate(builder, false, false);
}

const struct stage_row stage_all = {
    .name = "all",
    .build = build_all,
    .usage = "all COND",
    .summary = "exits with 1 at the first record for which COND fails",
    .example = "all len <= 100",
    .purpose = TO_CHECK,
};

static void build_none(struct builder *builder) {
    build_gate(builder, true, false);
}

const struct stage_row stage_none = {
    .name = "none",
    .build = build_none,
    .usage = "none [COND]",
    .summary = "exits with 1 at the first record for which COND holds",
    .example = "none /FATAL/",
    .purpose = TO_CHECK,
};
