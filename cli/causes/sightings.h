/* Sightings: the values that one batch's records have, by field, with each value kept once. They
 * are made on a worker, kept as a block of bytes, and read by any thread. */
#pragma once

#include "cli/values/value.h"
#include "core/base/hash_map.h"

/* What some of a field's values have shown. */
enum {
    FIELD_IS_LEFT_OUT = 1 << 0, /* it is a time, an id, or what the question itself reads */
    FIELD_IS_ASKED_FOR = 1 << 1,
    FIELD_IS_ROUTE = 1 << 2,
    FIELD_HAS_NUMBERS = 1 << 3, /* that are not text */
    FIELD_HAS_NON_NUMBERS = 1 << 4,
    FIELD_HAS_NON_INTEGERS = 1 << 5,
    FIELD_HAS_NON_BOOLEANS = 1 << 6,
    FIELD_HAS_OTHERS = 1 << 7, /* that a quoted text is not simply compared with */
};

struct seen_field {
    uint32_t hash, offset, size; /* of the expression that reads it */
    uint32_t traits;
    uint32_t count, chosen;
};

struct seen_value {
    uint32_t hash; /* of its field and its text, and the same in every run */
    uint32_t offset, size;
    uint32_t field, chosen;
};

/* The size of a value that is there, and is not one that a cause could name. */
#define UNNAMED UINT32_MAX

/* A block, as it is read. */
struct sightings {
    const struct instant *times; /* of the chosen records; NO_TIME for none */
    const struct seen_field *fields;
    const struct seen_value *values;
    const char *texts;
    const char *cells; /* by record: whether it is chosen, its values' indexes plus one, and zero */
    size_t time_count, field_count, value_count;
};

#define NO_TIME ((struct instant){INT64_MIN, 0})

struct sightings sightings_of(struct slice block);

/* Makes one block after another. Starts zeroed. */
struct sighter {
    struct buffer times, fields, values, texts, cells;
    struct buffer routes; /* by value: the index of its route plus one, or zero */
    struct buffer scratch;
    struct hash_map field_indexes;
    uint32_t *slots;
    size_t slot_count;
    bool is_chosen;
};

static inline struct seen_field *sighter_field_at(const struct sighter *sighter, size_t index) {
    return (struct seen_field *)(void *)sighter->fields.bytes + index;
}

/* The index of the field that an expression reads. `*is_new` if this block has not had it. */
uint32_t sighter_field(struct sighter *sighter, struct slice written, bool *is_new);

void sighter_begin_record(struct sighter *sighter, bool is_chosen, struct instant time);
void sighter_end_record(struct sighter *sighter);

/* Adds a value that is there, with its padded text, and its route if it is a path. */
void sighter_add(struct sighter *sighter, uint32_t field, enum value_kind kind, struct slice text);

/* Fills `block`, and starts the next. */
void sighter_finish(struct sighter *sighter, struct buffer *block);
void sighter_release(struct sighter *sighter);
