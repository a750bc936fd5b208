/* digest: every line is hoarded, and its clue apart from it. The ranking reads the clues, and the
 * few lines that it chooses are fetched. */
#include "cli/builds/ranking.h"
#include "cli/logs/bare_line.h"
#include "cli/plan/builder.h"
#include "cli/values/utf8.h"
#include "core/ops/review.h"
#include "core/store/sorter.h"

enum { USUAL_LINES = 60, LONGEST_LINE = 400 };

struct digest_code {
    struct code code;
    struct ranking_rules rules; /* it counts gaps if it is to print them */
    struct hoard *baseline;
    bool is_baseline;
};

static struct clue clue_at(struct frame *frame) {
    frame->recogniser.arena = frame->arena;
    return clue_of(&frame->recogniser, record_text(frame->record));
}

static void split_entries(struct frame *frame) {
    if (!frame->code->scope->joins_lines && frame->code->shape->is_source &&
        !frame->code->scope->has_own_rule)
        return;
    for (struct rewrite rewrite = rewrite_begin(frame->batch); frame_rewrite(frame, &rewrite);) {
        struct slice text = record_text(frame->record);
        uint64_t origin = frame->record->origin;
        bool has_numbers = origin < PRELUDE_ORIGIN && !origin_has_offset(origin);
        if (origin == PRELUDE_ORIGIN || !slice_has(text, '\n'))
            batch_append(frame->batch, *frame->record);
        else
            for (; text.size > 0; origin += has_numbers)
                batch_append(frame->batch, record_of(take_until(&text, '\n'), origin));
    }
    frame_next_pass(frame);
}

/* The baseline's own run leaves one record for a batch, which is an array of its lines' kinds. */
static void list_kinds(void *local, struct batch *batch) {
    struct frame *frame = frame_start(local, batch);
    split_entries(frame);
    for (size_t i = 0; frame_at(frame, i); i++) {
        struct clue clue = clue_at(frame);
        buffer_write(&frame->scratch, &clue.kind, sizeof clue.kind);
    }
    batch_keep_range(batch, 0, 0);
    batch_append(batch, record_of(frame_take(frame, 0), NO_ORIGIN));
}

static void take(void *local, struct batch *batch, struct review *review) {
    struct frame *frame = frame_start(local, batch);
    split_entries(frame);
    struct clue *clues = ARENA_ARRAY(frame->arena, struct clue, batch->count);
    for (size_t i = 0; frame_at(frame, i); i++) {
        clues[i] = clue_at(frame);
        clues[i].input = (uint32_t)origin_input(frame->record->origin);
        kinds_add(review->state, &clues[i]);
    }
    ranking_add(&review->summary, batch->number, clues, batch->count,
                ((const struct digest_code *)frame->code)->baseline, frame->arena);
    review_keep(review, batch, NULL);
}

static void learn_baseline(void *kinds, size_t lane, const struct hoarded *block,
                           struct slice bytes) {
    (void)lane, (void)block;
    struct batch lists = {0};
    hoard_unpack(bytes, NULL, &lists);
    for (const struct record *list = lists.records; list < lists.records + lists.count; list++)
        for (size_t at = 0; at < list->text_size; at += sizeof(uint32_t))
            kinds_add_from_baseline(kinds, *(const uint32_t *)memcpy(
                                               &(uint32_t){0}, list->text + at, sizeof(uint32_t)));
    batch_release(&lists);
}

/* Fewer than chosen, if the disk fails. */
static void fetch(struct hoard *hoard, const struct choice *choice, struct batch *batch) {
    struct batch block = {0};
    for (size_t index = 0, next = 0; index < hoard->count && next < choice->count; index++) {
        uint64_t first = hoard->blocks[index].first;
        if (choice->lines[next] >= first + hoard->blocks[index].count)
            continue;
        batch_reset(&block);
        hoard_unpack(hoard_read(hoard, index, &block.block), NULL, &block);
        for (; next < choice->count && choice->lines[next] < first + block.count; next++)
            batch_append(batch,
                         record_copy(&batch->arena, &block.records[choice->lines[next] - first]));
        if (block.count == 0)
            break;
    }
    batch_release(&block);
}

static void add_shown(struct frame *frame, uint64_t origin) {
    batch_append(frame->batch, record_of(frame_take(frame, 0), origin));
}

static void show_gap(struct frame *frame, int width, uint64_t size) {
    if (size == 0)
        return;
    buffer_printf(&frame->scratch, "%*s  [%llu line%s left out]", width, "",
                  (unsigned long long)size, size == 1 ? "" : "s");
    add_shown(frame, NO_ORIGIN);
}

static uint64_t number_of(const struct record *record, uint64_t index) {
    return origin_line(record->origin) < UNCOUNTED_LINES ? origin_line(record->origin) : index + 1;
}

static void show_line(struct frame *frame, int width, const struct record *record, uint64_t index) {
    struct slice line = line_clean(record_text(record), frame->arena);
    size_t clipped = utf8_after(line, LONGEST_LINE).size;
    buffer_printf(&frame->scratch, "%*llu  ", width, (unsigned long long)number_of(record, index));
    buffer_append(&frame->scratch, slice_first(line, line.size - clipped));
    if (clipped > 0)
        buffer_printf(&frame->scratch, " [%zu more bytes]", clipped);
    add_shown(frame, record->origin);
}

static void show(struct frame *frame, const struct choice *choice, uint64_t total, size_t budget) {
    const struct scope *scope = frame->code->scope;
    struct rewrite rewrite = rewrite_begin(frame->batch);
    int width = 0;
    for (size_t i = 0; i < rewrite.count; i++)
        width = (int)size_max(
            (size_t)width, strlen(arena_printf(frame->arena, "%llu",
                                               (unsigned long long)number_of(&rewrite.records[i],
                                                                             choice->lines[i]))));
    /* With room for little more than a line, that comes before what is said about it. */
    bool has_room = budget > 2 + (size_t)choice->has_several_inputs;
    uint64_t next = 0;
    for (size_t i = 0; i < rewrite.count; next = choice->lines[i++] + 1) {
        size_t input = origin_input(rewrite.records[i].origin);
        show_gap(frame, width, has_room ? choice->lines[i] - next : 0);
        bool is_new = has_room && choice->has_several_inputs;
        for (size_t known = i; is_new && known-- > 0;)
            is_new = origin_input(rewrite.records[known].origin) != input;
        if (is_new && rewrite.records[i].origin != NO_ORIGIN) {
            buffer_append(&frame->scratch, SLICE("==> "));
            utf8_write_harmless(&frame->scratch, scope->input_name(scope->inputs, input));
            buffer_append(&frame->scratch, SLICE(" <=="));
            add_shown(frame, NO_ORIGIN);
        }
        show_line(frame, width, &rewrite.records[i], choice->lines[i]);
    }
    show_gap(frame, width, has_room ? total - next : 0);
}

static void conclude(void *local, struct batch *batch, struct review *review) {
    struct frame *frame = frame_start(local, batch);
    const struct digest_code *code = (const struct digest_code *)frame->code;
    if (code->baseline) {
        hoard_scan(code->baseline, review->run->pool, learn_baseline, review->state);
        spill_is_sound(&code->baseline->spill, &(struct stage){.label = "--baseline"}, batch);
    }
    struct choice choice =
        ranking_choose(&review->summary, review->state, code->rules, frame->arena);
    if (batch_failed(batch))
        return;
    fetch(&review->hoard, &choice, batch);
    if (code->rules.counts_gaps)
        show(frame, &choice, review->hoard.total, code->rules.budget);
    if (!choice.has_failure)
        batch_warn(batch, "'digest' found no sign of a failure%s",
                   choice.count > 0 ? ", so this is the end of the log" : "");
}

static void lower_digest(const struct node *node, struct pipeline *pipeline) {
    if (((const struct digest_code *)node->closure.code)->is_baseline)
        flatmap_stage(pipeline, (struct mapper){node->closure, list_kinds});
    else
        review_stage(pipeline, (struct reviewer){node->closure, sizeof(struct kinds_seen), false,
                                                 take, conclude});
}

static void build_digest(struct builder *builder) {
    struct stage_option options[] = {{"lines", NULL}, {0}};
    builder_need_whole_input(builder);
    builder_options(builder, options);
    struct digest_code *code = builder_code(builder, sizeof *code);
    code->baseline = builder_take_baseline(builder);
    code->is_baseline = code->baseline && builder->settings->is_baseline;
    struct token next =
        builder->parenthesised ? parser_after_next(&builder->parser) : builder->parser.token;
    code->rules = (struct ranking_rules){builder_count(builder, options[0].value, 1, USUAL_LINES),
                                         next.kind == TOKEN_END && !builder->settings->has_format};
    builder_show_text(builder);
    builder_describe(builder, lower_digest, frame_closure(&code->code, EFFECTS_VISIBLE),
                     ACROSS_RECORDS | HOLDS_ALL | RUNS_ONCE_ONLY | NAMES_RECORD);
    if (code->rules.counts_gaps)
        builder_new_shape(builder);
}

const struct stage_row stage_digest = {
    .name = "digest",
    .build = build_digest,
    .usage = "digest [lines=N]",
    .summary = "keeps the 60 lines, or N, that best explain why a build failed",
    .example = "digest lines=20",
    .purpose = TO_EXPLAIN,
};
