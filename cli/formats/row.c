#include "cli/formats/row.h"

#include "core/base/scan.h"

static bool needs_escape(char byte) {
    return byte == '\t' || byte == '\r' || byte == '\n';
}

void row_write_cell(struct buffer *out, struct value value) {
    if (value.kind != VALUE_TEXT) {
        value_write(out, value);
        return;
    }
    for (struct slice rest = value_bytes(value);;) {
        size_t plain = scan.first_mark(rest);
        buffer_append_padded(out, slice_first(rest, plain));
        if (plain == rest.size)
            return;
        char mark = rest.bytes[plain];
        if (needs_escape(mark))
            buffer_append(out, mark == '\t'   ? SLICE("\\t")
                               : mark == '\r' ? SLICE("\\r")
                                              : SLICE("\\n"));
        else
            buffer_push(out, mark);
        rest = slice_after(rest, plain + 1);
    }
}

bool row_make(struct record *record, const struct slice *names, const struct value *values,
              size_t count, bool with_fields, struct field_writer *writer, struct buffer *scratch,
              struct arena *arena) {
    size_t begin = scratch->size;
    for (size_t i = 0; i < count && scratch->size - begin <= RECORD_LIMIT; i++) {
        if (i > 0)
            buffer_push(scratch, '\t');
        row_write_cell(scratch, values[i]);
    }
    struct slice joined = slice_after(buffer_slice(scratch), begin);
    scratch->size = begin;
    if (joined.size > RECORD_LIMIT)
        return false;
    struct slice text = arena_copy(arena, joined);
    *record = record_of(text, record->origin);
    if (!with_fields)
        return true;

    fields_begin(writer, text, NULL, arena);
    for (size_t i = 0; i < count; i++) {
        struct slice cell = slice_first(text, scan.nth_byte(text, '\t', 0));
        text = slice_after(text, cell.size + 1);
        bool escaped = values[i].kind == VALUE_TEXT && cell.size != values[i].size;
        fields_store(writer, (struct field){names[i], escaped ? value_bytes(values[i]) : cell,
                                            value_spelling(values[i])});
    }
    fields_end(writer, record, FIT);
    return true;
}

struct slice row_free_name(const struct slice *names, size_t count, struct slice name,
                           struct arena *arena) {
    name = name.size > 0 ? arena_copy(arena, name)
                         : slice_of(arena_printf(arena, "col%zu", count + 1));
    struct slice unique = name;
    /* Numbered names were made in order, so one pass nearly always finds the next. */
    for (size_t number = 1, known = 0; known != number;) {
        known = number;
        for (size_t i = 0; i < count; i++)
            if (slice_equal(names[i], unique))
                unique = slice_of(arena_printf(arena, "%.*s_%zu", SLICE_ARGS(name), ++number));
    }
    return unique;
}
