/* parse w3c: logs that name their columns in a "#Fields:" line, which may come again at any place.
 */
#include <stdlib.h>

#include "cli/formats/columns.h"
#include "cli/formats/quoted.h"
#include "cli/lang/paths.h"
#include "cli/plan/preamble.h"
#include "cli/stages/parse.h"
#include "cli/values/cursor.h"
#include "core/base/memory.h"

/* The ordered step only hands each row its header, as its extra bytes. */
struct headers {
    struct buffer *by_input;
    size_t count, capacity;
};

static void *open_headers(void *code) {
    (void)code;
    return memory_zeroed(1, sizeof(struct headers));
}

static void close_headers(void *local) {
    struct headers *headers = local;
    for (size_t i = 0; i < headers->count; i++)
        buffer_release(&headers->by_input[i]);
    free(headers->by_input);
    free(headers);
}

static struct buffer *header_of(struct headers *headers, size_t input) {
    headers->by_input =
        memory_reserve(headers->by_input, &headers->capacity, input + 1, sizeof(struct buffer));
    while (headers->count <= input)
        headers->by_input[headers->count++] = (struct buffer){0};
    return &headers->by_input[input];
}

static void attach_headers(void *local, struct batch *batch) {
    const struct buffer *copied = NULL;
    struct slice copy = empty_slice;
    struct rewrite rewrite = rewrite_begin(batch);
    for (struct record *old; (old = rewrite_next(&rewrite));) {
        struct buffer *header = header_of(local, origin_input(old->origin));
        struct slice text = record_text(old);
        if (ascii_equal_caseless(slice_first(text, strlen("#Fields:")), SLICE("#Fields:"))) {
            header->size = 0;
            buffer_append(header, slice_after(text, strlen("#Fields:")));
            copied = NULL;
        } else if (!slice_starts(text, SLICE("#")) && ascii_trim(text).size > 0) {
            copy = copied == header ? copy : arena_copy(&batch->arena, buffer_slice(header));
            copied = header;
            record_set_extra(old, copy);
            batch_append(batch, *old);
        }
    }
}

static struct slice take_cell(struct slice *row, bool has_tabs) {
    struct slice inside;
    if (has_tabs)
        return take_until(row, '\t');
    take_blanks(row);
    return starts_in_form(*row, "\"") && quoted_take(row, &inside) ? inside : column_take_word(row);
}

static bool add_cells(struct frame *frame, struct slice names, struct slice row) {
    bool has_tabs = slice_has(row, '\t');
    for (struct slice name; (name = column_take_word(&names)).size > 0;) {
        if (row.size == 0)
            return false;
        struct slice cell = take_cell(&row, has_tabs);
        bool is_null = slice_equal(cell, SLICE("-"));
        fields_add(&frame->fields, name, is_null ? SPELLED_JSON : SPELLED_TEXT,
                   is_null ? SLICE("null") : cell);
    }
    return ascii_trim(row).size == 0;
}

static void make_fields(void *local, struct batch *batch) {
    struct frame *frame = frame_start(local, batch);
    for (size_t i = 0; frame_at(frame, i); i++) {
        struct slice text = record_text(frame->record);
        fields_begin(&frame->fields, text, frame_wanted(frame), frame->arena);
        bool fits = add_cells(frame, record_extra(frame->record), text);
        if (!fits) {
            fields_begin(&frame->fields, text, frame_wanted(frame), frame->arena);
            frame_trouble(frame, TROUBLE_NOT_W3C, text);
        }
        frame_end_fields(frame, fits ? FIT : UNFIT);
    }
}

static void lower_w3c(const struct node *node, struct pipeline *pipeline) {
    struct closure headers = {NULL, open_headers, close_headers};
    sequential_stage(pipeline, (struct mapper){headers, attach_headers}, NULL)->explanation =
        "give each row its #Fields: line";
    preamble_stages(node, pipeline);
    peek_stage(pipeline, (struct mapper){node->closure, make_fields})->explanation =
        wanted_explanation(&node->shape->wanted, pipeline->arena);
}

void build_parse_w3c(struct builder *builder) {
    parse_expect_header(builder);
    struct code *code = builder_code(builder, sizeof *code);
    builder_describe(builder, lower_w3c, frame_closure(code, EFFECTS_VISIBLE),
                     ACROSS_RECORDS | READS_HEADER);
}
