#include "cli/causes/sightings.h"

#include <stdlib.h>

#include "cli/logs/route.h"
#include "cli/values/cursor.h"
#include "core/base/hash.h"
#include "core/base/memory.h"
#include "core/base/short_key.h"
#include "core/base/varint.h"

enum { LONGEST_NAMED = 1000, FEWEST_SLOTS = 1 << 12, PARTS = 4 };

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
                              sizes[0] / sizeof(struct instant),
                              sizes[1] / sizeof(struct seen_field),
                              sizes[2] / sizeof(struct seen_value)};
}

void sighter_finish(struct sighter *sighter, struct buffer *block) {
    struct buffer *parts[PARTS + 1] = {&sighter->times, &sighter->fields, &sighter->values,
                                       &sighter->texts, &sighter->cells};
    block->size = 0;
    for (size_t i = 0; i < PARTS; i++)
        buffer_write(block, &parts[i]->size, sizeof(size_t));
    for (size_t i = 0; i <= PARTS; i++) {
        buffer_append(block, buffer_slice(parts[i]));
        parts[i]->size = 0;
    }
    sighter->routes.size = 0;
    hash_map_release(&sighter->field_indexes);
    if (sighter->slots)
        memset(sighter->slots, 0, sighter->slot_count * sizeof *sighter->slots);
}

void sighter_release(struct sighter *sighter) {
    struct buffer *buffers[] = {&sighter->times,  &sighter->fields, &sighter->values,
                                &sighter->texts,  &sighter->cells,  &sighter->routes,
                                &sighter->scratch};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_release(buffers[i]);
    hash_map_release(&sighter->field_indexes);
    free(sighter->slots);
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
    return (uint32_t)*number - 1;
}

void sighter_begin_record(struct sighter *sighter, bool is_chosen, struct instant time) {
    sighter->is_chosen = is_chosen;
    buffer_push(&sighter->cells, (char)is_chosen);
    if (is_chosen)
        buffer_write(&sighter->times, &time, sizeof time);
}

void sighter_end_record(struct sighter *sighter) {
    buffer_push(&sighter->cells, 0);
}

static struct seen_value *value_at(const struct sighter *sighter, size_t index) {
    return (struct seen_value *)(void *)sighter->values.bytes + index;
}

static uint32_t *route_at(const struct sighter *sighter, size_t index) {
    return (uint32_t *)(void *)sighter->routes.bytes + index;
}

static void grow_slots(struct sighter *sighter, size_t count) {
    free(sighter->slots);
    sighter->slot_count = size_max(4 * sighter->slot_count, FEWEST_SLOTS);
    sighter->slots = memory_zeroed(sighter->slot_count, sizeof *sighter->slots);
    for (uint32_t i = 0; i < count; i++) {
        size_t at = value_at(sighter, i)->hash;
        while (sighter->slots[at &= sighter->slot_count - 1])
            at++;
        sighter->slots[at] = i + 1;
    }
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

static uint32_t append_value(struct sighter *sighter, struct seen_value value, struct slice text) {
    unsigned *traits = &sighter_field_at(sighter, value.field)->traits;
    if (value.size == UNNAMED)
        *traits |= FIELD_HAS_NON_INTEGERS | FIELD_HAS_NON_NUMBERS;
    else
        *traits |= traits_of_text(text);
    value.offset = (uint32_t)sighter->texts.size;
    buffer_append_padded(&sighter->texts, text);
    buffer_write(&sighter->values, &value, sizeof value);
    buffer_write(&sighter->routes, &(uint32_t){0}, sizeof(uint32_t));
    return (uint32_t)(sighter->routes.size / sizeof(uint32_t));
}

/* Its index, plus one. */
ALWAYS_INLINE uint32_t intern(struct sighter *sighter, uint32_t field, struct slice text,
                              bool is_named) {
    size_t count = sighter->routes.size / sizeof(uint32_t);
    if (4 * count >= sighter->slot_count)
        grow_slots(sighter, count);
    text.size = is_named ? text.size : 0;
    struct seen_value sought = {(uint32_t)hash_stable(text) ^
                                    sighter_field_at(sighter, field)->hash,
                                0, is_named ? (uint32_t)text.size : UNNAMED, field};
    for (size_t at = sought.hash;; at++) {
        uint32_t *slot = &sighter->slots[at &= sighter->slot_count - 1];
        if (*slot == 0)
            return *slot = append_value(sighter, sought, text);
        const struct seen_value *known = value_at(sighter, *slot - 1);
        if (known->hash == sought.hash && known->field == field && known->size == sought.size &&
            keys_equal(text, (struct slice){sighter->texts.bytes + known->offset, text.size}))
            return *slot;
    }
}

ALWAYS_INLINE void count_value(struct sighter *sighter, uint32_t number) {
    struct seen_value *value = value_at(sighter, number - 1);
    struct seen_field *field = sighter_field_at(sighter, value->field);
    value->chosen += sighter->is_chosen;
    field->chosen += sighter->is_chosen;
    field->count++;
    varint_append(&sighter->cells, number);
}

static uint32_t intern_route(struct sighter *sighter, uint32_t field, struct slice path) {
    struct buffer *scratch = &sighter->scratch;
    const struct seen_field *of = sighter_field_at(sighter, field);
    buffer_replace(scratch, SLICE("route("));
    buffer_write(scratch, sighter->texts.bytes + of->offset, of->size);
    buffer_push(scratch, ')');
    field = sighter_field(sighter, buffer_slice(scratch), &(bool){0});
    sighter_field_at(sighter, field)->traits |= FIELD_IS_ROUTE | FIELD_HAS_NON_BOOLEANS;
    scratch->size = 0;
    route_write(scratch, path);
    return intern(sighter, field, buffer_slice(scratch), scratch->size <= LONGEST_NAMED);
}

void sighter_add(struct sighter *sighter, uint32_t field, enum value_kind kind, struct slice text) {
    unsigned traits = sighter_field_at(sighter, field)->traits |= traits_of_kind(kind);
    bool is_named = kind < VALUE_LIST && text.size <= LONGEST_NAMED;
    uint32_t number = intern(sighter, field, text, is_named);
    count_value(sighter, number);
    if (kind != VALUE_TEXT || traits & FIELD_IS_ASKED_FOR || !url_has_path(text))
        return;
    uint32_t route = is_named ? *route_at(sighter, number - 1) : 0;
    route = route ? route : intern_route(sighter, field, text);
    *route_at(sighter, number - 1) = route;
    count_value(sighter, route);
}
