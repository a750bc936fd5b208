/* A short cut for the usual access line, which starts with an IPv4 address and names no user. Text
 * must be padded. */
#pragma once

#include "cli/logs/entry.h"

/* What follows the bracket before its time. Empty for any other line. */
struct slice access_header_after_client(struct slice text);

/* Takes that, and sets only the time. False unless it has the usual form. */
bool access_header_read_time(struct recogniser *recogniser, struct slice text, struct entry *entry);

/* Whether the text holds the start of any access line, up to its request. A client may have written
 * what follows, so no control byte there has a meaning. */
bool access_header_is_in(struct slice text);
