/* A record, as the core sees it. It borrows its bytes, usually from its batch. */
#pragma once

#include "core/base/slice.h"

enum { RECORD_LIMIT = 256 << 20 };
#define RECORD_LIMIT_TEXT "the limit of 256 MiB for a record"

struct record {
    const char *text;  /* padded */
    const char *extra; /* padded bytes that only the callbacks understand; they may be copied */
    uint32_t text_size;
    uint32_t extra_size;
    uint64_t origin;
};

static inline struct record record_of(struct slice text, uint64_t origin) {
    return (struct record){text.bytes, text.bytes, (uint32_t)text.size, 0, origin};
}

static inline struct slice record_text(const struct record *record) {
    return (struct slice){record->text, record->text_size};
}

static inline struct slice record_extra(const struct record *record) {
    return (struct slice){record->extra, record->extra_size};
}

static inline void record_set_text(struct record *record, struct slice text) {
    record->text = text.bytes;
    record->text_size = (uint32_t)text.size;
}

static inline void record_set_extra(struct record *record, struct slice extra) {
    record->extra = extra.bytes;
    record->extra_size = (uint32_t)extra.size;
}

/* An origin is an input's index and a line number from 1. Line 0 means the input as a whole. */
enum { ORIGIN_LINE_BITS = 44, ORIGIN_MAX_INPUTS = (1 << (64 - ORIGIN_LINE_BITS)) - 1 };
#define NO_ORIGIN UINT64_MAX

/* Where an input's start was skipped and not counted, its lines are numbered from here. */
#define UNCOUNTED_LINES ((uint64_t)1 << (ORIGIN_LINE_BITS - 1))

static inline uint64_t origin_of(size_t input, uint64_t line) {
    return (uint64_t)input << ORIGIN_LINE_BITS | line;
}

static inline size_t origin_input(uint64_t origin) {
    return (size_t)(origin >> ORIGIN_LINE_BITS);
}

static inline uint64_t origin_line(uint64_t origin) {
    return origin & (((uint64_t)1 << ORIGIN_LINE_BITS) - 1);
}

/* A run that asks for offsets has a record's byte offset in its decoded input, plus this, in place
 * of its line's number. A field for each would make every run a twentieth slower. */
#define OFFSET_BIT (UNCOUNTED_LINES >> 1)
#define OFFSET_MARK (UNCOUNTED_LINES | OFFSET_BIT)

static inline bool origin_has_offset(uint64_t origin) {
    return origin != NO_ORIGIN && origin & OFFSET_BIT;
}

static inline uint64_t origin_offset(uint64_t origin) {
    return origin_line(origin) - OFFSET_MARK;
}
