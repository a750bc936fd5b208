/* Values are first only listed under their fields. Each field is then gone through alone, as its
 * values are alike, and so are the branches that they take. */
#include "cli/causes/sightings.h"

#include <stdlib.h>

#include "cli/logs/route.h"
#include "cli/values/cursor.h"
#include "core/base/hash.h"
#include "core/base/memory.h"
#include "core/base/short_key.h"

enum { LONGEST_NAMED = 1000, PARTS = 5 };

/* A block starts with the sizes of its parts but the last. */
struct sightings sightings_of(struct slice block) {
    size_t sizes[PARTS];
    const void *parts[PARTS + 1] = {block.bytes + sizeof sizes};
    memcpy(sizes, block.bytes, sizeof sizes);
    for (size_t i = 0; i < PARTS; i++)
        parts[i + 1] = (const char *)parts[i] + sizes[i];
    return (struct sightings){parts[0],
                              parts[1],
                              parts[2],
                              parts[3],
                              parts[4],
                              parts[5],
                              sizes[0] / sizeof(struct instant),
                              sizes[1] / sizeof(struct seen_field),
                              sizes[2] / sizeof(struct seen_value)};
}

uint32_t sighter_field(struct sighter *sighter, struct slice written, bool *is_new) {
    if (sighter->field_indexes.value_size == 0)
        hash_map_init(&sighter->field_indexes, sizeof(uint64_t));
    uint64_t *number = hash_map_intern(&sighter->field_indexes, written, hash_bytes(written));
    *is_new = *number == 0;
    if (*is_new) {
        struct seen_field field = {(uint32_t)hash_stable(written), (uint32_t)sighter->texts.size,
                                   (uint32_t)written.size};
        buffer_append(&sighter->texts, written);
        buffer_write(&sighter->fields, &field, sizeof field);
        *number = sighter->field_indexes.count;
    }
    if (*number > sighter->field_room) {
        size_t known = sighter->field_room;
        sighter->sights =
            memory_reserve(sighter->sights, &sighter->field_room, *number, sizeof *sighter->sights);
        memset(sighter->sights + known, 0, (sighter->field_room - known) * sizeof *sighter->sights);
    }
    return (uint32_t)*number - 1;
}

uint32_t sighter_add_record(struct sighter *sighter, bool is_chosen, struct instant time) {
    buffer_push(&sighter->is_chosen, (char)is_chosen);
    if (is_chosen)
        buffer_write(&sighter->times, &time, sizeof time);
    return (uint32_t)sighter->is_chosen.size - 1;
}

/* As a script would write it. */
static bool is_plain_integer(struct slice text) {
    enum { SURELY_FITS = 18 };
    bool is_negative = take_char(&text, '-');
    return text.size > 0 && text.size <= SURELY_FITS &&
           count_while(text, ascii_is_digit) == text.size &&
           (text.bytes[0] != '0' || (text.size == 1 && !is_negative));
}

static unsigned traits_of_text(struct slice text) {
    if (is_plain_integer(text))
        return 0;
    if (starts_in_form(text, "9999-99-99?99:99") || starts_in_form(text, "99:99:99") ||
        starts_in_form(text, "99/?\?\?/9999:99"))
        return FIELD_IS_LEFT_OUT;
    return FIELD_HAS_NON_INTEGERS |
           (number_read(text, &(struct number){0}) ? 0U : FIELD_HAS_NON_NUMBERS);
}

static unsigned traits_of_kind(enum value_kind kind) {
    if (kind == VALUE_BOOLEAN)
        return 0;
    return FIELD_HAS_NON_BOOLEANS | (kind == VALUE_TEXT      ? 0U
                                     : kind <= VALUE_NUMERAL ? FIELD_HAS_NUMBERS
                                     : kind == VALUE_TIME    ? FIELD_IS_LEFT_OUT
                                     : kind < VALUE_LIST     ? FIELD_HAS_OTHERS
                                                             : 0U);
}

/* One field of a block, while it is gone through. */
struct column {
    struct seen_field field;
    const struct sight *sights;
    uint32_t *value_of; /* by sight */
    struct seen_value *values;
    uint32_t *first_sight; /* by value */
    bool may_have_paths;
};

static struct slice text_of(const struct sight *sight) {
    return (struct slice){sight->bytes, sight->size};
}

static uint32_t named_size(const struct sight *sight) {
    return sight->kind < VALUE_LIST && sight->size <= LONGEST_NAMED ? sight->size : UNNAMED;
}

ALWAYS_INLINE bool has_value(const struct column *column, const struct sight *sight,
                             uint32_t value) {
    return column->values[value].size == named_size(sight) &&
           (named_size(sight) == UNNAMED ||
            keys_equal(text_of(sight), text_of(&column->sights[column->first_sight[value]])));
}

/* The slots are a hash table of the values' indexes, from one. */
ALWAYS_INLINE uint32_t intern(struct column *column, uint32_t index, uint32_t *slots,
                              size_t slot_count) {
    const struct sight *sight = &column->sights[index];
    struct seen_field *field = &column->field;
    if (field->value_count == 1 && has_value(column, sight, 0))
        return 0;
    uint32_t size = named_size(sight);
    uint32_t hash =
        (uint32_t)hash_stable(size == UNNAMED ? empty_slice : text_of(sight)) ^ field->hash;
    for (size_t at = hash;; at++) {
        uint32_t *slot = &slots[at &= slot_count - 1];
        if (*slot == 0) {
            column->first_sight[field->value_count] = index;
            column->values[field->value_count] = (struct seen_value){hash, .size = size};
            *slot = ++field->value_count;
            return *slot - 1;
        }
        if (column->values[*slot - 1].hash == hash && has_value(column, sight, *slot - 1))
            return *slot - 1;
    }
}

static void find_values(struct column *column, struct arena *arena) {
    size_t slot_count = (size_t)8 << (31 - __builtin_clz(column->field.cell_count));
    uint32_t *slots = arena_zeroed(arena, slot_count * sizeof *slots);
    for (uint32_t i = 0; i < column->field.cell_count; i++)
        column->value_of[i] = intern(column, i, slots, slot_count);
}

static void sum_up(struct column *column, const char *is_chosen) {
    struct seen_field *field = &column->field;
    unsigned kinds = 0;
    for (size_t i = 0; i < field->cell_count; i++) {
        if (is_chosen[column->sights[i].record]) {
            column->values[column->value_of[i]].chosen++;
            field->chosen++;
        }
        kinds |= 1U << column->sights[i].kind;
    }
    for (; kinds; kinds &= kinds - 1)
        field->traits |= traits_of_kind((enum value_kind)__builtin_ctz(kinds));
    for (size_t i = 0; i < field->value_count; i++) {
        struct slice text = text_of(&column->sights[column->first_sight[i]]);
        bool is_named = column->values[i].size != UNNAMED;
        column->may_have_paths |= !is_named || url_has_path(text);
        field->traits |=
            is_named ? traits_of_text(text) : FIELD_HAS_NON_INTEGERS | FIELD_HAS_NON_NUMBERS;
    }
}

static void write_cells(struct sighter *sighter, struct column *column) {
    size_t count = column->field.cell_count;
    char *to = buffer_reserve(&sighter->cells, count * 2 * VARINT_MAX_SIZE);
    struct cell last = BEFORE_FIRST_CELL;
    for (size_t i = 0; i < count; i++) {
        struct cell cell = {column->sights[i].record, column->value_of[i]};
        to = cell_put(to, last, cell);
        last = cell;
    }
    column->field.cells_offset = (uint32_t)sighter->cells.size;
    sighter->cells.size = (size_t)(to - sighter->cells.bytes);
}

static void write_values(struct sighter *sighter, struct column *column) {
    struct seen_field *field = &column->field;
    for (size_t i = 0; i < field->value_count; i++) {
        column->values[i].offset = (uint32_t)sighter->texts.size;
        if (column->values[i].size != UNNAMED)
            buffer_append_padded(&sighter->texts, text_of(&column->sights[column->first_sight[i]]));
    }
    field->first_value = (uint32_t)(sighter->values.size / sizeof *column->values);
    buffer_write(&sighter->values, column->values, field->value_count * sizeof *column->values);
}

static uint32_t add_route_field(struct sighter *sighter, const struct seen_field *of) {
    struct buffer *written = &sighter->scratch;
    buffer_replace(written, SLICE("route("));
    buffer_write(written, sighter->texts.bytes + of->offset, of->size);
    buffer_push(written, ')');
    uint32_t field = sighter_field(sighter, buffer_slice(written), &(bool){0});
    sighter_field_at(sighter, field)->traits |= FIELD_IS_ROUTE;
    return field;
}

/* Each value that is a path has its route worked out once. */
static void add_routes(struct sighter *sighter, const struct column *column) {
    struct arena *arena = &sighter->routes;
    struct slice *routes = NULL;
    uint32_t field = 0;
    for (size_t i = 0; i < column->field.cell_count; i++) {
        const struct sight *path = &column->sights[i];
        if (path->kind != VALUE_TEXT || !url_has_path(text_of(path)))
            continue;
        if (!routes) {
            routes = arena_zeroed(arena, column->field.value_count * sizeof *routes);
            field = add_route_field(sighter, &column->field);
        }
        struct slice *route = &routes[column->value_of[i]];
        if (!route->bytes || named_size(path) == UNNAMED) {
            sighter->scratch.size = 0;
            route_write(&sighter->scratch, text_of(path));
            *route = arena_copy(arena, buffer_slice(&sighter->scratch));
        }
        sighter_add(sighter, path->record, field, VALUE_TEXT, *route);
    }
}

static void finish_field(struct sighter *sighter, size_t index, struct arena *arena) {
    struct arena mark = *arena;
    uint32_t count = (uint32_t)(sighter->sights[index].size / sizeof(struct sight));
    struct column column = {
        *sighter_field_at(sighter, index), (const void *)sighter->sights[index].bytes,
        ARENA_ARRAY(arena, uint32_t, count), ARENA_ARRAY(arena, struct seen_value, count),
        ARENA_ARRAY(arena, uint32_t, count)};
    column.field.count += column.field.cell_count = count;
    find_values(&column, arena);
    sum_up(&column, sighter->is_chosen.bytes);
    unsigned traits = column.field.traits;
    /* Also if it is left out, or its routes would lack those of this block. */
    if (column.may_have_paths && !(traits & (FIELD_IS_ASKED_FOR | FIELD_IS_ROUTE)))
        add_routes(sighter, &column);
    if (traits & FIELD_IS_LEFT_OUT && !(traits & FIELD_IS_ASKED_FOR))
        column.field.cell_count = column.field.value_count = 0;
    write_cells(sighter, &column);
    write_values(sighter, &column);
    *sighter_field_at(sighter, index) = column.field;
    arena_rewind(arena, &mark);
}

void sighter_finish(struct sighter *sighter, struct buffer *block, struct arena *arena) {
    for (size_t i = 0; i < sighter->field_indexes.count; i++) {
        if (sighter->sights[i].size > 0)
            finish_field(sighter, i, arena);
        buffer_shrink(&sighter->sights[i]);
        sighter->sights[i].size = 0;
    }
    arena_reset(&sighter->routes);
    struct buffer *parts[PARTS + 1] = {&sighter->times,     &sighter->fields, &sighter->values,
                                       &sighter->is_chosen, &sighter->texts,  &sighter->cells};
    block->size = 0;
    for (size_t i = 0; i < PARTS; i++)
        buffer_write(block, &parts[i]->size, sizeof(size_t));
    for (size_t i = 0; i <= PARTS; i++) {
        buffer_append(block, buffer_slice(parts[i]));
        parts[i]->size = 0;
    }
    hash_map_release(&sighter->field_indexes);
}

void sighter_release(struct sighter *sighter) {
    struct buffer *buffers[] = {&sighter->times,     &sighter->fields, &sighter->values,
                                &sighter->is_chosen, &sighter->texts,  &sighter->cells,
                                &sighter->scratch};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_release(buffers[i]);
    for (size_t i = 0; i < sighter->field_room; i++)
        buffer_release(&sighter->sights[i]);
    free(sighter->sights);
    arena_release(&sighter->routes);
    hash_map_release(&sighter->field_indexes);
}
