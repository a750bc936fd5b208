/* logfmt: key=value pairs, where a value with spaces is quoted and escaped as in JSON. */
#pragma once

#include "cli/formats/fields.h"

struct logfmt_pair {
    struct slice key;
    struct slice value; /* as written, with any quotes */
    bool has_value;     /* there was an equals sign */
    bool broken;        /* the closing quote is missing */
};

struct logfmt_walk {
    struct slice text;
    size_t at;
    const uint32_t *mark; /* the first from `at` on */
};

/* The text is padded. `scratch` is empty, and is not to be used while the walk lasts. */
struct logfmt_walk logfmt_start(struct slice text, struct buffer *scratch);

/* The next pair or bare word. Not to be called again once it has been false. */
bool logfmt_next(struct logfmt_walk *walk, struct logfmt_pair *pair);

/* Adds the pairs as text. Bare words are passed over. False if there is no pair, or one is broken.
 */
bool logfmt_read(struct slice text, struct field_writer *fields, struct buffer *scratch);

void logfmt_write_key(struct buffer *out, struct slice key);
void logfmt_write_value(struct buffer *out, struct slice text);
