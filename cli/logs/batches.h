/* Lines that hold many entries: the exports of OTLP and of CloudWatch. */
#pragma once

#include "cli/formats/json.h"
#include "core/stream/batch.h"

/* Of what follows an object's opening brace, by the first member alone. The text must be padded. */
bool members_may_be_batch(struct slice members);

static inline bool line_may_be_batch(struct slice line) {
    return slice_take(&line, SLICE("{")) && members_may_be_batch(line);
}

/* Appends an object for each entry, with the attributes of its batch. False, and nothing appended,
 * if the line is none or has none. */
bool batch_line_expand(const struct record *line, struct json_scanner *json, struct batch *out);
