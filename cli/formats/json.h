/* JSON as text: checked in one pass, walked in place, and never built into a tree. Numbers keep
 * their digits, and strings may hold invalid UTF-8 and lone surrogates. Text must be padded. */
#pragma once

#include "core/base/arena.h"
#include "core/base/buffer.h"

enum { JSON_MAX_DEPTH = 512 };

struct json_member {
    struct slice name;  /* between its quotes, still escaped */
    struct slice value; /* as written */
};

/* Starts zeroed. One thread at a time. */
struct json_scanner {
    uint64_t unwanted; /* members with these bits of wanted_bit may be left unlisted */
    uint32_t *marks;
    size_t mark_capacity;

    /* Of the last text scanned. */
    struct json_member *members; /* if it was an object */
    size_t member_count, member_capacity;
    bool has_escapes;
};

void json_scanner_release(struct json_scanner *scanner);

/* Whether `text` is one value by RFC 8259, nested no deeper than JSON_MAX_DEPTH. */
bool json_scan(struct json_scanner *scanner, struct slice text);

/* Likewise, and the value is an object. */
bool json_scan_object(struct json_scanner *scanner, struct slice text);

/* Finds an object that ends `text`, and scans it. Returns its offset, or text.size. */
size_t json_scan_trailing_object(struct json_scanner *scanner, struct slice text);

bool json_allows_number(struct slice text);

/* The rest trusts its input to be valid. */

/* Walks an object or array: start `*rest` as its whole text. */
bool json_next_member(struct slice *rest, struct json_member *member);
bool json_next_element(struct slice *rest, struct slice *element);

/* The last member of that name. */
bool json_find_member(struct slice object, struct slice name, struct arena *arena,
                      struct slice *value);

/* The bytes that the inside of a string stands for: itself, or a copy in `arena`. A lone surrogate
 * becomes U+FFFD, and an escape that JSON lacks stays as it is. */
struct slice json_unescape(struct slice escaped, struct arena *arena);

void json_write_string(struct buffer *out, struct slice text);
void json_write_compact(struct buffer *out, struct slice json);
