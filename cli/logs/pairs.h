/* key=value in a line that nobody has said is logfmt. Text must be padded. */
#pragma once

#include "cli/logs/names.h"

/* Whether the text starts with a key and its sign. */
bool pairs_lead(struct slice text);

/* If the text starts with a pair and is mostly pairs, offers them to the picker, and adds them to
 * any fields that its recogniser collects. */
bool pairs_read_logfmt(struct slice text, struct picker *picker);

/* Adds the pairs that stand among the words of a message, and the members of an object that ends
 * it. False if there are none. */
bool pairs_add_loose(struct slice message, struct recogniser *recogniser);

/* That of a level= among the words of a message. */
enum level pairs_find_level(struct slice message);
