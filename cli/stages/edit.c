/* set and unset. Each changes a record's list of fields and, where the form allows, its text. */
#include "cli/stages/edit.h"

#include "cli/formats/logfmt.h"
#include "cli/lang/paths.h"
#include "cli/stages/splice.h"
#include "cli/values/cursor.h"

struct field_list {
    struct field *each; /* has room for one more */
    size_t count;
};

static struct slice spliced_json(struct frame *frame, struct slice json, struct splice splice,
                                 bool adds, bool *found) {
    *found = splice_json(&frame->scratch, json, splice);
    if (!*found && adds && splice.replacement) {
        frame->scratch.size = 0;
        splice_json_add(&frame->scratch, json, splice);
    }
    return frame_take(frame, 0);
}

static bool splice_field(struct frame *frame, struct field *field, struct splice splice,
                         size_t names, bool adds) {
    bool found = false;
    splice.path = path_after(splice.path, names);
    struct slice json =
        field->spelling == SPELLED_JSON ? field->text : arena_copy(frame->arena, SLICE("null"));
    json = spliced_json(frame, json, splice, adds, &found);
    if (found || adds)
        *field = (struct field){field->name, json, SPELLED_JSON};
    return found;
}

/* True if the field was there. */
static bool edit_fields(struct frame *frame, struct field_list *list, struct splice splice,
                        struct field fresh, bool nests) {
    struct field *parent = NULL;
    bool found = false;
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        struct field *field = &list->each[kept++];
        *field = list->each[i];
        size_t names = splice_names_in_key(splice.path, field->name);
        if (names == splice.path.count) {
            *field = (struct field){field->name, fresh.text, fresh.spelling};
            kept -= !splice.replacement;
            found = true;
        } else if (names > 0) {
            found |= splice_field(frame, field, splice, names, false);
            if (names == 1 && (nests || field->spelling == SPELLED_JSON))
                parent = field;
        }
    }
    list->count = kept;
    if (found || !splice.replacement || (!parent && path_names(splice.path) < splice.path.count))
        return found;
    if (!parent) {
        fresh.name = path_flat_key(splice.path, nests ? 1 : splice.path.count);
        list->each[list->count++] = fresh;
        if (!nests || splice.path.count == 1)
            return false;
        parent = &list->each[list->count - 1];
        parent->spelling = SPELLED_MISSING;
    }
    splice_field(frame, parent, splice, 1, true);
    return false;
}

/* Where the object starts that the text ends with, or the text's size. */
static size_t find_object(struct frame *frame, struct slice text) {
    return json_scan_object(&frame->json, text) ? 0 : json_scan_trailing_object(&frame->json, text);
}

static struct slice edit_json_text(struct frame *frame, struct slice text, struct splice splice,
                                   struct field fresh, size_t offset) {
    if (offset == text.size)
        return text;
    struct slice object = ascii_trim(slice_after(text, offset));
    struct slice prefix = ascii_trim(slice_first(text, offset));
    bool of_prefix = prefix.size > 0 && splice.path.count == 1 &&
                     splice_names_in_key(splice.path, SLICE("prefix"));
    struct slice edited = spliced_json(frame, object, splice, !of_prefix, &(bool){0});
    if (object.size == text.size)
        return edited;
    if (of_prefix)
        buffer_append(&frame->scratch, fresh.text);
    if (!of_prefix || splice.replacement)
        buffer_append(&frame->scratch,
                      slice_between(of_prefix ? slice_end(prefix) : text.bytes, object.bytes));
    buffer_append(&frame->scratch, edited);
    buffer_append(&frame->scratch, slice_between(slice_end(object), slice_end(text)));
    return frame_take(frame, 0);
}

static struct slice edit_logfmt_text(struct frame *frame, struct slice text, struct splice splice,
                                     struct field fresh) {
    logfmt_write_value(&frame->scratch, fresh.text);
    struct slice written = frame_take(frame, 0);
    splice.replacement = splice.replacement ? &written : NULL;
    splice_logfmt(&frame->scratch, text, splice);
    return frame_take(frame, 0);
}

static void remake_row(struct frame *frame, struct field_list list) {
    struct row_maker maker = {{ARENA_ARRAY(frame->arena, struct slice, list.count), list.count},
                              frame->code->shape};
    struct value *values = ARENA_ARRAY(frame->arena, struct value, list.count);
    for (size_t i = 0; i < list.count; i++) {
        maker.row.names[i] = list.each[i].name;
        values[i] = value_of_spelled(list.each[i].spelling, list.each[i].text, frame->arena);
    }
    row_maker_apply(&maker, frame, values);
}

static struct field_list list_fields(struct frame *frame) {
    struct field_list list = {0};
    const struct field *fields = fields_list(frame->record, frame->arena, &list.count);
    list.each = ARENA_ARRAY(frame->arena, struct field, list.count + 1);
    memcpy(list.each, fields, list.count * sizeof *fields);
    return list;
}

bool edit_is_read_later(const struct edit_code *code, const struct edit *edit) {
    const struct scope *scope = code->code.scope;
    for (size_t i = 0; edit->value && i < scope->field_use_count; i++) {
        const struct field_use *use = scope->field_uses[i];
        if (use->shape == code->code.shape &&
            (code->details ? use->kind == USE_FIELD && i >= code->known_uses
                           : slice_equal(use->written, edit->target->place)))
            return true;
    }
    return false;
}

/* Whether the text has the name before a colon or an equals sign. */
static bool may_hold(struct slice text, struct slice name) {
    for (const char *at;
         name.size > 0 && (at = memmem(text.bytes, text.size, name.bytes, name.size));) {
        bool starts_word = at == text.bytes || !ascii_is_word(at[-1]);
        text = slice_between(at + name.size, slice_end(text));
        struct slice after = text;
        while (take_one_of(&after, "\\\"' \t"))
            continue;
        if (starts_word && take_one_of(&after, ":="))
            return true;
    }
    return false;
}

/* The field that a recognised line's message is holds the pairs, or the object, that gave the
 * others. */
static void unset_in_messages(struct frame *frame, struct field_list list, struct splice splice) {
    struct slice name = splice.path.steps[path_names(splice.path) - 1].name;
    for (struct field *field = list.each; field < list.each + list.count; field++) {
        struct value value = value_of_spelled(field->spelling, field->text, frame->arena);
        if (value.kind != VALUE_TEXT || !may_hold(value_bytes(value), name))
            continue;
        struct slice text = value_bytes(value);
        struct slice edited = edit_json_text(
            frame, text, splice, (struct field){.text = empty_slice}, find_object(frame, text));
        if (edited.bytes == text.bytes)
            edited = edit_logfmt_text(frame, text, splice, (struct field){.text = empty_slice});
        *field = (struct field){field->name, edited, SPELLED_TEXT};
    }
}

void edit_apply(struct frame *frame, const struct edit_code *code, const struct edit *edit,
                struct value value) {
    if (value.kind == VALUE_MISSING && edit->value && code->form == FORM_JSON)
        value.kind = VALUE_NULL;
    bool is_shown = code->code.shape->showings > edit->showings;
    /* Plain lines may be given fields, as long as only those are printed. */
    frame_need_fields(frame, (!is_shown || edit_is_read_later(code, edit)) &&
                                 !is_like_object(frame->record));
    if (!edit->value)
        expr_evaluate(edit->target, frame); /* so that a misspelt field is reported */
    struct field fresh = {.text = frame_text(frame, value), .spelling = value_spelling(value)};
    value_write_json(&frame->scratch, value);
    struct slice json = frame_take(frame, 0);
    struct splice splice = {edit->path, edit->value ? &json : NULL, frame->arena};
    struct field_list list = list_fields(frame);
    struct field found;
    if (!edit->value && code->code.shape->has_header && edit->path.count == 1 &&
        !fields_find(frame->record, edit->path.steps[0].name, &found) &&
        fields_find_loosely(frame->record, edit->path.steps[0].name, &found))
        *(splice.path.steps = ARENA_NEW(frame->arena, struct step)) =
            (struct step){.name = found.name};

    bool was_there = edit_fields(frame, &list, splice, fresh, code->form == FORM_JSON);
    if (was_there && !edit->value && code->form == FORM_OTHER && !code->code.shape->has_header)
        unset_in_messages(frame, list, splice);
    if (was_there && edit->may_be_foreign && is_shown)
        frame_fail(frame, "%.*s: %s", (int)edit->target->place.size, edit->target->place.bytes,
                   stale_text_message);
    if (code->form == FORM_ROW) {
        remake_row(frame, list);
        return;
    }
    struct slice text = frame_first_line(frame);
    struct slice more = slice_after(record_text(frame->record), text.size);
    enum fit fit = fields_fit(frame->record);
    /* An old value always goes, since even a warning may quote the text. */
    bool edits_text = was_there || !edit->value || edit_is_text_used(code);
    if (code->form == FORM_JSON && edits_text)
        text = edit_json_text(frame, text, splice, fresh,
                              !code->on_demand ? find_object(frame, text)
                              : fit == FIT     ? 0
                                               : text.size);
    else if (code->form == FORM_LOGFMT && edits_text && text.size > 0)
        text = edit_logfmt_text(frame, text, splice, fresh);
    if (more.size > 0) {
        buffer_append(&frame->scratch, text);
        buffer_append(&frame->scratch, more);
        text = frame_take(frame, 0);
    }
    fields_begin(&frame->fields, text, NULL, frame->arena);
    for (size_t i = 0; i < list.count; i++)
        fields_append(&frame->fields, list.each[i]);
    fields_end(&frame->fields, frame->record, fit == FIT ? FIT : UNFIT);
}

static void edit_records(void *local, struct batch *batch) {
    struct frame *frame = frame_start(local, batch);
    const struct edit_code *code = (const struct edit_code *)frame->code;
    size_t tried = 0;
    for (size_t i = 0; frame_at(frame, i); i++) {
        frame_has_json_slots(frame, &tried);
        for (const struct edit *edit = code->edits; edit < code->edits + code->count; edit++)
            edit_apply(frame, code, edit,
                       edit->value ? expr_evaluate(edit->value, frame) : MISSING);
    }
}

static bool may_leak(const struct edit_code *code, const struct record *record) {
    const struct shape *shape = code->code.shape;
    /* Of an entry, only the first line is edited. */
    struct slice unedited = record_text(record);
    if (fields_fit(record) == FIT)
        unedited = slice_after(unedited, code->code.scope->joins_lines && shape->is_source
                                             ? scan.nth_byte(unedited, '\n', 0)
                                             : SIZE_MAX);
    if (unedited.size == 0 || code->form == FORM_ROW ||
        (shape->showings <= code->edits->showings && !shape->wanted.all))
        return false;
    for (size_t i = 0; i < code->count; i++) {
        struct path path = code->edits[i].path;
        for (size_t step = path.count; step-- > 0;) {
            if (path.steps[step].is_index)
                continue;
            if (may_hold(unedited, path.steps[step].name))
                return true;
            break;
        }
    }
    return false;
}

static void unset_records(void *local, struct batch *batch) {
    edit_records(local, batch);
    struct frame *frame = local;
    frame_next_pass(frame);
    bool *keep = ARENA_ARRAY(frame->arena, bool, batch->count);
    for (size_t i = 0; frame_at(frame, i); i++)
        if (!(keep[i] = !may_leak((const struct edit_code *)frame->code, frame->record)))
            frame_trouble(frame, TROUBLE_NOT_UNSET, SLICE("withheld"));
    batch_settle(batch);
    batch_keep(batch, keep);
}

void edit_row_names(struct builder *builder, struct edit edit) {
    struct shape *shape = builder->compiler.shape;
    struct row_names row = {0};
    bool found = false;
    for (size_t i = 0; i < shape->row_width; i++) {
        size_t names = splice_names_in_key(edit.path, shape->row_names[i]);
        found |= names > 0;
        if (edit.value || names < edit.path.count)
            ARENA_PUSH(builder->arena, row.names, row.count, shape->row_names[i]);
    }
    if (!found && edit.value)
        ARENA_PUSH(builder->arena, row.names, row.count,
                   path_flat_key(edit.path, path_names(edit.path)));
    shape->row_names = row.names;
    shape->row_width = row.count;
    shape->wanted.all = true;
}

void edit_guard_text(struct builder *builder, struct edit *edit) {
    struct shape *shape = builder->compiler.shape;
    struct slice name = edit->path.steps[0].name;
    struct slice key = path_flat_key(edit->path, path_names(edit->path));
    edit->showings = shape->showings;
    wanted_add(&shape->made, name, builder->arena);
    wanted_add(&shape->made, key, builder->arena);
    if (wanted_has(&shape->assigned, key))
        return;
    struct wanted_names listed = shape->foreign;
    listed.all = false;
    bool is_stale = wanted_has(&listed, name) ||
                    (!edit->value && (shape->foreign.all || shape->form == FORM_OTHER));
    edit->may_be_foreign = shape->foreign.all;
    if (is_stale && shape->stale_place.size == 0)
        shape->stale_place = edit->target->place;
    if (edit->value)
        wanted_add(&shape->assigned, key, builder->arena);
}

static void take_edit(struct builder *builder, struct edit_code *code, bool sets) {
    struct shape *shape = builder->compiler.shape;
    builder_need_more(builder);
    struct expr *target = parse_operand(&builder->parser);
    if (target->kind != EXPR_FIELD || target->path.count == 0)
        script_fail(builder->script, target->place, "expected a field; write %s",
                    builder->row->usage);
    struct edit edit = {.path = target->path, .target = target};
    if (sets) {
        parser_expect(&builder->parser, "=");
        struct expr *value = builder_value(builder);
        if (value->reads_text && (shape->stale_place.size > 0 || shape->foreign.all))
            builder_show_text(builder);
        builder_add_expr(builder, &code->code, value);
        builder_know_name(builder, path_flat_key(edit.path, path_names(edit.path)));
        edit.value = value;
    } else {
        wanted_add(&shape->removed, path_flat_key(edit.path, path_names(edit.path)),
                   builder->arena);
        edit.target = compile_value(&builder->compiler, target);
        builder_add_expr(builder, &code->code, edit.target);
    }
    compiler_want_path(&builder->compiler, edit.path);
    edit_guard_text(builder, &edit);
    if (shape->form == FORM_ROW)
        edit_row_names(builder, edit);
    ARENA_PUSH(builder->arena, code->edits, code->count, edit);
}

static void lower_edits(const struct node *node, struct pipeline *pipeline) {
    map_stage(pipeline, (struct mapper){node->closure, edit_records});
}

static void lower_unsets(const struct node *node, struct pipeline *pipeline) {
    flatmap_stage(pipeline, (struct mapper){node->closure, unset_records});
}

static void build_edits(struct builder *builder, bool sets) {
    struct shape *shape = builder->compiler.shape;
    struct edit_code *code = builder_code(builder, sizeof *code);
    code->form = shape->form;
    code->on_demand = !shape->parsed;
    code->text_uses = shape->text_uses;
    do
        take_edit(builder, code, sets);
    while (parser_accept(&builder->parser, ","));
    shape->parsed = true;
    builder_describe(builder, sets ? lower_edits : lower_unsets,
                     frame_closure(&code->code, EFFECTS_VISIBLE), 0)
        ->explanation =
        code->form == FORM_OTHER ? "change the fields" : "change the fields and the text";
}

static void build_set(struct builder *builder) {
    build_edits(builder, true);
}

const struct stage_row stage_set = {
    .name = "set",
    .build = build_set,
    .usage = "set .FIELD = EXPR, ...",
    .summary = "changes fields, and in JSON, logfmt and rows the text too",
    .example = "set .seconds = .ms / 1000",
    .purpose = TO_RESHAPE,
    .needs_only_exprs = true,
};

static void build_unset(struct builder *builder) {
    build_edits(builder, false);
}

const struct stage_row stage_unset = {
    .name = "unset",
    .build = build_unset,
    .usage = "unset .FIELD, ...",
    .summary = "removes fields, and in JSON, logfmt and rows their text too",
    .example = "unset .token, .user.email",
    .purpose = TO_RESHAPE,
};
