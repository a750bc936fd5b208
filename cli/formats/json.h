/* Checking JSON in one pass, which also lists the members of an object. Text must be padded. */
#pragma once

#include "cli/formats/json_scanner.h"

void json_scanner_release(struct json_scanner *scanner);

/* Whether `text` is one value by RFC 8259, nested no deeper than JSON_MAX_DEPTH. */
bool json_scan(struct json_scanner *scanner, struct slice text);

/* Likewise, and the value is an object. */
bool json_scan_object(struct json_scanner *scanner, struct slice text);

/* Finds an object that ends `text`, and scans it. Returns its offset, or text.size. */
size_t json_scan_trailing_object(struct json_scanner *scanner, struct slice text);
