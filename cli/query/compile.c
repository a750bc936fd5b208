/* From text to core stages: read each stage into a node, run the passes, and lower the nodes. */
#include "cli/lang/log_names.h"

#include "cli/lang/functions.h"
#include "cli/plan/builder.h"
#include "cli/plan/preamble.h"
#include "cli/query/entries.h"
#include "cli/query/passes.h"
#include "cli/query/time_options.h"
#include "cli/stages/table.h"
#include "cli/state/state.h"

enum { MAX_STAGES = 1000 };

/* Whether the parenthesis that comes next closes at the stage's end. */
static bool parenthesis_holds_all(struct parser ahead) {
    size_t depth = 0;
    do {
        if (ahead.token.kind == TOKEN_FORMAT) {
            parse_operand(&ahead);
            continue;
        }
        struct token token = parser_take(&ahead);
        if (token.kind == TOKEN_END)
            return true;
        depth += token_is(token, "(");
        depth -= token_is(token, ")");
    } while (depth > 0);
    return ahead.token.kind == TOKEN_END || token_is(ahead.token, "|");
}

/* If the stage goes on as a comparison would, it is a condition that lacks its `filter`. A word
 * that ends it, and is no function, was meant as a text. */
static void refuse_bare_condition(struct builder *builder) {
    static const char *const signs[] = {"==", "!=", "<",  "<=",       ">",
                                        ">=", "~",  "!~", "contains", "in"};
    struct parser ahead = builder->parser;
    const char *begin = ahead.token.text.bytes;
    struct token last = {0};
    bool compares = false;
    bool is_value = false;
    for (bool is_sign = false; ahead.token.kind != TOKEN_END &&
                               ahead.token.kind != TOKEN_UNCLOSED && !token_is(ahead.token, "|");
         compares |= is_sign) {
        last = parser_take(&ahead);
        is_value = is_sign && last.kind == TOKEN_NAME && !function_find(last.text) &&
                   !token_is(last, "true") && !token_is(last, "false") && !token_is(last, "null");
        is_sign = false;
        for (size_t i = 0; i < COUNT_OF(signs); i++)
            is_sign |= token_is(last, signs[i]);
    }
    const char *quote = is_value ? "\"" : "";
    if (compares)
        script_fail(builder->script, parser_since(&ahead, begin),
                    "a stage starts with its name; did you mean 'filter %.*s%s%.*s%s'?",
                    SLICE_ARGS(slice_between(begin, last.text.bytes)), quote, SLICE_ARGS(last.text),
                    quote);
}

static void take_stage_name(struct builder *builder) {
    struct parser *parser = &builder->parser;
    struct token token = parser->token;
    if (token.kind != TOKEN_NAME || (function_find(token.text) && !stage_row_find(token.text)))
        refuse_bare_condition(builder);
    bool is_condition = token.kind == TOKEN_REGEX || token.kind == TOKEN_STRING;
    if (is_condition || token.kind == TOKEN_FIELD || token.kind == TOKEN_DOLLAR)
        script_fail(builder->script, token.text,
                    "a stage starts with its name; did you mean '%s %.*s'?",
                    is_condition ? "filter" : "map", SLICE_ARGS(token.text));
    if (token.kind != TOKEN_NAME)
        parser_unexpected(parser, "a stage, such as filter or map");
    if (builder->program->gate.label)
        script_fail(builder->script, token.text,
                    "nothing can follow '%s', which must be the last stage", builder->row->name);
    if (builder->nodes.count == MAX_STAGES)
        script_fail(builder->script, token.text, "this is past the limit of %d stages", MAX_STAGES);
    builder->name = token.text;
    builder->row = stage_row_resolve(builder->script, token.text);
    if (builder->row->has_effects && builder->settings->explores)
        script_fail(
            builder->script, token.text,
            "the explorer runs what you type at once, so it refuses '%s'; quit, and add it to the command",
            builder->row->name);
    parser_resume(parser, slice_end(token.text), true);
}

static const char *label_since(struct builder *builder, const char *begin) {
    char *label = arena_string(builder->arena, parser_since(&builder->parser, begin));
    char *to = label;
    for (const char *from = label; *from; from++)
        if (!ascii_is_space(*from) || !ascii_is_space(from[1]))
            *to++ = (char)(ascii_is_space(*from) ? ' ' : *from);
    *to = '\0';
    return label;
}

struct node *builder_describe(struct builder *builder, lower_fn *lower, struct closure closure,
                              unsigned traits) {
    struct node *node = &builder->nodes.each[builder->nodes.count - 1];
    node->lower = lower;
    node->closure = closure;
    node->traits = traits;
    return node;
}

static void read_stage(struct builder *builder) {
    struct parser *parser = &builder->parser;
    take_stage_name(builder);
    builder->parenthesised = !builder->row->reads_words && token_is(parser->token, "(") &&
                             parenthesis_holds_all(*parser);
    if (builder->parenthesised)
        parser_take(parser);
    struct node fresh = {.name = builder->row->name,
                         .shape = builder->compiler.shape,
                         .parsed = builder->compiler.shape->parsed};
    ARENA_PUSH(builder->arena, builder->nodes.each, builder->nodes.count, fresh);
    builder->compiler.shape->text_uses += !builder->row->needs_only_exprs;
    builder->row->build(builder);
    if (builder->parenthesised)
        parser_expect(parser, ")");
    if (parser->token.kind != TOKEN_END && !token_is(parser->token, "|"))
        parser_unexpected(
            parser, arena_printf(builder->arena, "the end of the stage (%s)", builder->row->usage));

    struct node *node = &builder->nodes.each[builder->nodes.count - 1];
    node->place = parser_since(parser, builder->name.bytes);
    node->after_lineno = builder->program->scope.reads_lineno;
    node->label = label_since(builder, builder->name.bytes);
    ARENA_PUSH(builder->arena, builder->program->written, builder->program->written_count, *node);
    if (builder->program->gate.label)
        builder->program->gate.label = node->label;
    builder->at_source &= strcmp(builder->row->name, "skip") == 0;
    builder->shows_entries &=
        builder->row->purpose == TO_SELECT || node->traits & (SORTS | DOES_NOTHING | PICKS_RECORDS);
    if (node->shape == builder->compiler.shape)
        node->shape->chart = CHART_NONE;
    if (node->shape == builder->compiler.shape &&
        !(node->traits & (ONLY_SELECTS | SORTS | KEEPS_FIRST | KEEPS_LAST)))
        node->shape->view = NULL;
    builder->program->scope.has_own_rule |= node->traits & READS_HEADER;
    if (node->traits & READS_HEADER)
        move_range_after_header(builder);
}

/* Settles how the last records are to be written, and so which of their fields are wanted. */
static struct output_style choose_style(struct builder *builder) {
    struct shape *shape = builder->compiler.shape;
    struct output_style style = builder->settings->style;
    style.fits_terminal = builder->settings->tables_groups && shape->grouped;
    if (builder->settings->explores)
        style.fits_terminal = shape->grouped;
    else if (style.fits_terminal || (style.format == &output_pretty && shape->grouped))
        style.format = &output_table;
    if (builder->shows_entries && builder->settings->tables_groups && style.terminator == '\n')
        style.format = &output_pretty;
    if (shape->view && builder->settings->tables_groups)
        style.format = shape->view;
    if (!style.format || style.format->writes_text ||
        (style.format->reads_log && !shape->feeds_names))
        builder_show_text(builder);
    shape->wanted.all |= !style.format || !style.format->writes_text;
    style.catalog = builder->program->catalog;
    style.receiver = builder->program->receiver;
    return style;
}

static struct stage *lower_output(struct builder *builder, struct output_style style) {
    struct code *code = builder_code(builder, sizeof *code);
    for (enum role role = ROLE_TIME; style.format && style.format->reads_log && role < ROLES;
         role++)
        builder_add_expr(builder, code,
                         compile_log_name(&builder->compiler, role,
                                          slice_first(builder->script->text, 0), true));
    return output_stage(&builder->program->pipeline, *code, style);
}

static void lower_node(const struct node *node, struct program *program) {
    const struct stage *known = program->pipeline.last;
    if (!(node->traits & READS_HEADER))
        preamble_stages(node, &program->pipeline);
    node->lower(node, &program->pipeline);
    for (struct stage *stage = program->pipeline.last; stage != known; stage = stage->upstream) {
        stage->label = node->label;
        stage->explanation = stage->explanation || stage != program->pipeline.last
                                 ? stage->explanation
                                 : node->explanation;
        stage->removed = node->done_by_source ? "done by the search of the source" : NULL;
        program->has_relays |= stage->type->kind == STAGE_RELAY;
    }
}

static struct state_format *describe_state(struct builder *builder, const struct node *cut) {
    struct program *program = builder->program;
    struct state_format *format = state_format_make(
        &program->script, &program->scope, program->catalog, builder->settings->style.terminator);
    format->code = (struct code){.scope = &program->scope, .shape = cut->shape};
    format->receiver = program->receiver;
    format->of_groups = cut->traits & MERGES_GROUPS;
    format->with_fields = cut->parsed;
    return format;
}

static void lower(struct builder *builder, const struct node *cut, struct output_style style) {
    struct program *program = builder->program;
    enum program_mode mode = builder->settings->mode;
    pipeline_init(
        &program->pipeline, builder->arena,
        SOURCE_ORDERED | (builder->settings->follows ? SOURCE_INTERLEAVED : 0) |
            (program->pushdown.times.merge.stamps.keys ? SOURCE_INTERLEAVED | SOURCE_MERGED : 0));
    if (mode == MODE_MERGE)
        state_reader_stages(&program->pipeline, describe_state(builder, cut));
    for (size_t i = 0; i < builder->nodes.count; i++)
        lower_node(&builder->nodes.each[i], program);
    if (mode == MODE_PARTIAL)
        program->state_writer =
            state_writer_stage(&program->pipeline, describe_state(builder, cut));
    else if (!program->gate.label)
        lower_output(builder, style)->label = arena_printf(
            builder->arena, "(write %s)", style.format ? style.format->name : "records");
    if (builder->settings->optimizes)
        optimize(&program->pipeline);
    program->plan = plan_make(&program->pipeline);
}

static void read_stages(struct builder *builder) {
    const struct program_settings *settings = builder->settings;
    const struct program *program = builder->program;
    parser_resume(&builder->parser, program->script.text.bytes, true);
    for (bool more = !settings->passes_all; more; more = parser_accept(&builder->parser, "|")) {
        read_stage(builder);
        if (settings->is_baseline && program->compares) {
            builder_new_shape(builder);
            return;
        }
    }
    if (settings->has_baseline && !program->compares && !settings->explores)
        script_fail(
            builder->script, program->script.text,
            "no stage compares with --baseline; those that do are new, digest, and changes with no condition");
}

static void build(struct program *program, const struct program_settings *settings) {
    struct builder *builder = ARENA_NEW(program->script.arena, struct builder);
    *builder = (struct builder){.program = program,
                                .settings = settings,
                                .script = &program->script,
                                .arena = program->script.arena,
                                .parser.script = &program->script,
                                .compiler = {&program->script, &program->scope, NULL},
                                .at_source = true,
                                .shows_entries = settings->reads_entries};
    builder_new_shape(builder)->is_source = true;
    program->scope.joins_lines = settings->reads_entries && !settings->splitter.cut;
    if (settings->reads_entries)
        build_entries(builder);
    build_time_options(builder);
    program->scope.asks_of_log = false; /* options do not ask */

    read_stages(builder);

    bool can_join = !program->scope.has_own_rule && !settings->reads_lines &&
                    (settings->splitter.terminator == '\n' || settings->splitter.cut);
    program->asks_for_entries = can_join && program->scope.asks_of_log;
    program->takes_entries = program->asks_for_entries || (can_join && settings->explores);
    program->shape = builder->compiler.shape;
    pass_blank_lines(&builder->nodes);
    if (program->gate.label)
        pass_read_count(&builder->nodes);
    const struct node *cut = pass_cut(&builder->nodes, &program->script, settings->mode);
    if (settings->mode == MODE_PARTIAL)
        program->gate.label = NULL;
    if (settings->mode == MODE_PARTIAL && cut->after_lineno)
        program->warning =
            "lineno starts again in each shard, so the merged answer is that of the whole only if every shard is whole files";
    builder->compiler.shape->text_uses++;
    for (size_t i = 0; settings->mode != MODE_WHOLE && i < builder->nodes.count; i++)
        builder->nodes.each[i].shape->text_uses++;
    bool writes_records = !program->gate.label && settings->mode != MODE_PARTIAL;
    struct output_style style = writes_records ? choose_style(builder) : settings->style;
    program->can_preview = writes_records && style.fits_terminal;
    for (size_t i = 0; i < builder->nodes.count; i++)
        program->can_preview &= !(builder->nodes.each[i].traits & RUNS_ONCE_ONLY);
    program->pushdown = pass_pushdown(&builder->nodes, program, settings);
    program->pushdown.needs_some |= settings->is_baseline;
    lower(builder, cut, style);
    program->silence =
        entries_silence(&builder->nodes, program->can_preview || program->has_relays);
}

bool program_build(struct program *program, const struct program_settings *settings) {
    if (setjmp(program->script.on_mistake) != 0)
        return false;
    build(program, settings);
    return true;
}
