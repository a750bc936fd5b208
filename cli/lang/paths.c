#include "cli/lang/paths.h"
#include "cli/lang/lexer.h"

const struct wanted_names *frame_wanted(const struct frame *frame) {
    static const struct wanted_names everything = {.all = true};
    return frame->sampled ? &frame->code->shape->wanted : &everything;
}

static struct slice all_fields_as_json(struct frame *frame) {
    size_t count = 0;
    const struct field *fields = fields_list(frame->record, frame->arena, &count);
    size_t mark = frame->scratch.size;
    fields_write_json(&frame->scratch, fields, count, frame->arena);
    return frame_take(frame, mark);
}

void frame_give_sample(struct frame *frame) {
    enum { LONGEST_SAMPLE = 16 << 10 };
    frame->sampled = true;
    if (frame->use_count > 0 && frame->record->text_size <= LONGEST_SAMPLE)
        frame_note(frame, NOTE_FIELD_SAMPLE, all_fields_as_json(frame), NULL);
}

void frame_add_members(struct frame *frame) {
    const struct json_scanner *json = &frame->json;
    fields_add_members(&frame->fields, json->members, json->member_count, json->has_escaped_names);
}

void frame_need_fields(struct frame *frame, bool quietly) {
    struct record *record = frame->record;
    if (record->extra_size == 0) {
        fields_begin(&frame->fields, record_text(record), frame_wanted(frame), frame->arena);
        frame->json.unwanted = ~wanted_filter(frame->fields.wanted);
        bool fits = json_scan_object(&frame->json, frame_first_line(frame));
        if (fits)
            frame_add_members(frame);
        frame_end_fields(frame, fits ? FIT : UNFIT_UNREPORTED);
    }
    if (fields_fit(record) == UNFIT_UNREPORTED && !quietly) {
        frame_trouble(frame, TROUBLE_NOT_JSON, record_text(record));
        fields_set_fit(record, UNFIT, frame->arena);
    }
}

bool expr_always_reads_field(const struct expr *expr) {
    bool may_skip =
        expr->kind == EXPR_CALL || (expr->kind >= EXPR_AND && expr->kind <= EXPR_DEFAULT);
    for (size_t i = 0; i < (may_skip ? size_min(expr->count, 1) : expr->count); i++)
        if (expr_always_reads_field(expr->operands[i]))
            return true;
    return expr->evaluate == evaluate_field;
}

size_t path_names(struct path path) {
    size_t count = 0;
    while (count < path.count && !path.steps[count].is_index)
        count++;
    return count;
}

struct slice path_flat_key(struct path path, size_t count) {
    return slice_between(path.steps[0].name.bytes, slice_end(path.steps[count - 1].name));
}

void path_write_step(struct buffer *path, struct slice name) {
    bool is_plain = name.size > 0 && !ascii_is_digit(name.bytes[0]);
    for (size_t i = 0; is_plain && i < name.size; i++)
        is_plain = lexer_is_field_byte(name.bytes[i]);
    buffer_push(path, '.');
    (is_plain ? buffer_append : json_write_string)(path, name);
}

struct value frame_values_of(struct frame *frame, struct value object) {
    struct value *items = NULL;
    size_t count = 0;
    struct slice rest = value_bytes(object);
    for (struct json_member member; json_next_member(&rest, &member);)
        ARENA_PUSH(frame->arena, items, count, value_of_json(member.value, frame->arena));
    return value_of_list(items, count);
}

static struct value select_path(struct frame *frame, struct value value, struct path path);

/* Lists within lists come out as one, as in jq. */
static struct value select_each(struct frame *frame, struct value list, struct path rest) {
    if (list.kind == VALUE_OBJECT)
        list = frame_values_of(frame, list);
    bool flattens = false;
    for (size_t i = 0; i < rest.count; i++)
        flattens |= rest.steps[i].is_each;
    struct value *items = NULL;
    size_t count = 0;
    for (size_t i = 0; list.kind == VALUE_LIST && i < list.size; i++) {
        struct value item = select_path(frame, list.items[i], rest);
        for (size_t inner = 0; flattens && item.kind == VALUE_LIST && inner < item.size; inner++)
            ARENA_PUSH(frame->arena, items, count, item.items[inner]);
        if (!flattens)
            ARENA_PUSH(frame->arena, items, count,
                       item.kind == VALUE_MISSING ? (struct value){.kind = VALUE_NULL} : item);
    }
    return list.kind == VALUE_LIST ? value_of_list(items, count) : MISSING;
}

static struct value select_step(struct frame *frame, struct value value, struct step step) {
    struct value key =
        step.computed ? expr_evaluate(step.computed, frame) : value_of_integer(step.index);
    struct slice member;
    struct number number;
    if (value.kind == VALUE_OBJECT && step.computed && !value_is_absent(key))
        return json_find_member(value_bytes(value), frame_text(frame, key), frame->arena, &member)
                   ? value_of_json(member, frame->arena)
                   : MISSING;
    if (value.kind != VALUE_LIST || !frame_number(frame, key, &number))
        return MISSING;
    double index = number.real + (number.real < 0 ? value.size : 0);
    return index >= 0 && index < value.size ? value.items[(size_t)index] : MISSING;
}

static struct value select_path(struct frame *frame, struct value value, struct path path) {
    if (path.count == 0)
        return value;
    if (path.steps[0].is_each)
        return select_each(frame, value, path_after(path, 1));
    if (path.steps[0].is_index)
        return select_path(frame, select_step(frame, value, path.steps[0]), path_after(path, 1));
    struct value found = MISSING;
    for (size_t names = 1;
         value.kind == VALUE_OBJECT && found.kind == VALUE_MISSING && names <= path_names(path);
         names++) {
        struct slice member;
        if (json_find_member(value_bytes(value), path_flat_key(path, names), frame->arena, &member))
            found =
                select_path(frame, value_of_json(member, frame->arena), path_after(path, names));
    }
    return found;
}

struct value evaluate_select(const struct expr *expr, struct frame *frame) {
    return select_path(frame, expr_evaluate(expr->operands[0], frame), expr->path);
}

struct value evaluate_computed_field(const struct expr *expr, struct frame *frame) {
    frame_need_fields(frame, false);
    struct value name = expr_evaluate(expr->path.steps->computed, frame);
    struct field field;
    if (value_is_absent(name) || !fields_find_as_written(frame->record, frame_text(frame, name),
                                                         frame->code->shape->has_header, &field))
        return MISSING;
    return select_path(frame, value_of_spelled(field.spelling, field.text, frame->arena),
                       path_after(expr->path, 1));
}

__attribute__((noinline)) static struct value search_field(const struct expr *expr,
                                                           struct frame *frame) {
    struct path path = expr->path;
    struct value value = MISSING;
    for (size_t names = 1;
         value.kind == VALUE_MISSING && names <= path.count && !path.steps[names - 1].is_index;
         names++) {
        struct field field;
        if (!fields_find_as_written(frame->record, path_flat_key(path, names),
                                    expr->use->shape->has_header, &field))
            continue;
        value = value_of_spelled(field.spelling, field.text, frame->arena);
        if (names < path.count)
            value = select_path(frame, value, path_after(path, names));
        else if (value.kind == VALUE_MISSING)
            frame_mark_use(frame, expr, true);
    }
    if (value.kind == VALUE_MISSING)
        frame_need_fields(frame, false);
    frame_mark_use(frame, expr, value.kind != VALUE_MISSING);
    return value;
}

struct value evaluate_field(const struct expr *expr, struct frame *frame) {
    const struct record *record = frame->record;
    if (record->extra_size == 0)
        frame_need_fields(frame, true);
    const struct field_use *use = expr->use;
    const struct field_slot *slot = use->slot != NO_SLOT && frame->uses[use->index].found
                                        ? fields_slot(record, &use->shape->wanted, use->slot)
                                        : NULL;
    return slot ? fields_value_in(record, slot, frame->arena) : search_field(expr, frame);
}

struct value evaluate_all_fields(const struct expr *expr, struct frame *frame) {
    (void)expr;
    frame_need_fields(frame, false);
    bool has_none = fields_fit(frame->record) != FIT &&
                    !fields_next(frame->record, &(size_t){0}, &(struct field){0});
    return has_none ? MISSING : value_of_bytes(VALUE_OBJECT, all_fields_as_json(frame));
}
