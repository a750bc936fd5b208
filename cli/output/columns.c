#include "cli/output/columns.h"

#include "cli/lang/paths.h"
#include "core/base/hash.h"

const struct field *fields_to_write(struct frame *frame, size_t *count) {
    frame_need_fields(frame, true);
    struct field *fields = fields_list(frame->record, frame->arena, count);
    if (*count > 0 || fields_fit(frame->record) == FIT)
        return fields;
    fields = ARENA_NEW(frame->arena, struct field);
    *fields = (struct field){arena_copy(frame->arena, SLICE("line")), record_text(frame->record),
                             SPELLED_TEXT};
    *count = 1;
    return fields;
}

void columns_release(void *object) {
    struct columns *columns = object;
    hash_map_release(&columns->places);
    arena_release(&columns->arena);
}

static void add_column(struct columns *columns, struct slice name) {
    *(size_t *)hash_map_intern(&columns->places, name, hash_bytes(name)) = columns->count;
    ARENA_PUSH(&columns->arena, columns->names, columns->count, arena_copy(&columns->arena, name));
}

static void set_columns(struct columns *columns, const struct field *fields, size_t count,
                        const struct shape *shape) {
    for (size_t i = 0; i < count; i++)
        add_column(columns, fields[i].name);
    for (size_t i = 0; i < shape->joined.count; i++) {
        struct slice name = shape->joined.names[i];
        if (!hash_map_find(&columns->places, name, hash_bytes(name)) &&
            !wanted_has(&shape->removed, name))
            add_column(columns, name);
    }
}

const struct value *columns_take_cells(struct frame *frame, struct columns *columns) {
    size_t count = 0;
    const struct field *fields = fields_to_write(frame, &count);
    bool lacks_fields = fields_fit(frame->record) != FIT && frame->record->text_size == 0;
    if (columns->count == 0 && !lacks_fields)
        set_columns(columns, fields, count, frame->code->shape);
    if (columns->count == 0 || (lacks_fields && !slice_equal(columns->names[0], fields[0].name)))
        return NULL;
    struct value *cells = arena_zeroed(frame->arena, columns->count * sizeof *cells);
    for (size_t i = 0; i < count; i++) {
        bool in_place = i < columns->count && slice_equal(columns->names[i], fields[i].name);
        const size_t *place =
            in_place ? &i
                     : hash_map_find(&columns->places, fields[i].name, hash_bytes(fields[i].name));
        if (place)
            cells[*place] = value_of_spelled(fields[i].spelling, fields[i].text, frame->arena);
        else
            frame_trouble(frame, TROUBLE_EXTRA_FIELDS, fields[i].name);
    }
    return frame->failed ? NULL : cells;
}
