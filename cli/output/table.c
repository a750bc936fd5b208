/* -o table: aligned columns, or on a terminal perhaps a chart. */
#include "cli/output/chart.h"
#include "cli/output/grid.h"
#include "cli/output/rendering.h"
#include "cli/output/terminal.h"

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
    const struct output *output = output_of(sink);
    struct calendar *calendar = &((struct frame *)sink_local(sink))->calendar;
    table->grid.rounds = output->style.fits_terminal;
    table->grid.key_count = output->code.shape->key_count;
    table->grid.calendar =
        output->style.terminal_width > 0 && !calendar_is_utc(calendar) ? calendar : NULL;
    return FLOW_CONTINUE;
}

static bool draw_chart(struct sink *sink, struct buffer *out) {
    const struct output *output = output_of(sink);
    struct chart_style style = {terminal_width(output->style.receiver->descriptor),
                                terminal_height(output->style.receiver->descriptor),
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
    size_t width =
        output->style.terminal_width > 0 ? terminal_width(output->style.receiver->descriptor) : 0;
    struct grid_style style = {output->style.color, output->style.utf8,
                               shape->grouped && !shape->has_no_bars ? width : 0,
                               output->style.fits_terminal ? width : 0};
    batch->bytes.size = 0;
    if (!draw_chart(sink, &batch->bytes))
        grid_write(&((struct grid_sink *)sink)->grid, columns_of(sink)->names, style,
                   &batch->bytes);
    if (!sink->run->is_preview)
        return write_rendered(sink, batch);
    output->style.receiver->show(output->style.receiver->context, buffer_slice(&batch->bytes));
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
        const struct value *cells = columns_take_cells(frame, columns);
        if (cells)
            grid_add_row(&table->grid, columns->names, cells, columns->count);
        if (cells && is_chart(output_of(sink)))
            chart_add_row(&table->chart, cells, columns->count);
    }
    batch_settle(batch);
    bool goes_on = !batch_failed(batch) && sink_claim(sink, grid_footprint(&table->grid), batch);
    return goes_on ? FLOW_CONTINUE : write_grid(sink, batch);
}

static void release_grid(struct sink *sink) {
    struct grid_sink *table = (struct grid_sink *)sink;
    grid_release(&table->grid);
    chart_release(&table->chart);
    columns_release(&table->own);
}

static struct stage *lower_table(struct pipeline *pipeline, struct output *output) {
    static const struct sink_type writing = {.size = sizeof(struct grid_sink),
                                             .begin = begin_grid,
                                             .accept = add_to_grid,
                                             .flush = flush_grid,
                                             .end = write_grid,
                                             .release = release_grid};
    static const struct stage_type type = {
        STAGE_TERMINAL, "measure the rows, write at a pause or the end", .ordered = &writing};
    return output_append(pipeline, &type, output);
}

const struct output_format output_table = {.name = "table", .lower = lower_table};
