/* Reading a stage's arguments: expressions, counts, spans and options. */
#include <inttypes.h>

#include "cli/plan/builder.h"
#include "cli/values/quantity.h"
#include "core/base/clock.h"

bool builder_at_end(const struct builder *builder) {
    struct token token = builder->parser.token;
    return token.kind == TOKEN_END || token_is(token, "|") ||
           (builder->parenthesised && token_is(token, ")"));
}

void builder_need_more(struct builder *builder) {
    if (builder_at_end(builder))
        script_fail(builder->script, parser_since(&builder->parser, builder->name.bytes),
                    "something is missing here; write %s", builder->row->usage);
}

struct expr *builder_value(struct builder *builder) {
    builder_need_more(builder);
    return compile_value(&builder->compiler, parse_expression(&builder->parser));
}

struct expr *builder_condition(struct builder *builder) {
    builder_need_more(builder);
    struct expr *condition =
        compile_condition(&builder->compiler, parse_expression(&builder->parser));
    condition_add_search(&builder->compiler, condition);
    return condition;
}

struct expr *builder_constant(struct builder *builder) {
    struct parser *parser = &builder->parser;
    builder_need_more(builder);
    struct token token = parser->token;
    bool is_word =
        token.kind == TOKEN_NAME && !token_is(token, "true") && !token_is(token, "false");
    struct expr *expr = is_word ? NULL : compile_value(&builder->compiler, parse_operand(parser));
    if (!expr || !expr->is_constant)
        script_fail(builder->script, expr ? expr->place : token.text,
                    "expected a literal or a $name here; write %s", builder->row->usage);
    parser_resume(parser, parser->previous_end, true);
    return expr;
}

static struct stage_option *find_option(struct stage_option *options, struct slice name) {
    while (options->name && !slice_equal(name, slice_of(options->name)))
        options++;
    return options->name ? options : NULL;
}

struct stage_option *builder_option_named(struct builder *builder, struct stage_option *options,
                                          struct slice name) {
    struct stage_option *option = find_option(options, name);
    if (!option)
        script_fail(builder->script, name, "'%s' has no option '%.*s'; write %s",
                    builder->row->name, SLICE_ARGS(name), builder->row->usage);
    if (option->value)
        script_fail(builder->script, name, "this option has been given already");
    return option;
}

static void take_options(struct builder *builder, struct stage_option *options, bool known_only) {
    struct parser *parser = &builder->parser;
    while (parser->token.kind == TOKEN_NAME && token_is(parser_after_next(parser), "=") &&
           (!known_only || find_option(options, parser->token.text))) {
        struct stage_option *option =
            builder_option_named(builder, options, parser_take(parser).text);
        parser_take(parser);
        if (parser->token.kind == TOKEN_SYMBOL && !token_is(parser->token, "-") &&
            !builder_at_end(builder))
            script_fail(builder->script, parser->token.text, "put this value in quotes");
        option->value = builder_constant(builder);
    }
}

void builder_options(struct builder *builder, struct stage_option *options) {
    take_options(builder, options, false);
}

void builder_leading_options(struct builder *builder, struct stage_option *options) {
    take_options(builder, options, true);
}

uint64_t builder_count(struct builder *builder, const struct expr *constant, uint64_t least,
                       uint64_t fallback) {
    struct number number;
    if (!constant)
        return fallback;
    bool read = constant->type != TYPE_DURATION && value_read_number(constant->constant, &number) &&
                number.real >= (double)least;
    if (read && number.real >= 0x1p63)
        return INT64_MAX;
    if (!read || (double)(int64_t)number.real != number.real)
        script_fail(builder->script, constant->place,
                    "expected a whole number, %" PRIu64 " or more", least);
    return (uint64_t)(number.kind == NUMBER_INTEGER ? number.integer : (int64_t)number.real);
}

double builder_rate(struct builder *builder, const struct expr *constant, double fallback) {
    struct number number;
    if (!constant)
        return fallback;
    if (constant->type == TYPE_DURATION || !value_read_number(constant->constant, &number) ||
        number.real <= 0)
        script_fail(builder->script, constant->place, "expected a number above zero; write %s",
                    builder->row->usage);
    return number.real;
}

int64_t builder_span(struct builder *builder, const struct expr *constant, int64_t fallback) {
    struct number seconds;
    if (!constant)
        return fallback;
    struct value value = constant->constant;
    bool read = value.kind == VALUE_TEXT ? quantity_read_duration(value_bytes(value), &seconds)
                                         : value_read_number(value, &seconds);
    if (!read || seconds.real < 0)
        script_fail(builder->script, constant->place,
                    "expected a duration such as 250ms, 5s or 2m");
    int64_t span = span_of_seconds(seconds.real);
    return span > 0 ? span : 1;
}

bool builder_flag(struct builder *builder, const struct expr *constant) {
    if (!constant)
        return false;
    struct value value = constant->constant;
    struct slice text = value.kind == VALUE_TEXT ? value_bytes(value) : empty_slice;
    if (value.kind != VALUE_BOOLEAN && !slice_equal(text, SLICE("true")) &&
        !slice_equal(text, SLICE("false")))
        script_fail(builder->script, constant->place, "expected true or false");
    return value.kind == VALUE_BOOLEAN ? value.integer : slice_equal(text, SLICE("true"));
}

void builder_need_whole_input(struct builder *builder) {
    bool is_merged = false;
    for (size_t i = 0; i < builder->nodes.count; i++)
        is_merged |= builder->nodes.each[i].traits & (MERGES_RECORDS | MERGES_GROUPS);
    if (builder->settings->mode != MODE_WHOLE && !is_merged)
        script_fail(
            builder->script, builder->name,
            "this needs all the records at once, so --partial and --merge cannot share it out; give all the inputs to one run");
    if (builder->settings->is_endless)
        script_fail(
            builder->script, builder->name,
            "this answers when its input ends, and under --follow that is never; add --timeout, or use --since in place of --follow");
}

struct hoard *builder_take_baseline(struct builder *builder) {
    bool is_free = builder->settings->has_baseline && !builder->program->compares;
    builder->program->compares |= is_free;
    return is_free ? builder->program->baseline : NULL;
}
