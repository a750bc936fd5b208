/* The lines of a log mostly differ only in their scalars. So the text between the scalars of valid
 * objects is remembered, and a line that has the same text around valid scalars is valid too. It is
 * json_scan_object that calls these. */
#pragma once

#include "cli/formats/json_scanner.h"

/* True if the text is an object of a known skeleton, whose members have then been listed. False
 * says nothing of the text, and may leave some members listed. */
bool json_follow_skeleton(struct json_scanner *scanner, struct slice text);

/* For a valid object that could not be followed. */
void json_learn_skeleton(struct json_scanner *scanner, struct slice text);
