/* parse table: the first line of each input is a header, and so is one after a blank line. */
#include "cli/formats/aligned.h"
#include "cli/lang/paths.h"
#include "cli/plan/preamble.h"
#include "cli/stages/parse.h"

struct table_state {
    struct slice written; /* the header; empty until it has come */
    const struct aligned_header *header;
    bool after_blank;
};

struct tables {
    struct arena arena;
    struct table_state *by_input;
    size_t count;
};

static void release_tables(void *local) {
    arena_release(&((struct tables *)local)->arena);
}

static bool is_like_header(struct slice text) {
    for (size_t i = 0; i < text.size; i++)
        if (ascii_is_lower(text.bytes[i]) || ascii_is_digit(text.bytes[i]))
            return false;
    return true;
}

/* The ordered step only points each row at its header. */
static void attach_headers(void *local, struct batch *batch) {
    struct tables *tables = frame_start(local, batch)->local;
    struct rewrite rewrite = rewrite_begin(batch);
    for (struct record *old; (old = rewrite_next(&rewrite));) {
        while (tables->count <= origin_input(old->origin))
            ARENA_PUSH(&tables->arena, tables->by_input, tables->count,
                       (struct table_state){empty_slice});
        struct table_state *state = &tables->by_input[origin_input(old->origin)];
        struct slice text = record_text(old);
        bool is_blank = ascii_trim(text).size == 0;
        bool is_new = state->written.size == 0 || (state->after_blank && is_like_header(text));
        state->after_blank = is_blank;
        if (is_blank || slice_equal(text, state->written))
            continue;
        if (is_new) {
            *state = (struct table_state){arena_copy(&tables->arena, text)};
            continue;
        }
        if (!state->header) {
            struct aligned_header *header = ARENA_NEW(&tables->arena, struct aligned_header);
            *header = aligned_read_header(state->written, text, &tables->arena);
            state->header = header;
        }
        record_set_extra(old, arena_copy(&batch->arena, (struct slice){(const char *)&state->header,
                                                                       sizeof(void *)}));
        batch_append(batch, *old);
    }
}

static void make_fields(void *local, struct batch *batch) {
    struct frame *frame = frame_start(local, batch);
    for (size_t i = 0; frame_at(frame, i); i++) {
        const struct aligned_header *header = NULL;
        memcpy((void *)&header, frame->record->extra, sizeof(void *));
        struct slice text = record_text(frame->record);
        struct slice *cells = ARENA_ARRAY(frame->arena, struct slice, header->row.count);
        bool fits = aligned_read_row(header, text, cells);
        fields_begin(&frame->fields, text, NULL, frame->arena);
        for (size_t column = 0; fits && column < header->row.count; column++)
            fields_add(&frame->fields, header->row.names[column], SPELLED_TEXT, cells[column]);
        if (!fits)
            frame_trouble(frame, TROUBLE_NOT_ALIGNED, text);
        frame_end_fields(frame, fits ? FIT : UNFIT);
    }
}

static void lower_table(const struct node *node, struct pipeline *pipeline) {
    struct code *headers = ARENA_NEW(pipeline->arena, struct code);
    *headers = *(const struct code *)node->closure.code;
    headers->local_size = sizeof(struct tables);
    headers->release_local = release_tables;
    sequential_stage(pipeline,
                     (struct mapper){frame_closure(headers, EFFECTS_NONE), attach_headers}, NULL)
        ->explanation = "give each row its header";
    preamble_stages(node, pipeline);
    peek_stage(pipeline, (struct mapper){node->closure, make_fields})->explanation =
        "place the words under the header";
}

void build_parse_table(struct builder *builder) {
    parse_expect_header(builder);
    struct code *code = builder_code(builder, sizeof *code);
    builder_describe(builder, lower_table, frame_closure(code, EFFECTS_VISIBLE),
                     ACROSS_RECORDS | READS_HEADER);
}
