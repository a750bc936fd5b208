/* logfmt: key=value pairs, where a value with spaces is quoted and escaped as in JSON. */
#pragma once

#include "cli/formats/fields.h"

/* Adds the pairs as text. Bare words are passed over. False if there is no pair, or one is broken.
 * `scratch` is empty. */
bool logfmt_read(struct slice text, struct field_writer *fields, struct buffer *scratch);

void logfmt_write_key(struct buffer *out, struct slice key);
void logfmt_write_value(struct buffer *out, struct slice text);
