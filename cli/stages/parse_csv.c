/* parse csv: the fields of each row, by the names in its input's header. */
#include "cli/formats/csv.h"
#include "cli/formats/csv_rows.h"
#include "cli/lang/paths.h"
#include "cli/plan/preamble.h"
#include "cli/stages/parse.h"
#include "cli/values/cursor.h"

struct csv_code {
    struct code code;
    struct csv_layout layout;
};

static enum fit add_cells(struct frame *frame, const struct csv_header *header) {
    struct csv_cells cells = {record_text(frame->record), header->separator,
                              header->separator == '\t'};

    size_t count = 0;
    size_t next = 0;
    for (struct slice cell; csv_next_cell(&cells, frame->arena, &cell); count++) {
        if (header->spaced)
            slice_take(&cells.rest, SLICE(" "));
        for (; frame->fields.head && next < header->wanted_count &&
               header->wanted[next].index == count;
             next++)
            fields_fill(&frame->fields, header->wanted[next].slot, SPELLED_TEXT, cell);
        if (!frame->fields.head && count < header->row.count)
            fields_add(&frame->fields, header->row.names[count], SPELLED_TEXT, cell);
        cells.malformed |= count >= header->row.count && ascii_trim(cell).size > 0;
    }
    /* With too many cells, nobody can tell which are the header's. */
    if (cells.malformed)
        fields_begin(&frame->fields, record_text(frame->record), frame_wanted(frame), frame->arena);
    if (cells.malformed || count < header->row.count)
        frame_trouble(frame, TROUBLE_NOT_CSV, record_text(frame->record));
    return cells.malformed ? UNFIT : FIT;
}

static bool may_be_thousands(struct slice cell) {
    cell = ascii_trim(cell);
    take_one_of(&cell, "+-");
    struct slice lead = take_while(&cell, ascii_is_digit);
    return lead.size >= 1 && lead.size <= 3 && lead.bytes[0] != '0' &&
           cell.size == strlen(".200") && starts_in_form(cell, ".999");
}

/* Semicolons are between the cells where a comma is the decimal mark, and 1.200 is 1200 there. */
static void doubt_points(struct frame *frame) {
    const struct shape *shape = frame->code->shape;
    if (!csv_titles_have_semicolons(shape->titles))
        return;
    frame_next_pass(frame);
    size_t input = SIZE_MAX;
    bool has_semicolons = false;
    for (size_t i = 0; frame_at(frame, i); i++) {
        if (origin_input(frame->record->origin) != input)
            has_semicolons =
                csv_titles_get(shape->titles, input = origin_input(frame->record->origin))
                    .separator == ';';
        struct field field;
        for (size_t n = 0; has_semicolons && n < shape->numeric.count; n++)
            if (fields_find_as_written(frame->record, shape->numeric.names[n], true, &field) &&
                may_be_thousands(field.text))
                frame_trouble(frame, TROUBLE_POINT_OR_THOUSANDS, field.text);
    }
}

static void make_fields(void *local, struct batch *batch) {
    struct frame *frame = frame_start(local, batch);
    for (size_t i = 0; i < batch->count; i++) {
        const struct csv_header *header = csv_header_of(&batch->records[i]);
        if (!header || !frame_at(frame, i))
            continue;
        fields_begin(&frame->fields, record_text(frame->record), frame_wanted(frame), frame->arena);
        frame_end_fields(frame, add_cells(frame, header));
    }
    if (frame->code->shape->numeric.count > 0)
        doubt_points(frame);
}

static void lower_csv(const struct node *node, struct pipeline *pipeline) {
    const struct csv_code *csv = node->closure.code;
    csv_rows_stage(pipeline, csv->layout, &node->shape->wanted);
    preamble_stages(node, pipeline);
    peek_stage(pipeline, (struct mapper){node->closure, make_fields})->explanation =
        wanted_explanation(&node->shape->wanted, pipeline->arena);
}

void parse_expect_header(struct builder *builder) {
    struct slice place = parser_since(&builder->parser, builder->name.bytes);
    if (!builder->at_source || token_is(builder->parser.token, "from"))
        script_fail(
            builder->script, place,
            "this reads the header of each file, so it must come first; only 'skip' may stand before it");
    if (builder->settings->skipping_option)
        script_fail(builder->script, place,
                    "this needs the header, which %s would skip; 'last N' can follow it",
                    builder->settings->skipping_option);
    struct shape *shape = builder->compiler.shape;
    shape->form = FORM_OTHER;
    shape->parsed = shape->foreign.all = shape->made.all = shape->has_header = shape->feeds_names =
        true;
}

/* `separator` is zero if the header is to decide. */
static void build_separated(struct builder *builder, char separator) {
    parse_expect_header(builder);
    struct stage_option options[] = {{"sep", NULL}, {"header", NULL}, {0}};
    builder_options(builder, options);
    const struct expr *given = options[0].value;
    if (given && (given->constant.kind != VALUE_TEXT || given->constant.size != 1 ||
                  strchr("\"\n", given->constant.bytes[0])))
        script_fail(builder->script, given->place,
                    "expected one byte that is not a quote, as in sep=\";\" or sep=\"\\t\"");

    const struct splitter *splitter = &builder->settings->splitter;
    struct csv_code *csv = builder_code(builder, sizeof *csv);
    csv->layout =
        (struct csv_layout){(char)(given ? given->constant.bytes[0] : separator),
                            options[1].value && !builder_flag(builder, options[1].value),
                            splitter->terminator == '\n' && !splitter->cut,
                            builder->compiler.shape->titles = csv_titles_create(builder->arena)};
    builder_describe(builder, lower_csv, frame_closure(&csv->code, EFFECTS_VISIBLE),
                     ACROSS_RECORDS | READS_HEADER);
}

void build_parse_csv(struct builder *builder) {
    build_separated(builder, '\0');
}

void build_parse_tsv(struct builder *builder) {
    build_separated(builder, '\t');
}
