#include "cli/output/output.h"

#include <errno.h>
#include <unistd.h>

#include "cli/formats/csv.h"
#include "cli/formats/logfmt.h"
#include "cli/formats/markdown.h"
#include "cli/lang/paths.h"
#include "cli/output/chart.h"
#include "cli/output/grid.h"
#include "cli/output/highlight.h"
#include "cli/output/terminal.h"
#include "cli/values/utf8.h"
#include "core/base/hash.h"
#include "core/base/hash_map.h"

const char *const output_format_names[OUTPUT_FORMATS] = {"text", "json",     "logfmt", "csv",
                                                         "tsv",  "markdown", "table",  "pretty"};

/* Those of the first record. They outlast the sinks, so that `window` does not repeat a header. */
struct columns {
    struct arena arena;
    struct slice *names;
    size_t count;
    struct hash_map places;
    atomic_bool are_written; /* as a header, after which they never change */
};

struct output {
    struct code code;
    struct output_style style;
    struct columns *columns; /* the ordered sink's alone, until they are written */
};

static const struct output *output_of(const struct sink *sink) {
    return sink->stage->closure.code;
}

bool output_write(struct batch *batch, struct slice bytes) {
    if (terminal_write(STDOUT_FILENO, bytes))
        return true;
    batch_settle(batch);
    if (errno == EPIPE)
        batch_note(batch, (struct note){0, NOTE_ABANDONED, true, NO_ORIGIN, empty_slice, NULL, 0});
    else
        batch_fail(batch, 0, NO_ORIGIN, "cannot write to stdout: %s", strerror(errno));
    return false;
}

static const struct field *fields_to_write(struct frame *frame, size_t *count) {
    frame_need_fields(frame, true);
    struct field *fields = fields_list(frame->record, frame->arena, count);
    if (*count > 0 || fields_fit(frame->record) == FIT)
        return fields;
    fields = ARENA_NEW(frame->arena, struct field);
    *fields = (struct field){arena_copy(frame->arena, SLICE("line")), record_text(frame->record),
                             SPELLED_TEXT};
    *count = 1;
    return fields;
}

static struct value value_of_field(struct frame *frame, struct field field) {
    return value_of_spelled(field.spelling, field.text, frame->arena);
}

static void render_json(struct frame *frame, struct buffer *out) {
    size_t count = 0;
    const struct field *fields = fields_to_write(frame, &count);
    size_t begin = out->size;
    fields_write_json(out, fields, count, frame->arena);
    struct slice json = slice_after(buffer_slice(out), begin);
    if (utf8_is_valid(json))
        return;
    out->size = begin;
    utf8_write_valid(out, arena_copy(frame->arena, json));
}

static void render_logfmt(struct frame *frame, struct buffer *out) {
    size_t count = 0;
    const struct field *fields = fields_to_write(frame, &count);
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            buffer_push(out, ' ');
        logfmt_write_key(out, fields[i].name);
        buffer_push(out, '=');
        logfmt_write_value(out, frame_text(frame, value_of_field(frame, fields[i])));
    }
}

static void render_plain(struct batch *batch, char terminator) {
    size_t size = batch->count;
    for (size_t i = 0; i < batch->count; i++)
        size += batch->records[i].text_size;
    char *to = buffer_reserve(&batch->bytes, size);
    for (size_t i = 0; i < batch->count; i++) {
        copy_padded(to, record_text(&batch->records[i]));
        to += batch->records[i].text_size;
        *to++ = terminator;
    }
    batch->bytes.size += size;
}

/* What a record took to render is taken back, so that a batch stays small, unless a note needs it.
 */
struct checkpoint {
    struct arena arena;
    size_t note_count;
    struct record record;
};

static struct checkpoint checkpoint_of(const struct frame *frame) {
    return (struct checkpoint){*frame->arena, frame->batch->note_count, *frame->record};
}

static void return_to(struct frame *frame, const struct checkpoint *checkpoint) {
    if (frame->batch->note_count > checkpoint->note_count)
        return;
    arena_rewind(frame->arena, &checkpoint->arena);
    *frame->record = checkpoint->record;
}

static enum flow render_lines(struct sink *sink, struct batch *batch) {
    const struct output_style *style = &output_of(sink)->style;
    batch->bytes.size = 0;
    if (style->format == OUTPUT_TEXT && !style->color) {
        render_plain(batch, style->terminator);
        return FLOW_CONTINUE;
    }
    void (*render)(struct frame *, struct buffer *) = style->format == OUTPUT_TEXT ? highlight_write
                                                      : style->format == OUTPUT_JSON
                                                          ? render_json
                                                          : render_logfmt;
    struct frame *frame = frame_start(sink_local(sink), batch);
    for (size_t i = 0; frame_at(frame, i); i++) {
        struct checkpoint checkpoint = checkpoint_of(frame);
        render(frame, &batch->bytes);
        buffer_push(&batch->bytes, style->terminator);
        return_to(frame, &checkpoint);
    }
    return FLOW_CONTINUE;
}

static enum flow write_rendered(struct sink *sink, struct batch *batch) {
    (void)sink;
    output_write(batch, buffer_slice(&batch->bytes));
    return FLOW_CONTINUE;
}

const struct sink_type output_writing = {.accept = write_rendered};

static void release_columns(void *object) {
    struct columns *columns = object;
    hash_map_release(&columns->places);
    arena_release(&columns->arena);
}

static void set_columns(struct columns *columns, const struct field *fields, size_t count) {
    for (size_t i = 0; i < count; i++) {
        *(size_t *)hash_map_intern(&columns->places, fields[i].name, hash_bytes(fields[i].name)) =
            i;
        ARENA_PUSH(&columns->arena, columns->names, columns->count,
                   arena_copy(&columns->arena, fields[i].name));
    }
}

/* The record's values by column; NULL for an empty line, or if it cannot be written. */
static const struct value *take_cells(struct frame *frame, struct columns *columns) {
    size_t count = 0;
    const struct field *fields = fields_to_write(frame, &count);
    bool lacks_fields = fields_fit(frame->record) != FIT && frame->record->text_size == 0;
    if (columns->count == 0 && !lacks_fields)
        set_columns(columns, fields, count);
    if (columns->count == 0 || (lacks_fields && !slice_equal(columns->names[0], fields[0].name)))
        return NULL;
    struct value *cells = arena_zeroed(frame->arena, columns->count * sizeof *cells);
    for (size_t i = 0; i < count; i++) {
        bool in_place = i < columns->count && slice_equal(columns->names[i], fields[i].name);
        const size_t *place =
            in_place ? &i
                     : hash_map_find(&columns->places, fields[i].name, hash_bytes(fields[i].name));
        if (place)
            cells[*place] = value_of_field(frame, fields[i]);
        else
            frame_trouble(frame, TROUBLE_EXTRA_FIELDS, fields[i].name);
    }
    return frame->failed ? NULL : cells;
}

static void render_csv_row(struct frame *frame, const struct output *output,
                           const struct value *cells) {
    struct buffer *out = &frame->batch->bytes;
    char separator = output->style.format == OUTPUT_CSV ? ',' : '\t';
    size_t begin = out->size;
    for (size_t i = 0; i < output->columns->count; i++) {
        if (i > 0)
            buffer_push(out, separator);
        struct slice text = !cells                      ? output->columns->names[i]
                            : value_is_absent(cells[i]) ? empty_slice
                                                        : frame_text(frame, cells[i]);
        csv_write_cell(out, text, separator, !output->code.scope->raw);
    }
    /* An empty line would be skipped by whoever reads it. */
    if (out->size == begin)
        buffer_append(out, SLICE("\"\""));
    buffer_push(out, output->style.terminator);
}

static void render_markdown_row(struct frame *frame, const struct output *output,
                                const struct value *cells) {
    struct buffer *out = &frame->batch->bytes;
    for (size_t i = 0; i < output->columns->count; i++) {
        buffer_append(out, SLICE("| "));
        markdown_write_cell(out,
                            !cells                      ? output->columns->names[i]
                            : value_is_absent(cells[i]) ? empty_slice
                                                        : frame_text(frame, cells[i]),
                            &frame->scratch);
        buffer_push(out, ' ');
    }
    buffer_append(out, SLICE("|\n"));
    buffer_repeat(out, SLICE("| --- "), cells ? 0 : output->columns->count);
    buffer_append(out, cells ? SLICE("") : SLICE("|\n"));
}

static void render_rows(struct sink *sink, struct batch *batch) {
    const struct output *output = output_of(sink);
    struct frame *frame = frame_start(sink_local(sink), batch);
    batch->bytes.size = 0;
    for (size_t i = 0; frame_at(frame, i); i++) {
        struct checkpoint checkpoint = checkpoint_of(frame);
        bool has_header = output->columns->count > 0;
        const struct value *cells = take_cells(frame, output->columns);
        void (*render)(struct frame *, const struct output *, const struct value *) =
            output->style.format == OUTPUT_MARKDOWN ? render_markdown_row : render_csv_row;
        if (cells && !has_header)
            render(frame, output, NULL);
        if (cells)
            render(frame, output, cells);
        return_to(frame, &checkpoint);
    }
}

static enum flow render_rows_early(struct sink *sink, struct batch *batch) {
    batch->handover = output_of(sink)->columns->are_written ? &batch->bytes : NULL;
    if (batch->handover)
        render_rows(sink, batch);
    return FLOW_CONTINUE;
}

static enum flow write_rows(struct sink *sink, struct batch *batch) {
    struct columns *columns = output_of(sink)->columns;
    if (!batch->handover)
        render_rows(sink, batch);
    columns->are_written = columns->count > 0;
    return write_rendered(sink, batch);
}

struct grid_sink {
    struct sink sink;
    struct grid grid;
    struct chart chart;
    struct columns
        own; /* of a preview, which must leave no trace, or a chart, whose columns change */
};

static bool is_chart(const struct output *output) {
    return output->style.fits_terminal && output->code.shape->chart != CHART_NONE;
}

static struct columns *columns_of(struct sink *sink) {
    return sink->run->is_preview || is_chart(output_of(sink)) ? &((struct grid_sink *)sink)->own
                                                              : output_of(sink)->columns;
}

static enum flow begin_grid(struct sink *sink, uint64_t size) {
    (void)size;
    struct grid_sink *table = (struct grid_sink *)sink;
    hash_map_init(&table->own.places, sizeof(size_t));
    table->grid.rounds = output_of(sink)->style.fits_terminal;
    return FLOW_CONTINUE;
}

static bool draw_chart(struct sink *sink, struct buffer *out) {
    const struct output *output = output_of(sink);
    struct chart_style style = {terminal_width(STDOUT_FILENO),
                                terminal_height(STDOUT_FILENO),
                                output->style.color,
                                output->style.utf8,
                                output->code.shape->chart == CHART_STACKED,
                                sink->run->is_preview,
                                &((struct frame *)sink_local(sink))->calendar};
    return is_chart(output) &&
           chart_write(&((struct grid_sink *)sink)->chart, columns_of(sink)->names, style, out);
}

static enum flow write_grid(struct sink *sink, struct batch *batch) {
    const struct output *output = output_of(sink);
    const struct shape *shape = output->code.shape;
    size_t width = output->style.terminal_width > 0 ? terminal_width(STDOUT_FILENO) : 0;
    struct grid_style style = {output->style.color,
                               shape->grouped && !shape->has_no_bars ? width : 0,
                               output->style.fits_terminal ? width : 0};
    batch->bytes.size = 0;
    if (!draw_chart(sink, &batch->bytes))
        grid_write(&((struct grid_sink *)sink)->grid, columns_of(sink)->names, style,
                   &batch->bytes);
    if (!sink->run->is_preview)
        return write_rendered(sink, batch);
    terminal_show_picture(buffer_slice(&batch->bytes));
    return FLOW_CONTINUE;
}

static enum flow flush_grid(struct sink *sink, struct batch *batch) {
    return is_chart(output_of(sink)) ? FLOW_CONTINUE : write_grid(sink, batch);
}

static enum flow add_to_grid(struct sink *sink, struct batch *batch) {
    struct columns *columns = columns_of(sink);
    struct grid_sink *table = (struct grid_sink *)sink;
    struct frame *frame = frame_start(sink_local(sink), batch);
    for (size_t i = 0; frame_at(frame, i); i++) {
        const struct value *cells = take_cells(frame, columns);
        if (cells)
            grid_add_row(&table->grid, cells, columns->count);
        if (cells && is_chart(output_of(sink)))
            chart_add_row(&table->chart, cells, columns->count);
    }
    batch_settle(batch);
    bool goes_on = !batch_failed(batch) &&
                   stage_within_budget(sink->stage, sink->run, batch, grid_footprint(&table->grid));
    return goes_on ? FLOW_CONTINUE : write_grid(sink, batch);
}

static void release_grid(struct sink *sink) {
    struct grid_sink *table = (struct grid_sink *)sink;
    grid_release(&table->grid);
    chart_release(&table->chart);
    release_columns(&table->own);
}

struct stage *output_stage(struct pipeline *pipeline, struct code code, struct output_style style) {
    static const struct sink_type rendering = {.accept = render_lines};
    static const struct sink_type rendering_rows = {.accept = render_rows_early};
    static const struct sink_type writing_rows = {.accept = write_rows};
    static const struct sink_type writing_grid = {
        sizeof(struct grid_sink), .begin = begin_grid, .accept = add_to_grid,
        .flush = flush_grid,      .end = write_grid,   .release = release_grid};
    static const struct stage_type lines = {STAGE_TERMINAL, "render in parallel, write in order",
                                            .worker = &rendering, .ordered = &output_writing};
    static const struct stage_type csv = {
        STAGE_TERMINAL, "the first record sets the columns; then render in parallel",
        .worker = &rendering_rows, .ordered = &writing_rows};
    static const struct stage_type grid = {
        STAGE_TERMINAL, "measure the rows, write at a pause or the end", .ordered = &writing_grid};

    struct output *output = ARENA_NEW(pipeline->arena, struct output);
    *output = (struct output){code, style, ARENA_NEW(pipeline->arena, struct columns)};
    output->style.color &= style.format != OUTPUT_TEXT || code.shape->sought_count > 0;
    hash_map_init(&output->columns->places, sizeof(size_t));
    arena_defer(pipeline->arena, release_columns, output->columns);
    const struct stage_type *type = style.format == OUTPUT_TABLE ? &grid
                                    : style.format >= OUTPUT_CSV ? &csv
                                                                 : &lines;
    struct stage *stage = pipeline_append(pipeline, type, sizeof *stage, 0,
                                          frame_closure(&output->code, EFFECTS_VISIBLE));
    stage->reads_only_text = style.format == OUTPUT_TEXT && !output->style.color;
    return stage;
}
