/* The extra bytes are the fit, then for each field a header and whatever is not in the text. */
#include "cli/formats/fields.h"

#include "cli/formats/json.h"
#include "core/base/hash.h"
#include "core/base/table.h"

#define FOLLOWS UINT32_MAX

struct place {
    uint32_t offset; /* in the text, or FOLLOWS */
    uint32_t size;
};

struct header {
    struct place name, text;
    uint32_t spelling;
};

void wanted_add(struct wanted_names *wanted, struct slice name, struct arena *arena) {
    if (wanted_has(wanted, name))
        return;
    ARENA_PUSH(arena, wanted->names, wanted->count, name);
    wanted->filter |= wanted_bit(name);
}

void fields_begin(struct field_writer *writer, struct slice text, const struct wanted_names *wanted,
                  struct arena *arena) {
    writer->text = text;
    writer->wanted = wanted;
    writer->arena = arena;
    writer->bytes.size = 0;
    buffer_push(&writer->bytes, FIT);
}

void fields_resume(struct field_writer *writer, const struct record *record,
                   const struct wanted_names *wanted, struct arena *arena) {
    fields_begin(writer, record_text(record), wanted, arena);
    if (record->extra_size > 1)
        buffer_append(&writer->bytes, slice_after(record_extra(record), 1));
}

static struct place place_of(struct slice text, struct slice part) {
    uintptr_t offset = (uintptr_t)part.bytes - (uintptr_t)text.bytes;
    bool inside = offset <= text.size && part.size <= text.size - offset;
    return (struct place){inside ? (uint32_t)offset : FOLLOWS, (uint32_t)part.size};
}

void fields_store(struct field_writer *writer, struct field field) {
    struct header header = {place_of(writer->text, field.name), place_of(writer->text, field.text),
                            field.spelling};
    buffer_write(&writer->bytes, &header, sizeof header);
    if (header.name.offset == FOLLOWS)
        buffer_append(&writer->bytes, field.name);
    if (header.text.offset == FOLLOWS)
        buffer_append(&writer->bytes, field.text);
}

void fields_end(struct field_writer *writer, struct record *record, enum fit fit) {
    writer->bytes.bytes[0] = (char)fit;
    record_set_text(record, writer->text);
    record_set_extra(record, arena_copy(writer->arena, buffer_slice(&writer->bytes)));
}

void fields_set_fit(struct record *record, enum fit fit, struct arena *arena) {
    char *copy =
        memcpy(arena_allocate(arena, record->extra_size), record->extra, record->extra_size);
    copy[0] = (char)fit;
    record->extra = copy;
}

static inline struct slice bytes_at(const struct record *record, struct place place,
                                    size_t *cursor) {
    if (place.offset != FOLLOWS)
        return (struct slice){record->text + place.offset, place.size};
    *cursor += place.size;
    return (struct slice){record->extra + *cursor - place.size, place.size};
}

static inline bool next_field(const struct record *record, size_t *cursor, struct field *field) {
    *cursor += *cursor == 0;
    if (*cursor >= record->extra_size)
        return false;
    struct header header;
    memcpy(&header, record->extra + *cursor, sizeof header);
    *cursor += sizeof header;
    field->name = bytes_at(record, header.name, cursor);
    field->text = bytes_at(record, header.text, cursor);
    field->spelling = (enum spelling)header.spelling;
    return true;
}

bool fields_next(const struct record *record, size_t *cursor, struct field *field) {
    return next_field(record, cursor, field);
}

bool fields_find(const struct record *record, struct slice name, struct field *field) {
    bool found = false;
    size_t cursor = 0;
    for (struct field next; next_field(record, &cursor, &next);) {
        if (slice_equal(next.name, name)) {
            *field = next;
            found = true;
        }
    }
    return found;
}

/* Where a name is among `fields`, or their count. The table keeps wide records linear. */
static size_t place_in_list(const struct field *fields, size_t count, struct slice name,
                            struct table *places) {
    enum { WORTH_A_TABLE = 32 };
    if (count < WORTH_A_TABLE) {
        size_t place = 0;
        while (place < count && !slice_equal(fields[place].name, name))
            place++;
        return place;
    }
    for (size_t i = places->count; i < count; i++)
        *(size_t *)table_intern(places, fields[i].name, hash_bytes(fields[i].name)) = i;
    const size_t *place = table_find(places, name, hash_bytes(name));
    return place ? *place : count;
}

struct field *fields_list(const struct record *record, struct arena *arena, size_t *count) {
    struct field *fields =
        ARENA_ARRAY(arena, struct field, record->extra_size / sizeof(struct header));
    struct table places;
    table_init(&places, sizeof(size_t));
    *count = 0;
    size_t cursor = 0;
    for (struct field field; next_field(record, &cursor, &field);) {
        size_t place = place_in_list(fields, *count, field.name, &places);
        fields[place] = field;
        *count += place == *count;
    }
    table_release(&places);
    return fields;
}

void fields_write_json(struct buffer *out, const struct field *fields, size_t count,
                       struct arena *arena) {
    buffer_push(out, '{');
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            buffer_push(out, ',');
        json_write_string(out, fields[i].name);
        buffer_push(out, ':');
        value_write_json(out, value_of_spelled(fields[i].spelling, fields[i].text, arena));
    }
    buffer_push(out, '}');
}
