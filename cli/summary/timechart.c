/* timechart. The length of its periods and its commonest keys are known only at the end, so:
 *
 *     group     by key and a period that is short enough for any length still possible
 *     overview  those groups, for the span and the commonest keys
 *     group     again, by the real period and the column
 *     pivot     into a row for each period
 */
#include <endian.h>
#include <stdlib.h>

#include "cli/lang/batchwise.h"
#include "cli/lang/log_names.h"
#include "cli/lang/repeats.h"
#include "cli/summary/timechart.h"
#include "core/base/memory.h"

static void release_local(void *opened) {
    struct chart_local *local = opened;
    buffer_release(&local->key);
    free(local->cells);
    if (local->computing)
        frame_release(local->computing);
    free(local->computing);
}

static void write_time(struct buffer *out, int64_t time) {
    uint64_t ordered = htobe64((uint64_t)time ^ UINT64_C(1) << 63);
    buffer_write(out, &ordered, sizeof ordered);
}

static void find_period(struct frame *frame, struct chart_local *local, int64_t time) {
    if (!local->has_time || time < local->first)
        local->first = time;
    local->last = !local->has_time || time > local->last ? time : local->last;
    local->has_time = true;
    local->rank = period_least_rank(local->rank, local->last - local->first);
    int64_t length = chart_of(frame)->length ? chart_of(frame)->length : period_grain(local->rank);
    local->start = period_start(&frame->calendar, length, time);
    local->end = period_next(&frame->calendar, length, local->start);
}

static int64_t millis_of(struct value time) {
    return time.kind == VALUE_TIME ? period_millis(value_instant(time)) : NO_PERIOD;
}

static bool is_in_period(const struct chart_local *local, int64_t millis) {
    return millis >= local->start && millis < local->end;
}

/* The series' key, the period, and the least rank that the chart can have. */
static void write_first_key(struct frame *frame, struct value time) {
    struct chart_local *local = frame->local;
    group_write_spelled(frame, local->series ? local->series[frame->position] : MISSING);
    int64_t millis = millis_of(time);
    if (millis != NO_PERIOD && !is_in_period(local, millis))
        find_period(frame, local, millis);
    write_time(&frame->keys, millis == NO_PERIOD ? NO_PERIOD : local->start);
    buffer_push(&frame->keys, (char)(chart_of(frame)->length ? 0 : local->rank));
}

/* Within a period, each series has one key for its records with a time, and one for the others. */
static bool find_few_keys(struct frame *frame, const struct value *times, struct few_keys *few) {
    struct chart_local *local = frame->local;
    struct repeats series;
    uint32_t *which = few->which;
    local->series = chart_of(frame)->key ? batchwise_evaluate(frame, chart_of(frame)->key) : NULL;
    size_t count = frame->batch->count;
    if (local->series && !repeats_find(&series, local->series, count, which))
        return false;
    uint32_t numbers[2][MOST_DIFFERENT] = {0}; /* of their latest keys, from one */
    size_t earlier = 0;                        /* keys that are of earlier periods */
    for (size_t i = 0; i < count; i++) {
        int64_t millis = millis_of(times[i]);
        if (millis != NO_PERIOD && !is_in_period(local, millis))
            earlier = few->count;
        uint32_t *number = &numbers[millis != NO_PERIOD][local->series ? which[i] : 0];
        if (*number <= earlier) {
            frame_at(frame, i);
            write_first_key(frame, times[i]);
            few->each[few->count++].size = frame->keys.size;
            *number = (uint32_t)few->count;
        }
        which[i] = *number - 1;
    }
    frame_cut_keys(frame, few->each, few->count);
    return true;
}

struct first_key {
    struct slice series;
    int64_t time;
    size_t rank;
    struct slice tail; /* of a tally */
};

static struct first_key read_first_key(const struct record *part) {
    struct unpacker from = {record_text(part)};
    unpack_bytes(&from, 1);
    uint64_t lead = unpack_varint(&from);
    unpack_bytes(&from, lead < KEY_EMPTY_TEXT ? 0 : lead - KEY_EMPTY_TEXT);
    struct first_key key = {slice_between(part->text, from.rest.bytes)};
    key.time = chart_take_time(&from);
    key.rank = unpack_varint(&from);
    key.tail = from.rest;
    if (from.broken)
        key.time = NO_PERIOD;
    return key;
}

static bool is_rarer(const struct series *a, const struct series *b) {
    return a->count != b->count ? a->count < b->count : slice_compare(a->order, b->order) > 0;
}

static void offer_series(struct frame *frame, struct slice key, uint64_t count) {
    struct overview *overview = chart_of(frame)->overview;
    struct value value =
        frame_take_key(frame, &(struct unpacker){slice_after(key, 1)}, key.bytes[0]);
    struct series series = {key, count,
                            value_is_absent(value) ? SLICE("(none)") : frame_text(frame, value)};
    value_write_sort_key(&frame->scratch, value, false, false);
    buffer_append(&frame->scratch, key);
    series.order = frame_take(frame, 0);
    size_t place = overview->count;
    if (overview->count == chart_of(frame)->most_series) {
        overview->has_others = true;
        for (size_t i = place = 0; i < overview->count; i++)
            place = is_rarer(&overview->series[i], &overview->series[place]) ? i : place;
        if (is_rarer(&series, &overview->series[place]))
            return;
    } else {
        ARENA_PUSH(&overview->arena, overview->series, overview->count, series);
    }
    overview->series[place] = (struct series){arena_copy(&overview->arena, key), count,
                                              arena_copy(&overview->arena, series.name),
                                              arena_copy(&overview->arena, series.order)};
}

static void end_series(struct frame *frame) {
    struct chart_local *local = frame->local;
    if (local->count > 0)
        offer_series(frame, buffer_slice(&local->key), local->count);
    local->key.size = local->count = 0;
}

static void survey_groups(void *opened, struct batch *batch) {
    struct frame *frame = frame_start(opened, batch);
    struct chart_local *local = frame->local;
    struct overview *overview = chart_of(frame)->overview;
    for (size_t i = 0; frame_at(frame, i); i++) {
        struct first_key key = read_first_key(frame->record);
        if (key.time == NO_PERIOD || key.tail.size > 0)
            continue;
        if (!local->has_time) {
            arena_release(&overview->arena);
            *overview = (struct overview){.first = key.time, .last = key.time};
            local->has_time = true;
        }
        if (!slice_equal(key.series, buffer_slice(&local->key))) {
            end_series(frame);
            buffer_append(&local->key, key.series);
        }
        local->count += unpack_varint(&(struct unpacker){record_extra(frame->record)});
        if (key.time < overview->first)
            overview->first = key.time;
        overview->last = key.time > overview->last ? key.time : overview->last;
        overview->rank = size_max(overview->rank, key.rank);
    }
}

static int compare_series(const void *a, const void *b) {
    return slice_compare(((const struct series *)a)->order, ((const struct series *)b)->order);
}

/* The range that was asked for is shown whole, so that silence shows. An end that is open is the
 * present, if the start was counted from that, or the input is followed. */
static bool widen_to_range(struct frame *frame, bool has_time) {
    const struct chart_code *chart = chart_of(frame);
    struct overview *overview = chart->overview;
    const struct bounds *bounds = &chart->bounds;
    int64_t first = bounds->since.written ? period_millis(bounds->since.instant) : INT64_MAX;
    int64_t last = bounds->until.written ? period_millis(bounds->until.instant) - 1 : INT64_MIN;
    int64_t now = time(NULL) * 1000;
    if (bounds->until.written ? chart->follows && now < last
                              : chart->follows || bounds->since.is_from_now)
        last = now;
    if (has_time && overview->first < first)
        first = overview->first;
    last = has_time && overview->last > last ? overview->last : last;
    if (first > last || (chart->length && period_count(&frame->calendar, chart->length, first, last,
                                                       MOST_PERIODS) > MOST_PERIODS))
        return has_time;
    overview->first = first;
    overview->last = last;
    return true;
}

static void conclude_survey(void *opened, struct batch *batch) {
    struct frame *frame = frame_start(opened, batch);
    const struct chart_code *chart = chart_of(frame);
    struct overview *overview = chart->overview;
    bool has_time = ((struct chart_local *)frame->local)->has_time;
    if (!has_time) {
        arena_release(&overview->arena);
        *overview = (struct overview){0};
    }
    if (!widen_to_range(frame, has_time))
        return;
    end_series(frame);
    if (overview->count > 1)
        qsort(overview->series, overview->count, sizeof *overview->series, compare_series);
    overview->length = chart->length ? chart->length
                                     : period_choose(&frame->calendar, overview->rank,
                                                     overview->first, overview->last);
    if (period_count(&frame->calendar, overview->length, overview->first, overview->last,
                     MOST_PERIODS) > MOST_PERIODS)
        batch_fail(
            batch, 0, NO_ORIGIN,
            "'timechart' is past its limit of 100,000 periods, as the times go from %.*s to %.*s; give a longer every=, or --since and --until",
            SLICE_ARGS(frame_render(frame, value_of_instant(period_instant(overview->first)))),
            SLICE_ARGS(frame_render(frame, value_of_instant(period_instant(overview->last)))));
}

/* The second key is the period and the column. */
static void rekey_groups(void *opened, struct batch *batch) {
    struct frame *frame = frame_start(opened, batch);
    const struct overview *overview = chart_of(frame)->overview;
    for (struct rewrite rewrite = rewrite_begin(batch); frame_rewrite(frame, &rewrite);) {
        struct first_key key = read_first_key(frame->record);
        if (key.time == NO_PERIOD || overview->length == 0)
            continue;
        size_t column = 0;
        while (column < overview->count && !slice_equal(overview->series[column].key, key.series))
            column++;
        write_time(&frame->scratch, period_start(&frame->calendar, overview->length, key.time));
        buffer_write(&frame->scratch, &(uint16_t){htobe16((uint16_t)column)}, sizeof(uint16_t));
        buffer_append(&frame->scratch, key.tail);
        record_set_text(frame->record, frame_take(frame, 0));
        batch_append(batch, *frame->record);
    }
}

/* A cell travels as its key, with its aggregates' spellings and texts as the extra bytes. */
static void finish_cell(void *local, struct slice key, void *state, struct group *group,
                        struct batch *scratch) {
    struct frame *frame = group_frame(local, scratch);
    size_t count = chart_of(frame)->group.aggregate_count;
    struct value *values = ARENA_ARRAY(frame->arena, struct value, count);
    group_values(frame, state, group, values);
    for (size_t i = 0; i < count; i++) {
        struct slice text = frame_text(frame, values[i]);
        buffer_push(&frame->scratch, (char)value_spelling(values[i]));
        varint_append_sized(&frame->scratch, text);
    }
    struct record cell = record_of(key, NO_ORIGIN);
    record_set_extra(&cell, frame_take(frame, 0));
    group_emit(group, key, &cell);
}

static void lower_timechart(const struct node *node, struct pipeline *pipeline) {
    if (!summary_lower_first(node, pipeline))
        return;
    struct grouping cells = grouping_of(node->closure.code, ALL_RECORDS);
    cells.finish = finish_cell;
    sequential_stage(pipeline, (struct mapper){node->closure, survey_groups}, conclude_survey)
        ->explanation = "choose the periods and the commonest keys";
    group_stage(pipeline, cells, GROUP_AMONG_STATES)->explanation = "wait for that choice";
    flatmap_stage(pipeline, (struct mapper){node->closure, rekey_groups})->explanation =
        "place each group";
    group_stage(pipeline, cells, GROUP_FROM_STATES)->explanation =
        "combine the groups of each cell";
    sequential_stage(pipeline, (struct mapper){node->closure, chart_pivot}, chart_end_pivot)
        ->explanation = "make a row for each period";
}

static void release_survey(void *overview) {
    arena_release(&((struct overview *)overview)->arena);
}

static void take_settings(struct builder *builder, struct chart_code *chart,
                          struct stage_option *options) {
    enum { EVERY, SERIES, USUAL_SERIES = 8, MOST_SERIES = 1000 };
    builder_options(builder, options);
    int64_t every = builder_span(builder, options[EVERY].value, 0);
    if (options[EVERY].value && every % MILLISECONDS != 0)
        script_fail(builder->script, options[EVERY].value->place,
                    "a period must be whole milliseconds");
    chart->length = every / MILLISECONDS;
    chart->most_series = builder_count(builder, options[SERIES].value, 1, USUAL_SERIES);
    if (options[SERIES].value && chart->most_series > MOST_SERIES)
        script_fail(builder->script, options[SERIES].value->place,
                    "this is past the limit of 1,000 series");
}

static void take_outputs(struct builder *builder, struct chart_code *chart,
                         struct outputs *outputs) {
    struct group_code *code = &chart->group;
    if (builder_at_end(builder) || token_is(builder->parser.token, "by")) {
        summary_add_count(builder, code);
        chart->names = code->maker.row;
        return;
    }
    outputs_take(builder, code, outputs);
    outputs_place(builder, code, outputs);
    for (size_t i = 0; i < outputs->names.count; i++)
        row_names_add(&chart->names, outputs->names.names[i], builder->arena);
    for (size_t i = 0; i < code->aggregate_count; i++)
        if (code->aggregates[i].is_share)
            script_fail(
                builder->script, builder->name,
                "only 'stats' has a share of all records; percent(COND) is one within the period");
}

/* For the row of aggregates, which the builder's shape has to be. */
static const struct code *compile_outputs(struct builder *builder, const struct outputs *outputs) {
    struct code *computed = builder_code(builder, sizeof *computed);
    for (size_t i = 0; i < outputs->names.count; i++)
        builder_add_expr(builder, computed, compile_value(&builder->compiler, outputs->exprs[i]));
    return computed;
}

static void build_timechart(struct builder *builder) {
    struct parser *parser = &builder->parser;
    struct stage_option options[] = {{"every", NULL}, {"series", NULL}, {0}};
    struct chart_code *chart = builder_code(builder, sizeof *chart);
    struct group_code *code = &chart->group;
    builder_options(builder, options);
    builder->program->scope.needs_zone = true;
    struct outputs outputs = {0};
    take_outputs(builder, chart, &outputs);
    builder_options(builder, options);
    if (parser_accept(parser, "by"))
        chart->key = summary_add_expr(builder, code, builder_value(builder));
    take_settings(builder, chart, options);
    chart->time = summary_add_expr(
        builder, code, compile_log_name(&builder->compiler, ROLE_TIME, builder->name, false));
    chart->bounds = builder->settings->times.bounds;
    chart->follows = builder->settings->follows;
    chart->overview = ARENA_NEW(builder->arena, struct overview);
    arena_defer(builder->arena, release_survey, chart->overview);
    code->write_key = write_first_key;
    code->find_few_keys = find_few_keys;
    code->subject = chart->time;
    code->code.local_size = sizeof(struct chart_local);
    code->code.release_local = release_local;
    summary_refuse_order_in_states(builder, code);
    summary_describe(builder, lower_timechart, code);
    chart->computed = outputs.computes ? compile_outputs(builder, &outputs) : NULL;
    bool stacks = !outputs.computes && code->aggregate_count == 1 && group_column_adds_up(code, 0);
    /* Its columns have no names until the end. */
    *builder_new_shape(builder) = (struct shape){.form = FORM_OTHER,
                                                 .parsed = true,
                                                 .feeds_names = true,
                                                 .made.all = true,
                                                 .grouped = true,
                                                 .foreign.all = true,
                                                 .chart = stacks ? CHART_STACKED : CHART_APART};
}

const struct stage_row stage_timechart = {
    .name = "timechart",
    .build = build_timechart,
    .usage = "timechart [AGGREGATE [where COND] [as NAME], ...] [by KEY] [every=D] [series=8]",
    .summary = "gives a row for every period, empty ones too; on a terminal, a chart",
    .example = "timechart by level",
    .purpose = TO_SUM_UP,
};
