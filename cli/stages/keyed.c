/* The stages that go by a key: distinct, debounce and sorted. */
#include "cli/stages/keyed.h"
#include "cli/lang/batchwise.h"
#include "cli/lang/ordering.h"
#include "cli/plan/builder.h"
#include "core/ops/timed.h"

static void key_by_values(void *local, struct batch *batch, struct slice *keys) {
    struct frame *frame = frame_start(local, batch);
    const struct code *code = frame->code;
    batchwise_keys(frame, batchwise_evaluate_all(frame, code->exprs, code->count), code->count,
                   keys);
}

static struct code *take_keys(struct builder *builder) {
    struct code *code = builder_code(builder, sizeof *code);
    for (bool more = parser_accept(&builder->parser, "by"); more;
         more = parser_accept(&builder->parser, ","))
        builder_add_expr(builder, code, builder_value(builder));
    return code;
}

static struct expr *whole_line(struct builder *builder) {
    return compile_value(&builder->compiler,
                         expr_make_call(builder->script, "line", NULL, builder->name));
}

/* With no key, the text is the key, and there is no code to run. */
static struct closure closure_of(struct code *code) {
    return code->count > 0 ? frame_closure(code, EFFECTS_NONE) : (struct closure){0};
}

static struct key_maker key_maker_of(const struct node *node, key_fn *keys) {
    return (struct key_maker){node->closure, node->closure.code ? keys : NULL};
}

static void lower_distinct(const struct node *node, struct pipeline *pipeline) {
    distinct_stage(pipeline, key_maker_of(node, key_by_values));
}

static void lower_limit_by(const struct node *node, struct pipeline *pipeline) {
    limit_by_stage(pipeline, key_maker_of(node, key_by_values), node->count, node->span);
}

void build_limit_by(struct builder *builder) {
    builder_describe(builder, lower_limit_by, closure_of(take_keys(builder)),
                     ACROSS_RECORDS | MERGES_RECORDS)
        ->span = NEVER;
}

static void lower_last_by(const struct node *node, struct pipeline *pipeline) {
    struct code *muted = ARENA_NEW(pipeline->arena, struct code);
    *muted = *(const struct code *)node->closure.code;
    muted->muted = true;
    last_by_stage(pipeline, key_maker_of(node, key_by_values),
                  (struct key_maker){closure_of(muted), key_by_values}, node->count);
}

void build_last_by(struct builder *builder) {
    builder_describe(builder, lower_last_by, closure_of(take_keys(builder)),
                     ACROSS_RECORDS | HOLDS_ALL);
}

static void build_distinct(struct builder *builder) {
    struct stage_option options[] = {{"within", NULL}, {0}};
    builder_options(builder, options);
    struct code *code = take_keys(builder);
    builder->compiler.shape->text_uses += code->count == 0;
    builder_options(builder, options);
    if (!options[0].value) {
        builder_describe(builder, lower_distinct, closure_of(code),
                         ACROSS_RECORDS | MERGES_RECORDS);
        return;
    }
    struct node *node = builder_describe(builder, lower_limit_by, closure_of(code), ACROSS_RECORDS);
    node->count = 1;
    node->span = builder_span(builder, options[0].value, 0);
}

const struct stage_row stage_distinct = {
    .name = "distinct",
    .build = build_distinct,
    .usage = "distinct [by KEY, ...] [within=D]",
    .summary = "keeps the first of each; with within=D, forgets it after that long",
    .example = "distinct by $1",
    .purpose = TO_SELECT,
    .needs_only_exprs = true,
};

static void lower_debounce(const struct node *node, struct pipeline *pipeline) {
    debounce_stage(pipeline, key_maker_of(node, key_by_values), node->span);
}

static void build_debounce(struct builder *builder) {
    int64_t quiet = builder_span(builder, builder_constant(builder), 0);
    builder_describe(builder, lower_debounce, closure_of(take_keys(builder)), ACROSS_RECORDS)
        ->span = quiet;
}

const struct stage_row stage_debounce = {
    .name = "debounce",
    .build = build_debounce,
    .usage = "debounce D [by KEY, ...]",
    .summary = "releases a key's latest record once the key has been quiet for D",
    .example = "debounce 2s by $1",
    .purpose = TO_PACE,
};

struct sort_order {
    bool descending, bytewise;
    const struct field_use *use;
};

struct sort_code {
    struct code code;
    struct sort_order *orders;
};

static void key_for_sorting(void *local, struct batch *batch, struct slice *keys) {
    struct frame *frame = frame_start(local, batch);
    const struct sort_code *sort = (const struct sort_code *)frame->code;
    struct value **columns = batchwise_evaluate_all(frame, sort->code.exprs, sort->code.count);
    size_t i = 0;
    for (; frame_at(frame, i); i++) {
        for (size_t key = 0; key < sort->code.count; key++) {
            struct value value = columns[key][i];
            size_t begin = frame->keys.size;
            value_write_sort_key(&frame->keys, value, sort->orders[key].descending,
                                 sort->orders[key].bytewise);
            if (frame->keys.bytes[begin] == SORTS_AS_TEXT)
                ordering_watch(frame, sort->orders[key].use, value);
        }
        keys[i].size = frame->keys.size;
    }
    frame_cut_keys(frame, keys, i);
}

static struct sort_order take_order(struct parser *parser) {
    struct sort_order order = {0};
    for (;;) {
        if (parser_accept(parser, "desc"))
            order.descending = true;
        else if (parser_accept(parser, "bytewise"))
            order.bytewise = true;
        else if (!parser_accept(parser, "asc"))
            return order;
    }
}

static void add_sort_key(struct builder *builder, struct sort_code *sort, struct expr *key,
                         struct sort_order order) {
    size_t count = sort->code.count;
    order.use = order.bytewise ? NULL : compiler_watch_order(&builder->compiler, key);
    ARENA_PUSH(builder->arena, sort->orders, count, order);
    builder_add_expr(builder, &sort->code, key);
}

static void lower_sorted(const struct node *node, struct pipeline *pipeline) {
    sorted_stage(pipeline, key_maker_of(node, key_for_sorting));
}

static void build_sorted(struct builder *builder) {
    struct sort_code *sort = builder_code(builder, sizeof *sort);
    for (bool more = parser_accept(&builder->parser, "by"); more;
         more = parser_accept(&builder->parser, ",")) {
        struct expr *key = builder_value(builder);
        add_sort_key(builder, sort, key, take_order(&builder->parser));
    }
    if (sort->code.count == 0 && take_order(&builder->parser).descending)
        add_sort_key(builder, sort, whole_line(builder), (struct sort_order){true, true});
    builder->compiler.shape->text_uses += sort->code.count == 0;
    builder_describe(builder, lower_sorted, closure_of(&sort->code),
                     ACROSS_RECORDS | MERGES_RECORDS | HOLDS_ALL | SORTS);
}

const struct stage_row stage_sorted = {
    .name = "sorted",
    .build = build_sorted,
    .usage = "sorted [desc] or sorted by KEY [desc] [bytewise], ...",
    .summary = "sorts by the bytes of the text, or stably by keys, with numbers by value",
    .example = "sorted by $10 desc | limit 5",
    .purpose = TO_RESHAPE,
    .needs_only_exprs = true,
};
