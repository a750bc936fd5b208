/* logfmt: key=value pairs, where a value with spaces is quoted and escaped as in JSON. */
#pragma once

#include "cli/formats/fields.h"

struct logfmt_pair {
    struct slice key;
    struct slice value; /* as written, with any quotes */
    bool has_value;     /* there was an equals sign */
    bool broken;        /* the closing quote is missing */
};

/* Removes the next pair or bare word from `rest`, which is padded. */
bool logfmt_next(struct slice *rest, struct logfmt_pair *pair);

/* Adds the pairs as text. Bare words are passed over. False if there is no pair, or one is broken.
 */
bool logfmt_read(struct slice text, struct field_writer *fields);

void logfmt_write_key(struct buffer *out, struct slice key);
void logfmt_write_value(struct buffer *out, struct slice text);
