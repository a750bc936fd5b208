/* describe: a group for each field, with a tally for each of its values.
 *
 * Both limits hold whatever the order of the records. A worker stops tallying a field only when it
 * has itself seen too many values, and passes a name over only when it has seen too many that come
 * before it. */
#include <stdlib.h>

#include "cli/lang/log_names.h"
#include "cli/lang/paths.h"
#include "cli/summary/profile.h"
#include "cli/summary/summaries.h"
#include "core/base/hash.h"
#include "core/base/hash_map.h"
#include "core/base/memory.h"

enum {
    MOST_FIELDS = 1000,
    MOST_ROWS_BY_KEY = 100000,
    OWN_ROWS = 3,
    DEEPEST = 8,
    TOP = 3,
    LONGEST_NAME = 200,
    VALUES_AT_ONCE = 1024
};

struct describe_code {
    struct group_code group; /* its expressions are format, time and level, and the keys */
    size_t most_rows;
    bool has_fields;
};

struct describer {
    struct hash_map names;   /* of fields that it has passed on */
    struct buffer last_name; /* if it has a size, later ones are passed over */
    struct buffer path;
    struct groups *groups; /* of the batch in hand */
    struct value *values;
    struct slice *keys;
    size_t count, value_capacity, key_capacity;
};

static const struct describe_code *describe_of(const struct frame *frame) {
    return (const struct describe_code *)frame->code;
}

static void release_describer(void *local) {
    struct describer *describer = local;
    hash_map_release(&describer->names);
    buffer_release(&describer->last_name);
    buffer_release(&describer->path);
    free(describer->values);
    free(describer->keys);
}

static void fold_values(struct frame *frame, struct groups *groups);

/* A key is those after `by`, a letter that orders the rows, the name and NUL. */
static void add_value(struct frame *frame, struct slice key, struct value value) {
    struct describer *describer = frame->local;
    size_t count = describer->count++;
    describer->values =
        memory_reserve(describer->values, &describer->value_capacity, count + 1, sizeof value);
    describer->keys =
        memory_reserve(describer->keys, &describer->key_capacity, count + 1, sizeof key);
    describer->values[count] = value;
    buffer_append(&frame->keys, key);
    buffer_push(&frame->keys, '\0');
    describer->keys[count].size = frame->keys.size;
    if (describer->count >= VALUES_AT_ONCE)
        fold_values(frame, describer->groups);
}

static void add_leaves(struct frame *frame, struct slice name, struct value value, size_t depth) {
    struct describer *describer = frame->local;
    size_t known = describer->path.size;
    path_write_step(&describer->path, slice_first(name, LONGEST_NAME));
    struct slice path = buffer_slice(&describer->path);
    struct slice object =
        value.kind == VALUE_OBJECT && depth < DEEPEST ? value_bytes(value) : empty_slice;
    bool is_leaf = true;
    for (struct json_member member; object.size > 0 && json_next_member(&object, &member);
         is_leaf = false)
        add_leaves(frame, json_unescape(member.name, frame->arena),
                   value_of_json(member.value, frame->arena), depth + 1);
    if (is_leaf && value.kind != VALUE_MISSING &&
        (describer->last_name.size == 0 ||
         slice_compare(path, buffer_slice(&describer->last_name)) <= 0))
        add_value(frame, path, value);
    describer->path.size = known;
}

static void add_field(struct frame *frame, struct field field) {
    add_leaves(frame, field.name, value_of_spelled(field.spelling, field.text, frame->arena), 0);
}

/* A list has each name once, but that of a huge record would take several times its memory. */
static void add_fields(struct frame *frame, const struct record *record) {
    enum { LARGEST_LISTED = 1 << 20 };
    size_t count = 0;
    if (record->text_size > LARGEST_LISTED) {
        for (struct field field; fields_next(record, &count, &field);)
            add_field(frame, field);
        return;
    }
    const struct field *fields = fields_list(record, frame->arena, &count);
    for (size_t i = 0; i < count; i++)
        add_field(frame, fields[i]);
}

static void add_record(struct frame *frame) {
    static const char *const own_keys[OWN_ROWS] = {"aformat", "btime", "clevel"};
    struct describer *describer = frame->local;
    if (!((const struct describe_code *)frame->code)->has_fields)
        frame_recognise(frame, ALL_PARTS);
    size_t mark = frame->keys.size;
    for (size_t i = 0; i < describe_of(frame)->group.key_count; i++)
        group_write_spelled(frame, expr_evaluate(describe_of(frame)->group.keys[i], frame));
    buffer_replace(&describer->path, slice_after(buffer_slice(&frame->keys), mark));
    frame->keys.size = mark;
    for (size_t i = 0, size = describer->path.size; i < OWN_ROWS;
         i++, describer->path.size = size) {
        buffer_append(&describer->path, slice_of(own_keys[i]));
        add_value(frame, buffer_slice(&describer->path),
                  expr_evaluate(frame->code->exprs[i], frame));
    }
    buffer_push(&describer->path, 'd');
    if (frame->record->extra_size > 0)
        add_fields(frame, frame->record);
}

static int compare_names(const void *a, const void *b) {
    return slice_compare(*(const struct slice *)a, *(const struct slice *)b);
}

/* Keeps one more than the limit, so that the end can tell that there were more. */
static void forget_late_names(struct describer *describer, size_t most, struct arena *arena) {
    struct slice *names = ARENA_ARRAY(arena, struct slice, describer->names.count);
    size_t count = 0;
    size_t cursor = 0;
    for (void *entry; (entry = hash_map_next(&describer->names, &cursor));)
        names[count++] = arena_copy(arena, hash_map_key(&describer->names, entry));
    qsort(names, count, sizeof *names, compare_names);
    hash_map_release(&describer->names);
    for (size_t i = 0; i <= most; i++)
        hash_map_intern(&describer->names, names[i], hash_bytes(names[i]));
    buffer_replace(&describer->last_name, names[most]);
}

/* A long value is told from others by a checksum, which is the same on every machine. */
static void write_tally(struct frame *frame, struct slice key, struct slice text) {
    buffer_append_padded(&frame->keys, key);
    varint_append_sized(&frame->keys, profile_shown(text));
    if (text.size > LONGEST_SHOWN)
        varint_append(&frame->keys, hash_stable(text));
}

static void fold_values(struct frame *frame, struct groups *groups) {
    struct describer *describer = frame->local;
    frame_cut_keys(frame, describer->keys, describer->count);
    void **profiles = groups_states(groups, frame->batch, describer->keys, describer->count);
    size_t tallies = 0;
    for (size_t i = 0; i < describer->count; i++) {
        struct profile *profile = profiles[i];
        struct slice key = describer->keys[i];
        struct value value = describer->values[i];
        if (value.kind == VALUE_MISSING)
            continue;
        if (profile->tallied == 0)
            hash_map_intern(&describer->names, key, hash_bytes(key));
        bool is_tallied = profile->tallied <= MOST_DISTINCT;
        struct slice text =
            is_tallied || value.kind != VALUE_TIME ? frame_text(frame, value) : empty_slice;
        profile_add(profile, frame, value, text);
        if (is_tallied) {
            write_tally(frame, key, text);
            profiles[tallies] = profile;
            describer->keys[tallies++].size = frame->keys.size;
        }
    }
    frame_cut_keys(frame, describer->keys, tallies);
    const bool *is_new = groups_tally_new(groups, frame->batch, describer->keys, tallies);
    for (size_t i = 0; i < tallies; i++)
        ((struct profile *)profiles[i])->tallied += is_new[i];
    describer->count = 0;
    if (describer->names.count > 2 * describe_of(frame)->most_rows)
        forget_late_names(describer, describe_of(frame)->most_rows, frame->arena);
}

static void fold(void *local, struct batch *batch, struct groups *groups) {

    struct frame *frame = frame_start(local, batch);
    struct describer *describer = frame->local;
    if (describer->names.value_size == 0)
        hash_map_init(&describer->names, sizeof(uint64_t));
    describer->groups = groups;
    for (size_t i = 0; frame_at(frame, i); i++)
        if (ascii_trim(record_text(frame->record)).size > 0)
            add_record(frame);
    fold_values(frame, groups);
}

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
    describer->count += batch->count;
    if (describer->count <= describe_of(frame)->most_rows || batch->count == 0)
        return;
    if (describe_of(frame)->group.key_count > 0)
        batch_fail(
            batch, 0, NO_ORIGIN,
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
        fold,          pack,
        combine,       finish};
    group_stage(pipeline, grouping, node->side);
    if (node->side != GROUP_TO_STATES)
        sequential_stage(pipeline, (struct mapper){node->closure, cut_rows}, NULL)->explanation =
            "say if there are more fields than it shows";
}

/* A person always sees the last column, and a script only if it asks. */
static bool wants_counts(const struct builder *builder) {
    struct slice text = builder->script->text;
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
    code->code.release_local = release_describer;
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
