/* From the cells of a time chart to a row for each period, also for those that have no cell. */
#include "cli/summary/timechart.h"

static size_t take_column(struct unpacker *key) {
    struct slice bytes = unpack_bytes(key, sizeof(uint16_t));
    return (size_t)(uint8_t)bytes.bytes[0] << 8 | (uint8_t)bytes.bytes[1];
}

static size_t series_count(const struct chart_code *chart) {
    return chart->key ? chart->overview->count + chart->overview->has_others : 1;
}

static size_t width_of(const struct chart_code *chart) {
    return 1 + series_count(chart) * chart->names.count;
}

/* A column is named by its key, by its aggregate, or if there are several of each by both. */
static const struct slice *column_names(struct frame *frame) {
    const struct chart_code *chart = chart_of(frame);
    struct row_names row = {0};
    row_names_add(&row, SLICE("time"), frame->arena);
    for (size_t i = 0; i + 1 < width_of(chart); i++) {
        size_t series = i / chart->names.count;
        struct slice key =
            series < chart->overview->count ? chart->overview->series[series].name : SLICE("other");
        struct slice name = chart->names.names[i % chart->names.count];
        if (chart->key)
            name = chart->names.count == 1
                       ? key
                       : slice_of(arena_printf(frame->arena, "%.*s_%.*s", SLICE_ARGS(key),
                                               SLICE_ARGS(name)));
        row_names_add(&row, name, frame->arena);
    }
    return row.names;
}

/* A period with no records may well divide by zero, which is no trouble. */
static void compute_cells(struct frame *frame, const struct value *aggregates, bool is_empty,
                          struct value *cells) {
    const struct chart_code *chart = chart_of(frame);
    struct chart_local *local = frame->local;
    if (!local->computing)
        frame_init(local->computing = memory_zeroed(1, sizeof *frame), chart->computed);
    size_t note_count = frame->batch->note_count;
    struct frame *computing = frame_start(local->computing, frame->batch);
    struct record row = record_of(empty_slice, NO_ORIGIN);
    computing->record = &row;
    computing->position = frame->batch->count;
    row_maker_apply(&chart->group.maker, computing, aggregates);
    for (size_t i = 0; i < chart->names.count; i++)
        cells[i] = expr_evaluate(chart->computed->exprs[i], computing);
    computing->record = NULL;
    if (is_empty)
        frame->batch->note_count = note_count;
}

/* `packed` is as finish_cell made it, or empty. */
static void fill_cells(struct frame *frame, struct slice packed, struct value *cells) {
    const struct chart_code *chart = chart_of(frame);
    size_t count = chart->group.aggregate_count;
    struct value *aggregates =
        chart->computed ? ARENA_ARRAY(frame->arena, struct value, count) : cells;
    struct unpacker from = {packed};
    for (size_t i = 0; i < count; i++) {
        struct slice spelling = unpack_bytes(&from, packed.size > 0);
        aggregates[i] = packed.size > 0 ? value_of_spelled((enum spelling)spelling.bytes[0],
                                                           unpack_sized(&from), frame->arena)
                        : group_column_adds_up(&chart->group, i) ? value_of_integer(0)
                                                                 : MISSING;
    }
    if (chart->computed)
        compute_cells(frame, aggregates, packed.size == 0, cells);
}

/* `key` holds the cells of the open row, each as its column and its value. */
static void emit_row(struct frame *frame, const struct slice *names) {
    const struct chart_code *chart = chart_of(frame);
    struct chart_local *local = frame->local;
    size_t width = width_of(chart);
    local->cells[0] = value_of_instant(period_instant(local->start));
    struct unpacker cells = {buffer_slice(&local->key)};
    for (size_t series = 0; series < series_count(chart); series++) {
        struct unpacker ahead = cells;
        bool is_there = cells.rest.size > 0 && unpack_varint(&ahead) == series;
        fill_cells(frame, is_there ? unpack_sized(&ahead) : empty_slice,
                   local->cells + 1 + series * chart->names.count);
        if (is_there)
            cells = ahead;
    }
    struct record row = record_of(empty_slice, NO_ORIGIN);
    if (row_make(&row, names, local->cells, width, true, &frame->fields, &frame->scratch,
                 frame->arena))
        batch_append(frame->batch, row);
    else
        batch_fail(frame->batch, frame->batch->count, NO_ORIGIN,
                   "a row grew past " RECORD_LIMIT_TEXT);
    local->key.size = 0;
    local->start = period_next(&frame->calendar, chart->overview->length, local->start);
}

/* Emits the rows of the periods that start before `time`. */
static void emit_rows_before(struct frame *frame, int64_t time, const struct slice *names) {
    const struct chart_code *chart = chart_of(frame);
    struct chart_local *local = frame->local;
    if (!local->cells) {
        local->cells = memory_zeroed(width_of(chart), sizeof *local->cells);
        local->start =
            period_start(&frame->calendar, chart->overview->length, chart->overview->first);
    }
    while (local->start < time)
        emit_row(frame, names);
}

void chart_pivot(void *opened, struct batch *batch) {
    struct frame *frame = frame_start(opened, batch);
    struct chart_local *local = frame->local;
    const struct slice *names = batch->count > 0 ? column_names(frame) : NULL;
    for (struct rewrite rewrite = rewrite_begin(batch); frame_rewrite(frame, &rewrite);) {
        struct unpacker key = {record_text(frame->record)};
        emit_rows_before(frame, chart_take_time(&key), names);
        varint_append(&local->key, take_column(&key));
        varint_append_sized(&local->key, record_extra(frame->record));
    }
}

void chart_end_pivot(void *opened, struct batch *batch) {
    struct frame *frame = frame_start(opened, batch);
    const struct overview *overview = chart_of(frame)->overview;
    if (overview->length > 0)
        emit_rows_before(frame, overview->last + 1, column_names(frame));
}
