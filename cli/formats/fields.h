/* A record's fields, kept in its extra bytes. A name or value that is part of the record's text is
 * kept as an offset, so the bytes are few and can be copied anywhere with the text.
 *
 * Where only some names are wanted, each has a slot, and is found with no search. Otherwise the
 * fields are a list. A record with no extra bytes has not been asked for a field yet. */
#pragma once

#include "cli/formats/wanted.h"
#include "cli/values/json_text.h"
#include "cli/values/value.h"
#include "core/stream/record.h"

struct field {
    struct slice name;
    struct slice text;
    enum spelling spelling;
};

/* Whether the text was what it was read as. */
enum fit { FIT, UNFIT, UNFIT_UNREPORTED };

/* The start of the extra bytes, which need not be aligned. */
struct __attribute__((packed, may_alias)) fields_head {
    const struct wanted_names *slots_of; /* NULL for a list */
    const void *header; /* if not NULL, a mark of records that fill the same slots */
    enum fit fit;
    struct __attribute__((packed, may_alias)) field_slot {
        uint32_t offset; /* in the text, or with IN_EXTRA in the extra bytes */
        uint32_t size;
        uint32_t spelling; /* zero while it is empty */
    } slots[];
};

#define IN_EXTRA (UINT32_C(1) << 31)

/* Builds one record's fields after another. Starts zeroed. One thread at a time. */
struct field_writer {
    struct fields_head *head; /* in the arena if it has slots, and else in `list` */
    struct buffer list;       /* after slots, the values that are not in the text */
    struct slice text;
    const struct wanted_names *wanted;
    struct arena *arena; /* for formats to decode into, and for the result */
};

static inline size_t fields_size_of_slots(const struct wanted_names *wanted) {
    return sizeof(struct fields_head) + wanted->count * sizeof(struct field_slot);
}

/* Starts the fields of a record that has, or is about to get, this text. NULL wants all. */
ALWAYS_INLINE void fields_begin(struct field_writer *writer, struct slice text,
                                const struct wanted_names *wanted, struct arena *arena) {
    static const struct wanted_names everything = {.all = true};
    enum { CLEARED_AT_ONCE = 64 };
    writer->text = text;
    writer->wanted = wanted ? wanted : &everything;
    writer->arena = arena;
    writer->list.size = 0;
    writer->head = NULL;
    if (writer->wanted->all) {
        buffer_write(&writer->list, &(struct fields_head){0}, sizeof(struct fields_head));
        return;
    }
    size_t size = fields_size_of_slots(wanted);
    char *bytes = arena_allocate(arena, size);
    for (size_t at = 0; at < size; at += CLEARED_AT_ONCE)
        memset(bytes + at, 0, CLEARED_AT_ONCE);
    writer->head = (struct fields_head *)bytes;
    writer->head->slots_of = wanted;
}

/* Likewise for a record that keeps its text and the fields that it has. */
void fields_resume(struct field_writer *writer, const struct record *record,
                   const struct wanted_names *wanted, struct arena *arena);

void fields_append(struct field_writer *writer, struct field field);
uint32_t fields_keep_aside(struct field_writer *writer, struct slice text);

/* For a writer that does not want all. */
ALWAYS_INLINE void fields_fill(struct field_writer *writer, size_t slot, enum spelling spelling,
                               struct slice text) {
    uint32_t offset = slice_is_within(text, writer->text)
                          ? (uint32_t)(text.bytes - writer->text.bytes)
                          : fields_keep_aside(writer, text);
    writer->head->slots[slot] = (struct field_slot){offset, (uint32_t)text.size, spelling};
}

/* A later field hides an earlier one of the same name. The bytes must be padded. */
ALWAYS_INLINE void fields_add(struct field_writer *writer, struct slice name,
                              enum spelling spelling, struct slice text) {
    size_t slot = writer->head ? wanted_slot(writer->wanted, name) : NO_SLOT;
    if (slot != NO_SLOT)
        fields_fill(writer, slot, spelling, text);
    else if (!writer->head)
        fields_append(writer, (struct field){name, text, spelling});
}

/* Those of one object, in its order. */
void fields_add_members(struct field_writer *writer, const struct json_member *members,
                        size_t count, bool has_escaped_names);

struct slice fields_join(struct field_writer *writer, enum fit fit);

/* Gives the record its text and its fields. */
ALWAYS_INLINE void fields_end(struct field_writer *writer, struct record *record, enum fit fit) {
    if (writer->head)
        writer->head->fit = fit;
    record_set_text(record, writer->text);
    record_set_extra(record, writer->list.size > 0
                                 ? fields_join(writer, fit)
                                 : (struct slice){(const char *)writer->head,
                                                  fields_size_of_slots(writer->wanted)});
}

static inline const struct fields_head *fields_head_of(const struct record *record) {
    return (const struct fields_head *)record->extra;
}

static inline enum fit fields_fit(const struct record *record) {
    return record->extra_size > 0 ? fields_head_of(record)->fit : FIT;
}

void fields_set_fit(struct record *record, enum fit fit, struct arena *arena);

static inline struct slice fields_text_in(const struct record *record,
                                          const struct field_slot *slot) {
    return (struct slice){(slot->offset & IN_EXTRA ? record->extra : record->text) +
                              (slot->offset & ~IN_EXTRA),
                          slot->size};
}

/* The record's slot, if it has those of `wanted` and that one is filled; or else NULL. */
ALWAYS_INLINE const struct field_slot *fields_slot(const struct record *record,
                                                   const struct wanted_names *wanted, size_t slot) {
    const struct fields_head *head = fields_head_of(record);
    return record->extra_size > 0 && head->slots_of == wanted && head->slots[slot].spelling
               ? &head->slots[slot]
               : NULL;
}

ALWAYS_INLINE struct value fields_value_in(const struct record *record,
                                           const struct field_slot *slot, struct arena *arena) {
    return value_of_spelled((enum spelling)slot->spelling, fields_text_in(record, slot), arena);
}

/* Walks the fields, hidden ones too: start `*cursor` at zero. */
bool fields_next(const struct record *record, size_t *cursor, struct field *field);

bool fields_find(const struct record *record, struct slice name, struct field *field);

/* The one field whose name is the same but for letter case and outer blanks. */
bool fields_find_loosely(const struct record *record, struct slice name, struct field *field);

/* By a name that a script gives: exactly, or else loosely if the names are from a header. */
static inline bool fields_find_as_written(const struct record *record, struct slice name,
                                          bool has_header, struct field *field) {
    return fields_find(record, name, field) ||
           (has_header && fields_find_loosely(record, name, field));
}

/* Each name once, where it first came and with its last value. The array is in `arena`. */
struct field *fields_list(const struct record *record, struct arena *arena, size_t *count);

/* As a compact JSON object. */
void fields_write_json(struct buffer *out, const struct field *fields, size_t count,
                       struct arena *arena);
