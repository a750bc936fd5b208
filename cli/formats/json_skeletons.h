/* The lines of a log mostly differ only in their scalars. So the text between the scalars of valid
 * objects is remembered, and a line that has the same text around valid scalars is valid too. */
#pragma once

#include "cli/formats/json_scanner.h"
#include "cli/formats/wanted.h"
#include "core/stream/record.h"

/* True if the text is an object of a known skeleton, whose members have then been listed. False
 * says nothing of the text, and may leave some members listed. */
bool json_follow_skeleton(struct json_scanner *scanner, struct slice text);

/* Takes the first few records, and returns how many. Those that have no fields yet, and are objects
 * of a known skeleton, get theirs as slots in `arena`. */
size_t json_fill_slots(const struct json_scanner *scanner, struct record *records, size_t count,
                       const struct wanted_names *wanted, struct arena *arena);

/* For a valid object that could not be followed. */
void json_learn_skeleton(struct json_scanner *scanner, struct slice text);
