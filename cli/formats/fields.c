/* In a list, the head is followed by each field's name, text and spelling. A name or text is two
 * words, its offset in the record's text and its size, or FOLLOWS, its size and its bytes. */
#include "cli/formats/fields.h"

#include "cli/values/json_text.h"
#include "cli/values/utf8.h"
#include "core/base/hash.h"
#include "core/base/short_key.h"

#define FOLLOWS UINT32_MAX
enum { SMALLEST_FIELD = 4 * sizeof(uint32_t) + 1 };

void fields_resume(struct field_writer *writer, const struct record *record,
                   const struct wanted_names *wanted, struct arena *arena) {
    fields_begin(writer, record_text(record), wanted, arena);
    size_t cursor = 0;
    for (struct field field; record->extra_size > 0 && fields_next(record, &cursor, &field);)
        fields_add(writer, field.name, field.spelling, field.text);
}

ALWAYS_INLINE void store_word(char **to, uint32_t word) {
    /* Not mempcpy, which in strict C is a call into the library. */
    memcpy(*to, &word, sizeof word);
    *to += sizeof word;
}

ALWAYS_INLINE void store_inner_place(char **to, struct slice text, struct slice part) {
    store_word(to, (uint32_t)(part.bytes - text.bytes));
    store_word(to, (uint32_t)part.size);
}

ALWAYS_INLINE void store_place(char **to, struct slice text, struct slice part) {
    if (slice_is_within(part, text)) {
        store_inner_place(to, text, part);
        return;
    }
    store_word(to, FOLLOWS);
    store_word(to, (uint32_t)part.size);
    *to = mempcpy(*to, part.bytes, part.size);
}

void fields_append(struct field_writer *writer, struct field field) {
    char *to = buffer_reserve(&writer->list, SMALLEST_FIELD + field.name.size + field.text.size);
    store_place(&to, writer->text, field.name);
    store_place(&to, writer->text, field.text);
    *to++ = (char)field.spelling;
    writer->list.size = (size_t)(to - writer->list.bytes);
}

void fields_add_members(struct field_writer *writer, const struct json_member *members,
                        size_t count, bool has_escaped_names) {
    const struct slice text = writer->text;
    if (count == 0)
        return;
    if (writer->head || has_escaped_names ||
        !slice_is_within(slice_between(members->name.bytes, slice_end(members[count - 1].value)),
                         text)) {
        for (const struct json_member *each = members; each < members + count; each++)
            fields_add(writer,
                       has_escaped_names ? json_unescape(each->name, writer->arena) : each->name,
                       SPELLED_JSON, each->value);
        return;
    }
    /* They are all within the text. */
    char *to = buffer_reserve(&writer->list, count * SMALLEST_FIELD);
    for (const struct json_member *each = members; each < members + count; each++) {
        store_inner_place(&to, text, each->name);
        store_inner_place(&to, text, each->value);
        *to++ = SPELLED_JSON;
    }
    writer->list.size += count * SMALLEST_FIELD;
}

uint32_t fields_keep_aside(struct field_writer *writer, struct slice text) {
    size_t offset = fields_size_of_slots(writer->wanted) + writer->list.size;
    buffer_append(&writer->list, text);
    return IN_EXTRA | (uint32_t)offset;
}

struct slice fields_join(struct field_writer *writer, enum fit fit) {
    size_t slots = writer->head ? fields_size_of_slots(writer->wanted) : 0;
    char *bytes = arena_allocate(writer->arena, slots + writer->list.size);
    if (writer->head)
        memcpy(bytes, writer->head, slots);
    memcpy(bytes + slots, writer->list.bytes, writer->list.size);
    ((struct fields_head *)bytes)->fit = fit;
    return (struct slice){bytes, slots + writer->list.size};
}

void fields_set_fit(struct record *record, enum fit fit, struct arena *arena) {
    struct fields_head *copy =
        memcpy(arena_allocate(arena, record->extra_size), record->extra, record->extra_size);
    copy->fit = fit;
    record->extra = (const char *)copy;
}

ALWAYS_INLINE bool next_in_slots(const struct record *record, size_t *cursor, struct field *field) {
    const struct fields_head *head = fields_head_of(record);
    while (*cursor < head->slots_of->count && !head->slots[*cursor].spelling)
        ++*cursor;
    if (*cursor == head->slots_of->count)
        return false;
    *field = (struct field){head->slots_of->names[*cursor],
                            fields_text_in(record, &head->slots[*cursor]),
                            (enum spelling)head->slots[*cursor].spelling};
    ++*cursor;
    return true;
}

ALWAYS_INLINE struct slice load_place(const struct record *record, size_t *cursor) {
    uint32_t offset = 0;
    uint32_t size = 0;
    memcpy(&offset, record->extra + *cursor, sizeof offset);
    memcpy(&size, record->extra + *cursor + sizeof offset, sizeof size);
    *cursor += sizeof offset + sizeof size;
    if (offset != FOLLOWS)
        return (struct slice){record->text + offset, size};
    *cursor += size;
    return (struct slice){record->extra + *cursor - size, size};
}

ALWAYS_INLINE bool next_in_list(const struct record *record, size_t *cursor, struct field *field) {
    if (*cursor >= record->extra_size)
        return false;
    field->name = load_place(record, cursor);
    field->text = load_place(record, cursor);
    field->spelling = (enum spelling)record->extra[(*cursor)++];
    return true;
}

static bool has_slots(const struct record *record) {
    return record->extra_size > 0 && fields_head_of(record)->slots_of;
}

ALWAYS_INLINE bool next_field(const struct record *record, size_t *cursor, struct field *field) {
    if (has_slots(record))
        return next_in_slots(record, cursor, field);
    *cursor = size_max(*cursor, sizeof(struct fields_head));
    return next_in_list(record, cursor, field);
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

bool fields_find_loosely(const struct record *record, struct slice name, struct field *field) {
    size_t found = 0;
    size_t cursor = 0;
    for (struct field next; next_field(record, &cursor, &next);) {
        if (utf8_equal_caseless(next.name, ascii_trim(name)) &&
            (found == 0 || !slice_equal(next.name, field->name))) {
            *field = next;
            found++;
        }
    }
    return found == 1;
}

/* For a padded name. Among many, the collisions of a rough hash could take too long. */
ALWAYS_INLINE uint64_t hash_among(struct slice name, size_t count) {
    enum { FEW = 64 };
    if (count <= FEW)
        return __builtin_bswap64(key_rough_hash(name, name.size));
    uint64_t hash = 0;
    hash_each(&name, 1, &hash);
    return hash;
}

/* Drops the fields that a later one of the same name hides. Returns how many are left. */
__attribute__((noinline)) static size_t drop_hidden(struct field *fields, size_t count,
                                                    struct arena *arena) {
    size_t mask = UINT64_MAX >> __builtin_clzll(2 * count);
    struct arena mark = *arena;
    uint32_t *places = arena_zeroed(arena, (mask + 1) * sizeof *places);
    uint32_t listed = 0; /* places count from one, as zero is an empty slot */
    for (const struct field *field = fields; field < fields + count; field++) {
        uint64_t at = hash_among(field->name, count);
        while (places[at &= mask] && !keys_equal(fields[places[at] - 1].name, field->name))
            at++;
        places[at] = places[at] ? places[at] : ++listed;
        fields[places[at] - 1] = *field;
    }
    arena_rewind(arena, &mark);
    return listed;
}

struct field *fields_list(const struct record *record, struct arena *arena, size_t *count) {
    struct field *fields =
        ARENA_ARRAY(arena, struct field, record->extra_size / sizeof(struct field_slot));
    struct field *end = fields;
    uint64_t filter = 0;
    uint64_t repeated = 0;
    const struct record own = *record; /* so that it can stay in registers */
    if (has_slots(record)) {
        for (size_t cursor = 0; next_in_slots(&own, &cursor, end);)
            end++;
    } else {
        for (size_t cursor = sizeof(struct fields_head); next_in_list(&own, &cursor, end); end++) {
            repeated |= filter & wanted_bit(end->name);
            filter |= wanted_bit(end->name);
        }
    }
    *count = repeated ? drop_hidden(fields, (size_t)(end - fields), arena) : (size_t)(end - fields);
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
