#include "cli/formats/row.h"

#include "core/base/hash.h"
#include "core/base/hash_map.h"
#include "core/base/scan.h"

static bool needs_escape(char byte) {
    return byte == '\t' || byte == '\r' || byte == '\n';
}

/* Tabs, CRs and LFs are spelled as escapes. */
static void write_cell(struct buffer *out, struct value value) {
    if (value.kind != VALUE_TEXT) {
        value_write(out, value);
        return;
    }
    for (struct slice rest = value_bytes(value);;) {
        size_t plain = scan.first_mark(rest);
        if (plain < rest.size) /* where there is one quote, there are often many */
            plain += scan.first_unprintable(slice_after(rest, plain));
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
        write_cell(scratch, values[i]);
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
        fields_append(writer, (struct field){names[i], escaped ? value_bytes(values[i]) : cell,
                                             value_spelling(values[i])});
    }
    fields_end(writer, record, FIT);
    return true;
}

static void release_table(void *table) {
    hash_map_release(table);
}

void row_names_add(struct row_names *row, struct slice name, struct arena *arena) {
    if (!row->taken) {
        hash_map_init(row->taken = ARENA_NEW(arena, struct hash_map), sizeof(size_t));
        arena_defer(arena, release_table, row->taken);
    }
    name = name.size > 0 ? arena_copy(arena, name)
                         : slice_of(arena_printf(arena, "col%zu", row->count + 1));
    size_t *number = hash_map_intern(row->taken, name, hash_bytes(name));
    struct slice unique = name;
    size_t *uses = number;
    while (*uses > 0) {
        unique = slice_of(arena_printf(arena, "%.*s_%zu", SLICE_ARGS(name), ++*number));
        uses = hash_map_intern(row->taken, unique, hash_bytes(unique));
    }
    *uses = 1;
    ARENA_PUSH(arena, row->names, row->count, unique);
}
