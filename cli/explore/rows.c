#include "cli/explore/rows.h"

#include "cli/input/catalog.h"
#include "cli/lang/expr.h"
#include "cli/lang/log_names.h"
#include "cli/lang/paths.h"
#include "cli/output/colors.h"
#include "cli/output/rendering.h"
#include "cli/values/cursor.h"
#include "cli/values/json_text.h"

#include <stdlib.h>

/* A thousand rows have to fit in memory, whatever the records are. */
enum { LONGEST_TEXT = 16 << 10, MOST_FIELDS = 200, DEEPEST = 4 };

bool rows_sum_up(const struct shape *shape) {
    return shape->grouped || shape->view;
}

static struct slice put(char **to, struct slice bytes) {
    struct slice copy = {*to, bytes.size};
    *to = mempcpy(*to, bytes.bytes, bytes.size);
    return copy;
}

struct row *row_copy(const struct row *row) {
    size_t size = row->source.size + row->text.size + row->shown.size + row->brief.size;
    for (size_t i = 0; i < row->field_count; i++)
        size += sizeof *row->fields + row->fields[i].name.size + row->fields[i].text.size;
    struct row *copy = memory_zeroed(1, sizeof *copy + size + PADDING);
    *copy = *row;
    copy->fields = (struct field *)(copy + 1);
    char *to = (char *)(copy->fields + row->field_count);
    for (size_t i = 0; i < row->field_count; i++) {
        copy->fields[i].spelling = row->fields[i].spelling;
        copy->fields[i].name = put(&to, row->fields[i].name);
        copy->fields[i].text = put(&to, row->fields[i].text);
    }
    copy->source = put(&to, row->source);
    copy->text = put(&to, row->text);
    copy->shown = put(&to, row->shown);
    copy->brief = put(&to, row->brief);
    return copy;
}

void row_write_literal(struct buffer *out, struct field field) {
    struct arena arena = {0};
    struct value value = value_of_spelled(field.spelling, field.text, &arena);
    struct buffer text = {0};
    value_write(&text, value);
    if (value_is_absent(value))
        buffer_append(out, SLICE("null"));
    else if (value.kind == VALUE_BOOLEAN ||
             (value_is_number(value) && json_allows_number(buffer_slice(&text))))
        buffer_append(out, buffer_slice(&text));
    else
        json_write_string(out, buffer_slice(&text));
    buffer_release(&text);
    arena_release(&arena);
}

/* The members of an object are fields of their own. */
static void add_by_path(struct row *row, struct frame *frame, struct slice parent,
                        struct field field, size_t depth) {
    size_t mark = frame->scratch.size;
    buffer_append(&frame->scratch, parent);
    path_write_step(&frame->scratch, field.name);
    field.name = frame_take(frame, mark);
    if (field.spelling == SPELLED_JSON && field.text.bytes[0] == '{' && depth < DEEPEST) {
        for (struct json_member member;
             row->field_count < MOST_FIELDS && json_next_member(&field.text, &member);)
            add_by_path(row, frame, field.name,
                        (struct field){json_unescape(member.name, frame->arena), member.value,
                                       SPELLED_JSON},
                        depth + 1);
    } else if (row->field_count < MOST_FIELDS) {
        ARENA_PUSH(frame->arena, row->fields, row->field_count, field);
    }
}

static void add_fields(struct row *row, struct frame *frame) {
    const struct shape *shape = frame->code->shape;
    if (row->mark.level != LEVEL_NONE && !rows_sum_up(shape))
        ARENA_PUSH(frame->arena, row->fields, row->field_count,
                   ((struct field){SLICE("level"), level_name(row->mark.level), SPELLED_TEXT}));
    frame->recogniser.only_structured = false;
    if (!shape->parsed)
        frame_recognise(frame, ALL_PARTS);
    size_t count = 0;
    const struct field *fields = fields_list(frame->record, frame->arena, &count);
    row->needs_parse = !shape->parsed && count > 0 && byte_at(row->text, 0) != '{';
    for (size_t i = 0; i < count; i++) {
        if (rows_sum_up(shape))
            ARENA_PUSH(frame->arena, row->fields, row->field_count, fields[i]);
        else
            add_by_path(row, frame, empty_slice, fields[i], 0);
    }
}

/* `size` is that of the record before it was cut. */
static struct slice render(struct printer *printer, size_t size, bool is_brief) {
    struct frame *frame = (struct frame *)printer;
    const struct shape *shape = frame->code->shape;
    struct buffer out = {0};
    if (shape->view)
        shape->view->write_line(frame, &out);
    else if (!shape->grouped)
        pretty_write(printer, &out, is_brief);
    if (size > frame->record->text_size)
        buffer_printf(&out,
                      "\n" COLOR_DIM "(only the first %d of its %zu bytes are shown)" COLOR_OFF,
                      LONGEST_TEXT, size);
    struct slice rendered = arena_copy(frame->arena, buffer_slice(&out));
    buffer_release(&out);
    /* What the frame has read of the record is not what the next reader wants. */
    frame->entry.of = NULL;
    return rendered;
}

struct row *row_of_offer(const struct batch *batch, size_t index) {
    const struct rows_offer *offer = batch->handover;
    struct record record = batch->records[index];
    /* The frame writes to its batch, so it gets one of its own. */
    struct batch *own = &(struct batch){.records = &record, .count = 1};
    struct frame *frame = frame_start(offer->printer, own);
    frame_at(frame, 0);
    size_t size = record.text_size;
    if (size > LONGEST_TEXT && !rows_sum_up(frame->code->shape))
        record = record_of(slice_first(record_text(&record), LONGEST_TEXT), record.origin);
    const struct catalog *catalog = ((const struct output *)frame->code)->style.catalog;
    struct row row = {record.origin, offer->marks[index],
                      record.origin == NO_ORIGIN
                          ? empty_slice
                          : catalog_name(catalog, origin_input(record.origin)),
                      record_text(&record)};
    row.shown = render(offer->printer, size, false);
    row.brief = render(offer->printer, size, true);
    add_fields(&row, frame);
    struct row *made = row_copy(&row);

    own->records = NULL;
    batch_release(own);
    return made;
}

static enum flow find_marks(struct sink *sink, struct batch *batch) {
    struct frame *frame = frame_start(sink_local(sink), batch);
    struct mark *marks = batch->handover = ARENA_ARRAY(&batch->arena, struct mark, batch->count);
    for (size_t i = 0; frame_at(frame, i); i++) {
        struct value time = expr_evaluate(frame->code->exprs[ROLE_TIME], frame);
        struct value level = expr_evaluate(frame->code->exprs[ROLE_LEVEL], frame);
        marks[i] = (struct mark){
            time.kind == VALUE_TIME ? time.integer * 1000 + time.size / 1000000 : NO_TIME,
            level.kind == VALUE_LEVEL ? (enum level)level.integer : LEVEL_NONE};
    }
    return FLOW_CONTINUE;
}

struct offering {
    struct sink sink;
    bool has_offered;
};

static enum flow offer_rows(struct sink *sink, struct batch *batch) {
    struct offering *offering = (struct offering *)sink;
    if (batch->count == 0)
        return FLOW_CONTINUE;
    batch->handover = &(struct rows_offer){batch->handover, sink->run->is_preview,
                                           !offering->has_offered, sink_local(sink)};
    offering->has_offered = true;
    output_write(output_of(sink)->style.receiver, batch, empty_slice);
    batch->handover = NULL;
    return FLOW_CONTINUE;
}

static struct stage *lower_offers(struct pipeline *pipeline, struct output *output) {
    static const struct sink_type marking = {.accept = find_marks};
    static const struct sink_type offering = {sizeof(struct offering), .accept = offer_rows};
    static const struct stage_type type = {STAGE_TERMINAL,
                                           "find times and levels in parallel, offer in order",
                                           .worker = &marking, .ordered = &offering};
    return pipeline_append(pipeline, &type, sizeof(struct stage), 0, pretty_closure(output));
}

const struct output_format output_rows = {.name = "rows", .lower = lower_offers, .reads_log = true};
