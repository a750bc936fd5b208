/* changes: records are grouped by their patterns, each with a trend for either side. The states
 * pass one by one on their way to the second grouping, which is where the whole log is measured. */
#include <math.h>

#include "cli/causes/question.h"
#include "cli/causes/shift.h"
#include "cli/lang/log_names.h"
#include "cli/output/findings.h"
#include "cli/summary/group_state.h"
#include "cli/summary/patterns.h"
#include "cli/values/cursor.h"

enum { BEFORE, AFTER, SIDES, RATIO_STEPS = 512, STEPS_IN_DOUBLING = 8 };

struct kind_state {
    struct trend sides[SIDES];
    uint64_t level;
};

struct whole_log {
    struct trend sides[SIDES]; /* with no bins */
    double kinds;
    double ratios[RATIO_STEPS]; /* how much speaks for each ratio of the sides' sizes */
    double lengths[SIDES];
    bool is_by_time;
};

struct changes_code {
    struct code code;
    struct pattern_source source;
    const struct expr *time, *level;
    struct question question; /* it may have no condition */
    struct hoard *baseline;
    bool is_baseline, has_trend;
    struct whole_log *whole;
    struct row_maker maker;
};

static const struct changes_code *code_of(const struct frame *frame) {
    return (const struct changes_code *)frame->code;
}

static bool has_sides(const struct changes_code *code) {
    return code->baseline || code->question.condition;
}

struct arrival {
    int64_t time;
    bool is_timed;
    uint8_t side, level;
};

static void add_arrivals(void *context, struct dealt_states dealt) {
    const struct arrival *arrivals = context;
    for (size_t i = 0; i < dealt.count; i++) {
        const struct arrival *seen = &arrivals[dealt.indexes[i]];
        struct kind_state *state = dealt.states[i];
        if (seen->level > state->level)
            state->level = seen->level;
        state->sides[seen->side].count++;
        if (seen->is_timed)
            trend_add(&state->sides[seen->side], seen->time, 1, groups_heap(dealt.groups));
    }
}

static struct arrival read_arrival(struct frame *frame) {
    const struct changes_code *code = code_of(frame);
    if (code->question.recognises && code->code.shape->reads_fields)
        frame_recognise(frame, PART_TIME | PART_LEVEL | PART_MESSAGE);
    struct value time = expr_evaluate(code->time, frame);
    struct value level = expr_evaluate(code->level, frame);
    bool is_after = code->question.condition
                        ? value_is_true(expr_evaluate(code->question.condition, frame))
                        : !code->is_baseline;
    return (struct arrival){time.integer * 1000 + time.size / 1000000, time.kind == VALUE_TIME,
                            is_after, level.kind == VALUE_LEVEL ? (uint8_t)level.integer : 0};
}

static void fold(void *local, struct batch *batch, struct groups *groups) {
    struct frame *frame = frame_start(local, batch);
    struct slice *keys = ARENA_ARRAY(frame->arena, struct slice, batch->count);
    struct arrival *arrivals = ARENA_ARRAY(frame->arena, struct arrival, batch->count);
    size_t count = 0;
    for (size_t i = 0; frame_at(frame, i); i++) {
        if (ascii_trim(record_text(frame->record)).size == 0)
            continue;
        arrivals[count] = read_arrival(frame);
        pattern_write_key(frame, code_of(frame)->source,
                          expr_evaluate(code_of(frame)->source.message, frame));
        keys[count++].size = frame->keys.size;
    }
    frame_cut_keys(frame, keys, count);
    groups_update(groups, batch, keys, count, add_arrivals, arrivals);
}

static void pack(void *local, void *state, bool whole, struct buffer *packed,
                 struct arena *scratch) {
    (void)local, (void)whole, (void)scratch;
    const struct kind_state *kind = state;
    varint_append(packed, kind->level);
    for (size_t side = 0; side < SIDES; side++)
        trend_pack(&kind->sides[side], packed);
}

static void combine(void *local, void *state, struct slice packed, struct arena *heap) {
    (void)local;
    struct kind_state *kind = state;
    struct unpacker from = {packed};
    kind->level = size_max(kind->level, unpack_varint(&from));
    for (size_t side = 0; side < SIDES; side++)
        trend_merge(&kind->sides[side], &from, heap);
}

static void measure(void *local, struct batch *batch) {
    struct whole_log *whole = code_of(local)->whole;
    for (size_t i = 0; i < batch->count; i++) {
        struct kind_state kind = {0};
        combine(NULL, &kind, record_extra(&batch->records[i]), NULL);
        struct unpacker from = {record_extra(&batch->records[i])};
        unpack_varint(&from);
        for (size_t side = 0; side < SIDES; side++)
            trend_merge(&whole->sides[side], &from, NULL);
        double before = (double)kind.sides[BEFORE].count;
        double after = (double)kind.sides[AFTER].count;
        whole->kinds += before + after >= 3;
        if (before > 0 && after > 0)
            whole->ratios[(size_t)fmin(
                fmax(round(log2(after / before) * STEPS_IN_DOUBLING) + RATIO_STEPS / 2.0, 0),
                RATIO_STEPS - 1)] += sqrt(fmin(before, after));
    }
}

/* Without times to go by, the sides are as long as the typical message says, so that one surge does
 * not make all the others less. */
static double typical_ratio(const struct whole_log *whole) {
    double left = 0;
    for (size_t i = 0; i < RATIO_STEPS; i++)
        left += whole->ratios[i] / 2;
    for (size_t i = 0; left > 0 && i < RATIO_STEPS; i++)
        if ((left -= whole->ratios[i]) <= 0)
            return exp2(((double)i - RATIO_STEPS / 2.0) / STEPS_IN_DOUBLING);
    return (double)whole->sides[AFTER].count / (double)whole->sides[BEFORE].count;
}

static void measure_sides(const struct changes_code *code, struct whole_log *whole) {
    const struct trend *sides = whole->sides;
    double spans[SIDES];
    whole->is_by_time = true;
    for (size_t side = 0; side < SIDES; side++) {
        spans[side] = (double)(sides[side].last - sides[side].first);
        whole->is_by_time &= spans[side] >= 1000 && sides[side].timed > sides[side].count / 2;
    }
    double overlap = fmin((double)sides[BEFORE].last, (double)sides[AFTER].last) -
                     fmax((double)sides[BEFORE].first, (double)sides[AFTER].first);
    size_t outer = spans[AFTER] > spans[BEFORE];
    /* Two hosts or versions that ran side by side need not have had equal shares of the work. */
    if (!code->baseline && overlap > spans[!outer] / 10) {
        whole->is_by_time &= code->question.reads_time && spans[outer] > overlap;
        spans[outer] -= overlap;
    }
    whole->lengths[BEFORE] = whole->is_by_time ? spans[BEFORE] : 1 / typical_ratio(whole);
    whole->lengths[AFTER] = whole->is_by_time ? spans[AFTER] : 1;
}

static void end_measuring(void *local, struct batch *batch) {
    const struct changes_code *code = code_of(local);
    struct whole_log *whole = code->whole;
    uint64_t before = whole->sides[BEFORE].count;
    uint64_t after = whole->sides[AFTER].count;
    whole->is_by_time = !has_sides(code);
    if (code->baseline && (before == 0 || after == 0))
        batch_warn(batch, "the %s has no records, so 'changes' has nothing to compare",
                   before == 0 ? "baseline" : "input");
    else if (has_sides(code) && question_has_sides(batch, "changes", after, before))
        measure_sides(code, whole);
}

static struct value value_of_rate(double rate) {
    double scale = rate > 0 && rate < 100 ? pow(10, 2 - floor(log10(rate))) : 1;
    return value_of_real(round(rate * scale) / scale);
}

/* The sides stand next to each other, unless they are of one stretch of time. */
static struct value draw_trend(struct frame *frame, const struct kind_state *kind) {
    const struct whole_log *whole = code_of(frame)->whole;
    double rates[TREND_WIDTH] = {0};
    double highest = 0;
    size_t width = has_sides(code_of(frame)) ? TREND_WIDTH / 2 : TREND_WIDTH;
    for (size_t column = 0; whole->is_by_time && column < TREND_WIDTH; column++) {
        size_t side = width == TREND_WIDTH || column >= width;
        struct series series;
        series_of(&kind->sides[side], whole->sides[side].first, whole->sides[side].last, &series);
        double length = 0;
        for (size_t i = column % width * series.size / width;
             length == 0 || i < (column % width + 1) * series.size / width; i++) {
            rates[column] += series.counts[i];
            length += series.lengths[i];
        }
        highest = fmax(highest, rates[column] /= length);
    }
    for (size_t column = 0; highest > 0 && column < TREND_WIDTH; column++)
        buffer_push(&frame->scratch, (char)('0' + (int)ceil(rates[column] / highest * TREND_TOP)));
    return value_of_text(frame_take(frame, 0));
}

static void finish(void *local, struct slice key, void *state, struct group *group,
                   struct batch *scratch) {
    static const char *const names[] = {"new", "more", "gone", "less"};
    const struct kind_state *kind = state;
    struct frame *frame = group_frame(local, scratch);
    const struct changes_code *code = code_of(frame);
    const struct whole_log *whole = code->whole;
    if (has_sides(code) && whole->lengths[AFTER] == 0)
        return;
    struct stakes stakes = {fmax(whole->kinds, 4), kind->level >= LEVEL_WARN};
    struct shift shift = has_sides(code)
                             ? shift_between(kind->sides, whole->sides, whole->lengths, stakes)
                             : shift_within(&kind->sides[AFTER], &whole->sides[AFTER], stakes);
    if (shift.change == NO_CHANGE)
        return;
    struct instant time;
    bool has_time = kind->sides[shift.change != CHANGE_GONE || !has_sides(code)].timed > 0 &&
                    instant_from_nanos((__int128)shift.time * 1000000, &time);
    double unit = whole->is_by_time ? 60000 : 1;
    struct value values[] = {value_of_text(arena_copy(frame->arena, slice_of(names[shift.change]))),
                             has_time ? value_of_instant(time) : MISSING,
                             value_of_level((enum level)kind->level),
                             value_of_rate(shift.before * unit),
                             value_of_rate(shift.after * unit),
                             frame_take_key(frame, &(struct unpacker){key}, SPELLED_TEXT),
                             code->has_trend ? draw_trend(frame, kind) : MISSING};
    row_maker_apply(&code->maker, frame, values);
    buffer_push(&frame->scratch, (char)(LEVEL_FATAL - (kind->level ? kind->level : LEVEL_INFO)));
    buffer_push(&frame->scratch, (char)shift.change);
    value_write_sort_key(&frame->scratch, value_of_real(shift.strength), true, false);
    buffer_append(&frame->scratch, key);
    group_emit(group, frame_take(frame, 0), frame->record);
}

static void lower_changes(const struct node *node, struct pipeline *pipeline) {
    const struct changes_code *code = node->closure.code;
    struct grouping grouping = {
        node->closure, sizeof(struct kind_state), false, ALL_RECORDS, fold, pack, combine, finish};
    group_stage(pipeline, grouping, GROUP_TO_STATES);
    if (code->is_baseline)
        return;
    if (code->baseline) {
        prelude_stage(pipeline, code->baseline);
        group_stage(pipeline, grouping, GROUP_AMONG_STATES);
    }
    sequential_stage(pipeline, (struct mapper){node->closure, measure}, end_measuring)
        ->explanation = "measure the whole log";
    patterns_stage(pipeline, &code->code, 0);
    group_stage(pipeline, grouping, GROUP_FROM_STATES);
}

static void build_changes(struct builder *builder) {
    static const char *const columns[] = {"change", "time",    "level", "before",
                                          "after",  "pattern", "trend"};
    builder_need_whole_input(builder);
    struct changes_code *code = builder_code(builder, sizeof *code);
    if (builder_at_end(builder))
        code->baseline = builder_take_baseline(builder);
    else
        code->question = question_take(builder, &code->code);
    code->is_baseline = code->baseline && builder->settings->is_baseline;
    code->source = pattern_source_of_entries(builder, &code->code);
    code->time = compile_log_name(&builder->compiler, ROLE_TIME, builder->name, has_sides(code));
    code->level = compile_log_name(&builder->compiler, ROLE_LEVEL, builder->name, true);
    code->whole = ARENA_NEW(builder->arena, struct whole_log);
    code->has_trend = builder->settings->tables_groups;
    for (size_t i = 0; i < COUNT_OF(columns) - !code->has_trend; i++)
        row_names_add(&code->maker.row, slice_of(columns[i]), builder->arena);
    builder_describe(builder, lower_changes, frame_closure(&code->code, EFFECTS_VISIBLE),
                     ACROSS_RECORDS | HOLDS_ALL | COUNTS | RUNS_ONCE_ONLY);
    struct shape *shape = builder_row_shape(builder, code->maker.row);
    shape->view = &view_of_changes;
    code->maker.shape = shape;
}

const struct stage_row stage_changes = {
    .name = "changes",
    .build = build_changes,
    .usage = "changes [COND]",
    .summary = "finds the kinds of message that began, ended or changed their rate",
    .example = "changes",
    .purpose = TO_EXPLAIN,
};
