/* Changing one field within a text, and leaving the rest of it byte for byte. Every member that the
 * path could stand for is changed, duplicates and flat keys too, so that a redaction cannot leak.
 */
#pragma once

#include "cli/lang/expr.h"

struct splice {
    struct path path;
    const struct slice *replacement; /* as the format writes it; NULL removes */
    struct arena *arena;
};

/* How many of the path's first names make up `key`; zero if they do not. */
size_t splice_names_in_key(struct path path, struct slice key);

/* Appends a valid, padded JSON value, changed where the path exists. True if it did. */
bool splice_json(struct buffer *out, struct slice json, struct splice splice);

/* Likewise where it does not: adds the members that lead to it. An index is never added. */
void splice_json_add(struct buffer *out, struct slice json, struct splice splice);

/* Changes, removes or adds the pair whose key is the whole path. */
void splice_logfmt(struct buffer *out, struct slice text, struct splice splice);
