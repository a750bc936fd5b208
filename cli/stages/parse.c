/* parse: gives each record the fields of a format, after those that it has. */
#include "cli/stages/parse.h"

#include "cli/formats/clf.h"
#include "cli/formats/columns.h"
#include "cli/formats/logfmt.h"
#include "cli/formats/syslog.h"
#include "cli/lang/paths.h"
#include "cli/logs/recogniser.h"

struct parse_code {
    struct code code; /* its expr, if it has one, gives the text to parse */
    const struct format *format;
    const struct regex *regex;
    const struct like *like;
    bool keeps_json; /* the fields that were being read on demand must stay */
};

struct format {
    const char *name;
    bool (*read)(struct frame *frame, struct slice text);
    enum trouble trouble;
    enum text_form form;
    const char *field_names; /* NULL if they come from the data */
    build_fn *build;         /* in place of all those, for a format that looks across lines */
};

static bool read_json(struct frame *frame, struct slice text) {
    frame->json.unwanted = ~wanted_filter(frame->fields.wanted);
    size_t offset = json_scan_trailing_object(&frame->json, text);
    if (offset == text.size)
        return false;
    struct slice prefix = ascii_trim(slice_first(text, offset));
    if (prefix.size > 0)
        fields_add(&frame->fields, SLICE("prefix"), SPELLED_TEXT, prefix);
    frame_add_members(frame);
    return true;
}

static bool read_logfmt(struct frame *frame, struct slice text) {
    return logfmt_read(text, &frame->fields, &frame->scratch);
}

static bool read_clf(struct frame *frame, struct slice text) {
    struct clf_line line;
    bool fits = clf_split(text, &line);
    if (fits)
        clf_add_fields(&line, &frame->fields);
    return fits;
}

static bool read_syslog(struct frame *frame, struct slice text) {
    struct syslog_line line;
    bool fits = syslog_split(text, &line);
    if (fits)
        syslog_add_fields(&line, &frame->fields);
    return fits;
}

static bool read_groups(struct frame *frame, struct slice text) {
    const struct regex *regex = ((const struct parse_code *)frame->code)->regex;
    matcher_start(&frame->matcher, regex, text);
    bool found = matcher_next(&frame->matcher);
    frame_check_matcher(frame);
    for (size_t group = 1; found && group <= regex_group_count(regex); group++) {
        struct slice name = regex_group_name(regex, group);
        struct slice part;
        if (name.size > 0 && matcher_group(&frame->matcher, group, &part))
            fields_add(&frame->fields, name, SPELLED_TEXT, part);
    }
    return found;
}

static bool read_layout(struct frame *frame, struct slice text) {
    return read_like(frame, ((const struct parse_code *)frame->code)->like, text);
}

static bool read_any(struct frame *frame, struct slice text) {
    struct entry entry;
    frame->recogniser.arena = frame->arena;
    frame->recogniser.fields = &frame->fields;
    entry_read(&frame->recogniser, text, PART_MESSAGE, &entry);
    frame->recogniser.fields = NULL;
    return entry.field_sources > 0;
}

static const struct format any_format = {"", read_any, TROUBLE_KINDS, FORM_OTHER, NULL};
static const struct format formats[] = {
    {"like", read_layout, TROUBLE_NOT_LIKE, FORM_OTHER, ""},
    {"json", read_json, TROUBLE_NOT_JSON, FORM_JSON, NULL},
    {"logfmt", read_logfmt, TROUBLE_NOT_LOGFMT, FORM_LOGFMT, NULL},
    {"clf", read_clf, TROUBLE_NOT_CLF, FORM_OTHER, CLF_FIELDS},
    {"syslog", read_syslog, TROUBLE_NOT_SYSLOG, FORM_OTHER, SYSLOG_FIELDS},
    {"csv", .build = build_parse_csv},
    {"tsv", .build = build_parse_tsv},
    {"w3c", .build = build_parse_w3c},
    {"table", .build = build_parse_table},
};
static const struct format regex_format = {"", read_groups, TROUBLE_NO_MATCH, FORM_OTHER, ""};

static bool has_no_fields(const struct batch *batch) {
    uint32_t sizes = 0;
    for (size_t i = 0; i < batch->count; i++)
        sizes |= batch->records[i].extra_size;
    return sizes == 0;
}

static void parse_records(void *local, struct batch *batch) {
    struct frame *frame = frame_start(local, batch);
    const struct parse_code *parse = (const struct parse_code *)frame->code;
    bool goes_abreast =
        parse->format->read == read_json && parse->code.count == 0 && has_no_fields(batch);
    for (size_t i = 0, tried = 0; frame_at(frame, i); i++) {
        if (goes_abreast && frame_has_json_slots(frame, &tried))
            continue;
        struct value source = parse->code.count > 0
                                  ? expr_evaluate(parse->code.exprs[0], frame)
                                  : value_of_text(parse->format->read == read_any ||
                                                          parse->format->read == read_groups
                                                      ? record_text(frame->record)
                                                      : frame_first_line(frame));
        struct slice text = value_is_absent(source) ? empty_slice : frame_text(frame, source);
        if (parse->keeps_json)
            frame_need_fields(frame, true);
        fields_resume(&frame->fields, frame->record, frame_wanted(frame), frame->arena);

        bool fits = text.size > 0 && parse->format->read(frame, text);
        if (!fits)
            fields_resume(&frame->fields, frame->record, frame_wanted(frame), frame->arena);
        if (!fits && parse->format != &any_format)
            frame_trouble(frame, parse->format->trouble, text);
        frame_end_fields(frame, fits ? FIT : UNFIT);
    }
}

static const struct format *find_format(struct builder *builder, struct slice name) {
    struct suggestion suggestion = {.name = name};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (ascii_equal_caseless(name, slice_of(formats[i].name)))
            return &formats[i];
        suggestion_consider(&suggestion, slice_of(formats[i].name));
    }
    script_fail(
        builder->script, name, "there is no format '%.*s'%s", SLICE_ARGS(name),
        suggestion.best.size > 0
            ? suggestion_text(&suggestion, builder->arena)
            : "; write json, logfmt, clf (Apache and nginx), syslog, csv, tsv, w3c, table, like \"LAYOUT\", a /regex/, or nothing");
}

static void know_foreign_name(struct builder *builder, struct slice name) {
    wanted_add(&builder->compiler.shape->foreign, name, builder->arena);
    builder_know_name(builder, name);
}

void parse_know_name(struct builder *builder, struct slice name) {
    wanted_add(&builder->compiler.shape->made, name, builder->arena);
    know_foreign_name(builder, name);
}

static const struct regex *take_regex(struct builder *builder) {
    const struct expr *written = compile_regex(&builder->compiler, parse_operand(&builder->parser));
    bool has_names = false;
    for (size_t group = 1; group <= regex_group_count(written->regex); group++) {
        struct slice name = regex_group_name(written->regex, group);
        has_names |= name.size > 0;
        if (name.size > 0)
            parse_know_name(builder, name);
    }
    if (!has_names)
        script_fail(builder->script, written->place,
                    "this regex has no named group to make a field of; write one as (?<name>...)");
    return written->regex;
}

/* Only the first format of the whole text says how `set` can change that text. */
static void update_shape(struct builder *builder, const struct parse_code *parse) {
    struct shape *shape = builder->compiler.shape;
    const struct format *format = parse->format;
    bool of_whole_text = parse->code.count == 0;
    if (!shape->parsed && !parse->keeps_json)
        shape->form = of_whole_text ? format->form : FORM_OTHER;
    shape->foreign.all |= !format->field_names && !(of_whole_text && shape->form == format->form);
    struct slice names =
        arena_copy(builder->arena, slice_of(format->field_names ? format->field_names : ""));
    for (struct slice name; (name = column_take_word(&names)).size > 0;)
        know_foreign_name(builder, name);
    shape->made.all |= !of_whole_text && !parse->like && !parse->regex;
    shape->feeds_names |= parse->like || parse->regex || !of_whole_text;
    shape->names_time |= parse->like != NULL;
    shape->parsed = true;
    shape->assigned = (struct wanted_names){0};
}

static const char *explanation_of(const struct parse_code *parse, struct arena *arena) {
    const struct wanted_names *wanted = &parse->code.shape->wanted;
    size_t known = 0;
    size_t noted = 0;
    struct slice names =
        arena_copy(arena, slice_of(parse->format->field_names ? parse->format->field_names : ""));
    for (struct slice name; (name = column_take_word(&names)).size > 0; known++)
        noted += wanted_has(wanted, name);
    return known > 0 ? arena_printf(arena, "note %zu of %zu fields", noted, known)
                     : wanted_explanation(wanted, arena);
}

const char *wanted_explanation(const struct wanted_names *wanted, struct arena *arena) {
    return wanted->all ? "note every field"
                       : arena_printf(arena, "note %zu field%s, by name", wanted->count,
                                      wanted->count == 1 ? "" : "s");
}

static void lower_parse(const struct node *node, struct pipeline *pipeline) {
    peek_stage(pipeline, (struct mapper){node->closure, parse_records})->explanation =
        explanation_of(node->closure.code, pipeline->arena);
}

static void build_parse(struct builder *builder) {
    struct parser *parser = &builder->parser;
    bool is_any = builder_at_end(builder) || token_is(parser->token, "from");
    struct slice name =
        !is_any && parser->token.kind == TOKEN_NAME ? parser_take(parser).text : empty_slice;
    const struct format *format = is_any          ? &any_format
                                  : name.size > 0 ? find_format(builder, name)
                                                  : &regex_format;
    if (format->build) {
        format->build(builder);
        return;
    }
    struct parse_code *parse = builder_code(builder, sizeof *parse);
    parse->format = format;
    parse->regex = parse->format == &regex_format ? take_regex(builder) : NULL;
    parse->like = parse->format->read == read_layout ? take_like(builder) : NULL;
    if (parser_accept(parser, "from"))
        builder_add_expr(builder, &parse->code, builder_value(builder));
    parse->keeps_json = !parse->code.shape->parsed && parse->code.shape->reads_fields;
    update_shape(builder, parse);
    builder_describe(builder, lower_parse, frame_closure(&parse->code, EFFECTS_VISIBLE), 0);
}

const struct stage_row stage_parse = {
    .name = "parse",
    .build = build_parse,
    .usage =
        "parse [json|logfmt|clf|syslog|/regex/|like LAYOUT] [from EXPR] or parse csv|tsv [sep=S] [header=false] or parse w3c|table",
    .summary = "adds the fields of whichever format fits, or of the one named, and leaves the text",
    .example = "parse clf | top 10 .path",
    .purpose = TO_RESHAPE,
};
