/* describe: a group for each field, with a tally for each of its values. describe_fold.c fills
 * them, and this makes the rows. */
#include "cli/summary/describe.h"

#include "cli/lang/log_names.h"
#include "cli/summary/profile.h"
#include "cli/summary/summaries.h"

enum { MOST_FIELDS = 1000, MOST_ROWS_BY_KEY = 100000, TOP = 3 };

static void pack(void *local, void *state, bool whole, struct buffer *packed,
                 struct arena *scratch) {
    (void)local, (void)whole, (void)scratch;
    profile_pack(state, packed);
}

static void combine(void *local, void *state, struct slice packed, struct arena *heap) {
    (void)local, (void)heap;
    profile_merge(state, packed);
}

struct common {
    uint64_t count;
    struct slice text;
};

/* Sets the number of different values; and at `top`, the lists of the commonest and of their
 * counts. */
static void take_tallies(struct frame *frame, struct group *group, bool are_numbers,
                         struct value *distinct, struct value *top) {
    struct common commonest[TOP + 1] = {0};
    size_t different = 0;
    struct slice rest;
    for (uint64_t count; different <= MOST_DISTINCT && group_next_tally(group, &rest, &count);
         different++) {
        struct common common = {count, unpack_sized(&(struct unpacker){rest})};
        size_t at = size_min(different, TOP);
        for (; at > 0 && (count > commonest[at - 1].count ||
                          (count == commonest[at - 1].count &&
                           slice_compare(common.text, commonest[at - 1].text) < 0));
             at--)
            commonest[at] = commonest[at - 1];
        commonest[at] =
            (struct common){count, at < TOP ? arena_copy(frame->arena, common.text) : empty_slice};
    }
    struct value *items = ARENA_ARRAY(frame->arena, struct value, TOP);
    for (size_t i = 0; i < size_min(different, TOP); i++)
        items[i] = value_of_bytes(
            are_numbers && json_allows_number(commonest[i].text) ? VALUE_NUMERAL : VALUE_TEXT,
            commonest[i].text);
    *distinct = different > MOST_DISTINCT ? MISSING : value_of_integer((int64_t)different);
    if (different > MOST_DISTINCT || different == 0)
        return;
    struct value *counts = ARENA_ARRAY(frame->arena, struct value, TOP);
    for (size_t i = 0; i < TOP; i++)
        counts[i] = value_of_integer((int64_t)commonest[i].count);
    top[0] = value_of_list(items, size_min(different, TOP));
    top[1] = value_of_list(counts, size_min(different, TOP));
}

static void finish(void *local, struct slice key, void *state, struct group *group,
                   struct batch *scratch) {
    enum { NAME, TYPE, COUNT, DIFFERENT, MIN, MAX, TOP_VALUES, TOP_COUNTS, COLUMNS };
    struct frame *frame = group_frame(local, scratch);
    const struct group_code *code = &describe_of(frame)->group;
    const struct profile *profile = state;
    struct value *values = arena_zeroed(frame->arena, (code->key_count + COLUMNS) * sizeof *values);
    struct unpacker rest = {key};
    for (size_t i = 0; i < code->key_count; i++)
        values[i] = frame_take_key(frame, &rest, unpack_bytes(&rest, 1).bytes[0]);
    if (profile->damaged || rest.broken || rest.rest.size < 2) {
        frame_fail(frame, "a group in a partial state is damaged");
        return;
    }
    enum profile_type type = profile_type(profile);
    uint64_t count = profile_count(profile);
    struct value *row = values + code->key_count;
    row[NAME] = value_of_text((struct slice){rest.rest.bytes + 1, rest.rest.size - 2});
    row[TYPE] = count > 0 ? value_of_text(profile_type_name(type, frame->arena)) : MISSING;
    row[COUNT] = value_of_integer((int64_t)count);
    row[MIN] = profile_extreme(profile, false, frame->arena);
    row[MAX] = profile_extreme(profile, true, frame->arena);
    if (profile->tallied <= MOST_DISTINCT)
        take_tallies(frame, group, type == PROFILE_NUMBER, &row[DIFFERENT], &row[TOP_VALUES]);
    frame->keys.size = 0;
    group_write_order(frame, values, code->key_count);
    buffer_append(&frame->keys, rest.rest);
    row_maker_apply(&code->maker, frame, values);
    group_emit(group, buffer_slice(&frame->keys), frame->record);
}

/* The rows come in one batch or more, and the one past the limit stands for all that were left out.
 */
static void cut_rows(void *local, struct batch *batch) {
    struct frame *frame = frame_start(local, batch);
    struct describer *describer = frame->local;
    describer->rows += batch->count;
    if (describer->rows <= describe_of(frame)->most_rows || batch->count == 0)
        return;
    if (describe_of(frame)->group.key_count > 0)
        batch_fail(
            batch, batch->count - (describer->rows - describe_of(frame)->most_rows), NO_ORIGIN,
            "'describe' is past its limit of 100,000 rows; describe by a key with fewer values");
    else
        batch_note(
            batch,
            (struct note){
                --batch->count, NOTE_WARNING, false, NO_ORIGIN,
                SLICE("'describe' shows only the first 1,000 fields by name, and there are more")});
}

static void lower_describe(const struct node *node, struct pipeline *pipeline) {
    struct grouping grouping = {
        node->closure, sizeof(struct profile),
        false,         ((const struct describe_code *)node->closure.code)->most_rows + 1,
        describe_fold, pack,
        combine,       finish};
    group_stage(pipeline, grouping, node->side);
    if (node->side != GROUP_TO_STATES)
        sequential_stage(pipeline, (struct mapper){node->closure, cut_rows}, NULL)->explanation =
            "say if there are more fields than it shows";
}

/* A person always sees the last column, and a script only if a later stage names it. */
static bool wants_counts(const struct builder *builder) {
    struct slice text = slice_between(builder->name.bytes, slice_end(builder->script->text));
    return builder->settings->tables_groups || builder->settings->explores ||
           memmem(text.bytes, text.size, "top_counts", strlen("top_counts"));
}

static void build_describe(struct builder *builder) {
    static const char *const columns[] = {"name", "type", "count", "distinct",
                                          "min",  "max",  "top",   "top_counts"};
    struct compiler *compiler = &builder->compiler;
    struct describe_code *describe = builder_code(builder, sizeof *describe);
    struct group_code *code = &describe->group;
    describe->has_fields = shape_has_fields(compiler->shape);
    compiler->shape->wanted.all = true;
    summary_add_expr(
        builder, code,
        compile_value(compiler, expr_make_call(builder->script, "format", NULL, builder->name)));
    summary_add_expr(builder, code, compile_log_name(compiler, ROLE_TIME, builder->name, true));
    summary_add_expr(builder, code, compile_log_name(compiler, ROLE_LEVEL, builder->name, true));
    if (parser_accept(&builder->parser, "by"))
        summary_take_keys(builder, code);
    code->outer_keys = code->key_count;
    describe->most_rows = code->key_count > 0 ? MOST_ROWS_BY_KEY : OWN_ROWS + MOST_FIELDS;
    for (size_t i = 0; i < COUNT_OF(columns) - !wants_counts(builder); i++)
        row_names_add(&code->maker.row, slice_of(columns[i]), builder->arena);
    code->code.local_size = sizeof(struct describer);
    code->code.release_local = describer_release;
    summary_describe(builder, lower_describe, code);
    compiler->shape->has_no_bars = true;
    compiler->shape->key_count++; /* the name */
}

const struct stage_row stage_describe = {
    .name = "describe",
    .build = build_describe,
    .usage = "describe [by KEY, ...]",
    .summary =
        "tells the format, the span of time, the levels, and each field's type and usual values",
    .example = "describe",
    .purpose = TO_SUM_UP,
};
