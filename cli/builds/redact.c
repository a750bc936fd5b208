/* redact. A private key spans records, so the workers find where keys begin, a step in order says
 * which records are within one, and then the workers hide all secrets. */
#include "cli/builds/hider.h"
#include "cli/builds/secrets.h"
#include "cli/lang/log_names.h"
#include "cli/plan/builder.h"

/* A key of 16,384 bits has fewer lines. */
enum { LONGEST_KEY = 400 };

struct texts {
    struct slice *each;
    size_t count;
};

struct redact_code {
    struct code code; /* its expressions are those that differ by record */
    const struct literals *constants;
    const struct regex **regexes;
    size_t regex_count;
    bool has_fields, has_cells;
};

struct open_key {
    size_t lines_left;
};

static void find_keys(void *local, struct batch *batch) {
    (void)local;
    bool *opens = batch->handover = ARENA_ARRAY(&batch->arena, bool, batch->count);
    for (size_t i = 0; i < batch->count; i++)
        opens[i] = private_key_is_open(record_text(&batch->records[i]), false);
}

/* Turns whether each record opens a key into whether it is within one. */
static void follow_keys(void *local, struct batch *batch) {
    struct open_key *key = ((struct frame *)local)->local;
    bool *flags = batch->handover;
    for (size_t i = 0; i < batch->count; i++) {
        bool opens = flags[i];
        flags[i] = key->lines_left > 0;
        if (opens)
            key->lines_left = LONGEST_KEY;
        else if (key->lines_left > 0)
            key->lines_left = private_key_is_open(record_text(&batch->records[i]), true)
                                  ? key->lines_left - 1
                                  : 0;
    }
}

/* A text of several lines may be logged line by line. */
static void add_texts(struct texts *texts, struct value value, struct arena *arena) {
    for (size_t i = 0; value.kind == VALUE_LIST && i < value.size; i++)
        add_texts(texts, value.items[i], arena);
    if (value_is_absent(value) || value.kind == VALUE_LIST)
        return;
    struct buffer written = {0};
    value_write(&written, value);
    for (struct slice rest = arena_copy(arena, buffer_slice(&written)); rest.size > 0;) {
        struct slice line = ascii_trim(take_until(&rest, '\n'));
        if (line.size > 0)
            ARENA_PUSH(arena, texts->each, texts->count, line);
    }
    buffer_release(&written);
}

static bool is_secret_field(struct field field) {
    return name_is_of_secret(field.name) && !value_is_placeholder(field.text);
}

/* The text of a row has its values without their names. CSV doubles the quotes in them. */
static struct texts find_cells(struct frame *frame) {
    struct texts cells = {0};
    size_t cursor = 0;
    for (struct field field;
         frame->record->extra_size > 0 && fields_next(frame->record, &cursor, &field);) {
        if (!is_secret_field(field))
            continue;
        struct slice text =
            frame_text(frame, value_of_spelled(field.spelling, field.text, frame->arena));
        for (size_t i = 0; i < text.size; i++)
            buffer_repeat(&frame->scratch, (struct slice){text.bytes + i, 1},
                          1U + (text.bytes[i] == '"'));
        struct slice doubled = frame_take(frame, 0);
        if (text.size > 0) {
            ARENA_PUSH(frame->arena, cells.each, cells.count, text);
            ARENA_PUSH(frame->arena, cells.each, cells.count, doubled);
        }
    }
    return cells;
}

static struct field hide_in_field(const struct hider *hider, struct field field) {
    struct slice name = hider_hide(hider, field.name);
    if (field.spelling == SPELLED_JSON)
        return (struct field){name,
                              hider_hide_in_json(hider, field.text, name_is_of_secret(field.name)),
                              SPELLED_JSON};
    struct slice text = is_secret_field(field) ? arena_copy(hider->frame->arena, SLICE(REDACTED))
                                               : hider_hide(hider, field.text);
    return (struct field){name, text,
                          slice_equal(text, field.text) ? field.spelling : SPELLED_TEXT};
}

static void hide_in_record(struct hider hider, const struct redact_code *code) {
    struct frame *frame = hider.frame;
    struct record given = *frame->record;
    struct texts cells = code->has_cells ? find_cells(frame) : (struct texts){0};
    hider.cells = cells.each;
    hider.cell_count = cells.count;
    struct slice text = hider_hide(&hider, record_text(&given));
    hider.cell_count = 0;
    *frame->record = record_of(text, given.origin);
    if (!code->has_fields || given.extra_size == 0)
        return;
    fields_begin(&frame->fields, text, NULL, frame->arena);
    size_t cursor = 0;
    for (struct field field; fields_next(&given, &cursor, &field);)
        fields_append(&frame->fields, hide_in_field(&hider, field));
    fields_end(&frame->fields, frame->record, fields_fit(&given));
}

static void hide(void *local, struct batch *batch) {
    struct frame *frame = frame_start(local, batch);
    const struct redact_code *code = (const struct redact_code *)frame->code;
    const bool *is_in_key = batch->handover;
    struct hider usual = {frame, code->constants, .regexes = code->regexes,
                          .regex_count = code->regex_count};
    for (size_t i = 0; frame_at(frame, i); i++) {
        struct texts texts = {0};
        for (size_t n = 0; n < code->code.count; n++)
            add_texts(&texts, expr_evaluate(code->code.exprs[n], frame), frame->arena);
        struct hider hider = usual;
        hider.texts = texts.each;
        hider.text_count = texts.count;
        hider.is_in_key = is_in_key[i];
        hide_in_record(hider, code);
    }
    /* Trouble that an earlier stage had quotes the input too. */
    frame->record = &(struct record){.origin = NO_ORIGIN};
    for (size_t i = 0; i < batch->note_count; i++)
        if (batch->notes[i].kind >= NOTE_TROUBLE)
            batch->notes[i].text =
                hider_hide(&usual, arena_copy(frame->arena, batch->notes[i].text));
    frame->record = NULL;
}

static void lower_redact(const struct node *node, struct pipeline *pipeline) {
    stepwise_stage(pipeline, (struct steps){node->closure, find_keys, follow_keys, NULL})
        ->explanation = "follow private keys across lines";
    map_stage(pipeline, (struct mapper){node->closure, hide});
}

static void take_secret(struct builder *builder, struct redact_code *code,
                        struct texts *constants) {
    builder_need_more(builder);
    struct expr *expr = parse_expression(&builder->parser);
    if (expr->kind == EXPR_REGEX) {
        ARENA_PUSH(builder->arena, code->regexes, code->regex_count,
                   compile_regex(&builder->compiler, expr)->regex);
        return;
    }
    expr->may_be_absent = expr->kind == EXPR_CALL;
    expr = compile_value(&builder->compiler, expr);
    if (expr->is_constant)
        add_texts(constants, expr->constant, builder->arena);
    else
        builder_add_expr(builder, &code->code, expr);
}

static void build_redact(struct builder *builder) {
    struct redact_code *code = builder_code(builder, sizeof *code);
    struct shape *shape = builder->compiler.shape;
    struct texts constants = {0};
    for (bool more = !builder_at_end(builder); more; more = parser_accept(&builder->parser, ","))
        take_secret(builder, code, &constants);
    code->constants = literals_make(constants.each, constants.count, builder->arena);
    code->has_fields = shape_has_fields(shape) || shape->joined.count > 0;
    code->has_cells = code->has_fields && shape->form != FORM_JSON && shape->form != FORM_LOGFMT;
    shape->wanted.all |= code->has_fields;
    code->code.local_size = sizeof(struct open_key);
    builder_describe(builder, lower_redact, frame_closure(&code->code, EFFECTS_MAY_FAIL), 0);
}

const struct stage_row stage_redact = {
    .name = "redact",
    .build = build_redact,
    .usage = "redact [EXPR, ...]",
    .summary = "replaces tokens, passwords, private keys and each EXPR with <redacted>",
    .example = "redact /\\w+@example\\.com/",
    .purpose = TO_RESHAPE,
};
