/* The stages that test each record: filter, takewhile, dropwhile, multiline and the gates. */
#include "cli/stages/builder.h"
#include "core/base/clock.h"
#include "core/ops/timed.h"

static size_t test_records(void *local, struct batch *batch, bool *holds, enum until until) {
    struct frame *frame = frame_start(local, batch);
    const struct expr *condition = frame->code->exprs[0];
    size_t i = 0;
    for (; frame_at(frame, i); i++) {
        holds[i] = value_is_true(expr_evaluate(condition, frame));
        if ((int)holds[i] == (int)until)
            break;
    }
    return i;
}

static struct predicate predicate_of(struct builder *builder, struct expr *condition) {
    return (struct predicate){builder_closure(builder, condition, EFFECTS_NONE), test_records};
}

/* Has the source leave out the lines that cannot meet the first stage's condition. True if it then
 * yields just those that do. */
static bool search_in_source(struct builder *builder, const struct expr *condition) {
    if (builder->position > 1 || !builder->settings->optimizes)
        return false;
    struct required_literals *literals = ARENA_NEW(builder->arena, struct required_literals);
    *literals = condition_literals(condition);
    struct line_format *format = &builder->program->format;
    if (literals->needles.count == 0 || !lines_can_search(format, &literals->needles))
        return false;
    format->needles = &literals->needles;
    return literals->exact;
}

void build_filter(struct builder *builder) {
    enum { BEFORE, AFTER, CONTEXT };
    struct stage_option options[] = {{"before", NULL}, {"after", NULL}, {"context", NULL}, {0}};
    builder_leading_options(builder, options);
    struct expr *condition = builder_condition(builder);
    builder_options(builder, options);
    uint64_t context = builder_count(builder, options[CONTEXT].value, 0, 0);
    uint64_t before = builder_count(builder, options[BEFORE].value, 0, context);
    uint64_t after = builder_count(builder, options[AFTER].value, 0, context);
    struct shape *shape = builder->compiler.shape;
    ARENA_PUSH(builder->arena, shape->sought, shape->sought_count, condition);
    if (before > 0 || after > 0) {
        context_stage(builder->pipeline, predicate_of(builder, condition), before, after);
        return;
    }
    struct stage *stage = filter_stage(builder->pipeline, predicate_of(builder, condition));
    if (search_in_source(builder, condition))
        stage->removed = "done by the search of the source";
}

void build_takewhile(struct builder *builder) {
    takewhile_stage(builder->pipeline, predicate_of(builder, builder_condition(builder)));
}

void build_dropwhile(struct builder *builder) {
    dropwhile_stage(builder->pipeline, predicate_of(builder, builder_condition(builder)));
}

static void forget_fields(void *local, struct batch *batch) {
    (void)local;
    for (size_t i = 0; i < batch->count; i++)
        batch->records[i].extra_size = 0;
}

void build_multiline(struct builder *builder) {
    struct stage_option options[] = {{"idle", NULL}, {0}};
    builder_leading_options(builder, options);
    struct expr *starts = builder_condition(builder);
    builder_options(builder, options);
    int64_t idle =
        builder_span(builder, options[0].value, builder->settings->follows ? SECONDS : NEVER);
    if (idle != NEVER)
        mark_silence_stage(builder->pipeline, idle);
    gather_stage(builder->pipeline, predicate_of(builder, starts));
    /* Fields that were read on demand are those of the first line, and no longer of the text. */
    if (!builder->compiler.shape->parsed && builder->compiler.shape->reads_fields)
        peek_stage(builder->pipeline, (struct mapper){.apply = forget_fields});
}

static void keep_verdict(void *context, const struct record *record) {
    struct program *program = context;
    program->gate.found = true;
    program->gate.record = record_copy(program->script.arena, record);
}

static void build_gate(struct builder *builder, bool sought, bool wants_one) {
    struct expr *always =
        expr_make_constant(builder->script, value_of_boolean(true), builder->name);
    struct expr *condition = sought && builder_at_end(builder)
                                 ? compile_value(&builder->compiler, always)
                                 : builder_condition(builder);
    if (sought)
        search_in_source(builder, condition);
    if (!wants_one)
        builder_show_text(builder);
    builder->program->gate = (struct gate){.label = builder->row->name, .wants_one = wants_one};
    match_stage(builder->pipeline, predicate_of(builder, condition), sought, keep_verdict,
                builder->program);
}

void build_any(struct builder *builder) {
    build_gate(builder, true, true);
}

void build_all(struct builder *builder) {
    build_gate(builder, false, false);
}

void build_none(struct builder *builder) {
    build_gate(builder, true, false);
}
