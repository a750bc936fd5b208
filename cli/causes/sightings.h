/* Sightings: the values that one batch's records have, by field, with each value kept once. They
 * are made on a worker, kept as a block of bytes, and read by any thread. */
#pragma once

#include "cli/values/value.h"
#include "core/base/hash_map.h"
#include "core/base/varint.h"

/* What some of a field's values have shown. */
enum {
    FIELD_IS_LEFT_OUT = 1 << 0, /* it is a time, an id, or what the question itself reads */
    FIELD_IS_ASKED_FOR = 1 << 1,
    FIELD_IS_ROUTE = 1 << 2,
    FIELD_HAS_NUMBERS = 1 << 3, /* that are not text */
    FIELD_HAS_NON_NUMBERS = 1 << 4,
    FIELD_HAS_NON_INTEGERS = 1 << 5,
    FIELD_HAS_NON_BOOLEANS = 1 << 6,
    FIELD_HAS_OTHERS = 1 << 7,    /* that a quoted text is not simply compared with */
    FIELD_IS_NEVER_READ = 1 << 8, /* it is left out for its name, with all that it holds */
};

struct seen_field {
    uint32_t hash, offset, size; /* of the expression that reads it */
    uint32_t traits;
    uint32_t count, chosen;
    uint32_t first_value, value_count;
    uint32_t cells_offset, cell_count;
};

struct seen_value {
    uint32_t hash; /* of its field and its text, and the same in every run */
    uint32_t offset, size;
    uint32_t chosen;
};

/* The size of a value that is there, and is not one that a cause could name. */
#define UNNAMED UINT32_MAX

/* A block, as it is read. */
struct sightings {
    const struct instant *times; /* of the chosen records; NO_TIME for none */
    const struct seen_field *fields;
    const struct seen_value *values;
    const bool *is_chosen; /* by record */
    const char *texts;
    const char *cells;
    size_t time_count, field_count, value_count;
};

#define NO_TIME ((struct instant){INT64_MIN, 0})

struct sightings sightings_of(struct slice block);

/* A cell says that a record has one of a field's values. */
struct cell {
    uint32_t record, value;
};

#define BEFORE_FIRST_CELL ((struct cell){UINT32_MAX})

/* It is written as twice the value's index. That is odd if the record is not the next one, and the
 * step to it then follows. */
static inline char *cell_put(char *to, struct cell last, struct cell cell) {
    uint32_t step = cell.record - last.record;
    to = varint_put(to, 2 * cell.value + (step != 1));
    return step != 1 ? varint_put(to, step) : to;
}

static inline struct cell cell_after(struct cell last, const char **cells) {
    uint64_t twice = varint_get(cells);
    return (struct cell){last.record + (twice & 1 ? (uint32_t)varint_get(cells) : 1),
                         (uint32_t)(twice / 2)};
}

/* A value as it was met. */
struct sight {
    const char *bytes;
    uint32_t size, record;
    enum value_kind kind;
};

/* Makes one block after another. Starts zeroed. */
struct sighter {
    struct buffer times, fields, values, is_chosen, texts, cells;
    struct hash_map field_indexes;
    struct buffer *sights; /* by field */
    size_t field_room;
    struct arena routes;
    struct buffer scratch;
};

static inline struct seen_field *sighter_field_at(const struct sighter *sighter, size_t index) {
    return (struct seen_field *)(void *)sighter->fields.bytes + index;
}

/* The index of the field that an expression reads. `*is_new` if this block has not had it. */
uint32_t sighter_field(struct sighter *sighter, struct slice written, bool *is_new);

/* Returns its index. */
uint32_t sighter_add_record(struct sighter *sighter, bool is_chosen, struct instant time);

/* The value must be there. Its text is padded, and borrowed until sighter_finish. */
static inline void sighter_add(struct sighter *sighter, uint32_t record, uint32_t field,
                               enum value_kind kind, struct slice text) {
    struct buffer *sights = &sighter->sights[field];
    *(struct sight *)(void *)buffer_reserve(sights, sizeof(struct sight)) =
        (struct sight){text.bytes, (uint32_t)text.size, record, kind};
    sights->size += sizeof(struct sight);
}

/* Fills `block`, and starts the next. A field of paths gets one of their routes beside it. */
void sighter_finish(struct sighter *sighter, struct buffer *block, struct arena *arena);
void sighter_release(struct sighter *sighter);
