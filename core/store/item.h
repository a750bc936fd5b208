/* An item: a record that has left its batch, packed with a key and its place in the stream. Items
 * have one form in a spine and on disk. The key comes first, since sorting reads little else. */
#pragma once

#include "core/base/memory.h"
#include "core/base/spine.h"
#include "core/base/varint.h"
#include "core/stream/batch.h"

struct item {
    struct slice key; /* padded; if it is the record's own text, that is stored once */
    uint64_t sequence;
    struct record record;
};

enum { SEQUENCE_INDEX_BITS = 28, ITEM_OVERHEAD = 1 + 6 * VARINT_MAX_SIZE };

/* Orders the records of one source. */
static inline uint64_t sequence_of(const struct batch *batch, size_t index) {
    return (batch->number << SEQUENCE_INDEX_BITS) + index;
}

static inline bool item_text_is_key(const struct item *item) {
    return item->record.text == item->key.bytes && item->record.text_size == item->key.size;
}

static inline size_t item_size_bound(const struct item *item) {
    return ITEM_OVERHEAD + item->key.size + item->record.extra_size +
           (item_text_is_key(item) ? 0 : item->record.text_size);
}

/* After the key comes a byte with these, and then only the parts that the item has. */
enum { HAS_SEQUENCE = 1, HAS_ORIGIN = 2, HAS_TEXT = 4, HAS_EXTRA = 8 };

ALWAYS_INLINE char *item_put_sized(char *to, struct slice padded) {
    to = varint_put(to, padded.size);
    copy_padded(to, padded);
    return to + padded.size;
}

/* Writes to padded memory, and returns the end. */
ALWAYS_INLINE char *item_put(char *to, const struct item *item) {
    unsigned parts = (item->sequence > 0 ? HAS_SEQUENCE : 0) |
                     (item->record.origin != NO_ORIGIN ? HAS_ORIGIN : 0) |
                     (item_text_is_key(item) ? 0 : HAS_TEXT) |
                     (item->record.extra_size > 0 ? HAS_EXTRA : 0);
    to = item_put_sized(to, item->key);
    *to++ = (char)parts;
    if (parts & HAS_SEQUENCE) {
        to = varint_put(to, item->sequence >> SEQUENCE_INDEX_BITS);
        to = varint_put(to, item->sequence & ((1U << SEQUENCE_INDEX_BITS) - 1));
    }
    if (parts & HAS_ORIGIN)
        to = varint_put(to, item->record.origin);
    if (parts & HAS_TEXT)
        to = item_put_sized(to, record_text(&item->record));
    return parts & HAS_EXTRA ? item_put_sized(to, record_extra(&item->record)) : to;
}

static inline struct slice item_key(const char *packed) {
    return varint_get_sized(&packed);
}

ALWAYS_INLINE uint64_t item_take_sequence(const char **from, char parts) {
    if (!(parts & HAS_SEQUENCE))
        return 0;
    uint64_t batch_number = varint_get(from);
    return (batch_number << SEQUENCE_INDEX_BITS) + varint_get(from);
}

static inline uint64_t item_sequence(const char *packed) {
    const char *parts = slice_end(item_key(packed));
    return item_take_sequence(&(const char *){parts + 1}, *parts);
}

/* How many items before its turn one is prefetched. */
enum { ITEM_LOOKAHEAD = 40 };

/* Most items lie on one cache line or two. */
ALWAYS_INLINE void item_prefetch(const char *packed) {
    __builtin_prefetch(packed);
    __builtin_prefetch(packed + 48);
}

/* Unpacks an item, which borrows the packed bytes, and returns their end. */
ALWAYS_INLINE const char *item_get(const char *from, struct item *item) {
    item->key = varint_get_sized(&from);
    char parts = *from++;
    item->sequence = item_take_sequence(&from, parts);
    uint64_t origin = parts & HAS_ORIGIN ? varint_get(&from) : NO_ORIGIN;
    item->record = record_of(parts & HAS_TEXT ? varint_get_sized(&from) : item->key, origin);
    if (parts & HAS_EXTRA)
        record_set_extra(&item->record, varint_get_sized(&from));
    return from;
}

/* Likewise among items that lie in a row. Only their starts may be read, and so too little for the
 * processor to see what comes next. */
ALWAYS_INLINE const char *item_get_next(const char *from, struct item *item) {
    enum { AHEAD = 2 << 10, USUAL_SIZE = 256 };
    for (size_t at = AHEAD; at < AHEAD + USUAL_SIZE; at += CACHE_LINE)
        __builtin_prefetch(from + at);
    return item_get(from, item);
}

/* Returns the packed size. */
ALWAYS_INLINE size_t item_append(struct spine *spine, const struct item *item) {
    char *begin = spine_reserve(spine, item_size_bound(item));
    char *end = item_put(begin, item);
    spine_commit(spine, end);
    return (size_t)(end - begin);
}
