/* The parts of a URL, or of a request's target. Text must be padded. */
#pragma once

#include "core/base/buffer.h"

/* Whether it starts with a slash, or with a scheme and two. */
bool url_has_path(struct slice url);

/* Appends the path, with no query, and a wildcard for each id. */
void route_write(struct buffer *out, struct slice url);

/* What stands between the question mark and any fragment. */
struct slice url_query(struct slice url);

/* Appends "METHOD ROUTE STATUS" if the message is an access line's. */
bool route_write_request(struct buffer *out, struct slice message);
