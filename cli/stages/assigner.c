#include "cli/stages/assigner.h"

#include <assert.h>

#include "cli/lang/paths.h"
#include "cli/stages/edit.h"
#include "cli/values/utf8.h"

struct code *assigner_make(struct builder *builder, struct row_names names, bool only_adds) {
    struct shape *shape = builder->compiler.shape;
    struct edit_code *code = builder_code(builder, sizeof *code);
    code->form = shape->form;
    code->on_demand = !shape->parsed;
    code->only_adds = only_adds;
    code->text_uses = shape->text_uses;
    code->known_uses = builder->compiler.scope->field_use_count;
    for (size_t i = 0; i < names.count; i++) {
        struct step *step = ARENA_NEW(builder->arena, struct step);
        step->name = arena_copy(builder->arena, names.names[i]);
        struct expr *target = expr_make(builder->script, EXPR_FIELD, builder->name);
        assert(target);
        /* It stands in for the value too, as an edit with none removes. */
        struct edit edit = {{step, 1}, target, target, .showings = shape->showings, .given_at = i};
        builder_know_name(builder, step->name);
        if (!only_adds) {
            compiler_want_path(&builder->compiler, edit.path);
            edit_guard_text(builder, &edit);
        }
        if (shape->form == FORM_ROW)
            edit_row_names(builder, edit);
        ARENA_PUSH(builder->arena, code->edits, code->count, edit);
    }
    shape->reads_fields |= names.count > 0;
    shape->parsed = true;
    return &code->code;
}

void assigner_add_expr(struct builder *builder, struct code *assigner, struct expr *expr) {
    builder_add_expr(builder, assigner, expr);
    ((struct edit_code *)assigner)->text_uses = assigner->shape->text_uses;
}

/* Under a header, fields_find_loosely finds it in any letter case. */
static bool may_be_read(const struct edit_code *code, struct slice name) {
    const struct shape *shape = code->code.shape;
    bool is_read = edit_is_text_used(code) || wanted_has(&shape->wanted, name);
    for (size_t i = 0; !is_read && shape->has_header && i < shape->wanted.count; i++)
        is_read = utf8_equal_caseless(ascii_trim(shape->wanted.names[i]), name);
    return is_read;
}

void assigner_settle(struct code *assigner, struct shape *shape, struct arena *arena) {
    struct edit_code *code = (struct edit_code *)assigner;
    size_t kept = 0;
    for (size_t i = 0; i < code->count; i++)
        if (may_be_read(code, code->edits[i].path.steps->name))
            code->edits[kept++] = code->edits[i];
    code->count = kept;
    for (size_t i = 0; i < kept; i++)
        wanted_add(&shape->wanted, code->edits[i].path.steps->name, arena);
}

/* Where no text has to change, the fields only need adding to. */
static bool leaves_text(const struct edit_code *code, const struct record *record) {
    bool is_shown = code->count > 0 && code->code.shape->showings > code->edits->showings;
    if (code->form == FORM_OTHER)
        return !is_shown || code->only_adds;
    return code->form == FORM_JSON &&
           ((code->on_demand && !is_like_object(record)) || !edit_is_text_used(code));
}

static bool is_passed_over(const struct edit_code *code, const struct record *record, size_t index,
                           struct value value) {
    return code->only_adds &&
           ((value.kind == VALUE_MISSING && code->form != FORM_ROW) ||
            (record->extra_size > 0 &&
             fields_find(record, code->edits[index].path.steps->name, &(struct field){0})));
}

/* Writes all the new members at the end of a text that is just an object. False for another. The
 * fields that it had stay true, as their part of the text does not move. */
static bool try_append_members(struct frame *frame, const struct value *values) {
    const struct edit_code *code = (const struct edit_code *)frame->code;
    struct slice text = record_text(frame->record);
    if (!code->only_adds || code->form != FORM_JSON || fields_fit(frame->record) != FIT ||
        !slice_starts(text, SLICE("{\"")) || !slice_ends(text, SLICE("}")) ||
        slice_has(text, '\n') || (!code->on_demand && !json_scan_object(&frame->json, text)))
        return false;
    struct slice members = ascii_trim(slice_first(text, text.size - 1));
    buffer_append(&frame->scratch, members);
    for (size_t i = 0; i < code->count; i++) {
        struct value value = values[code->edits[i].given_at];
        if (is_passed_over(code, frame->record, i, value))
            continue;
        buffer_push(&frame->scratch, ',');
        json_write_string(&frame->scratch, code->edits[i].path.steps->name);
        buffer_push(&frame->scratch, ':');
        value_write_json(&frame->scratch, value);
    }
    buffer_append(&frame->scratch, slice_after(text, members.size));
    record_set_text(frame->record, frame_take(frame, 0));
    return true;
}

void assigner_apply(struct frame *frame, const struct value *values) {
    const struct edit_code *code = (const struct edit_code *)frame->code;
    struct record *record = frame->record;
    bool edits_text = !leaves_text(code, record);
    if (edits_text)
        frame_need_fields(frame, !is_like_object(record));
    if (edits_text && !try_append_members(frame, values)) {
        for (size_t i = 0; i < code->count; i++)
            if (!is_passed_over(code, record, i, values[code->edits[i].given_at]))
                edit_apply(frame, code, &code->edits[i], values[code->edits[i].given_at]);
        return;
    }
    bool is_object = code->form == FORM_JSON && (!code->on_demand || is_like_object(record));
    if (is_object)
        frame_need_fields(frame, false);
    else if (code->form == FORM_JSON && code->count > 0 &&
             code->code.shape->showings > code->edits->showings &&
             !edit_is_read_later(code, code->edits))
        frame_trouble(frame, TROUBLE_NOT_SHOWN, record_text(record));
    fields_resume(&frame->fields, record, &code->code.shape->wanted, frame->arena);
    for (size_t i = 0; i < code->count; i++) {
        struct value value = values[code->edits[i].given_at];
        struct field field = {code->edits[i].path.steps->name, SLICE("null"), SPELLED_JSON};
        if (!is_object || value.kind != VALUE_MISSING)
            field = (struct field){field.name, frame_text(frame, value), value_spelling(value)};
        if (!is_passed_over(code, record, i, value))
            fields_add(&frame->fields, field.name, field.spelling, field.text);
    }
    fields_end(&frame->fields, record,
               record->extra_size > 0 && fields_fit(record) == FIT ? FIT : UNFIT);
}

void assigner_attach(struct code *code, const void *details) {
    ((struct edit_code *)code)->details = details;
}

const void *assigner_details(const struct frame *frame) {
    return ((const struct edit_code *)frame->code)->details;
}
