/* The access logs of Apache and nginx, in the common and combined formats. */
#pragma once

#include "cli/formats/fields.h"

#define CLF_FIELDS "ip user time method path protocol status bytes referer agent"

/* A part written as "-" is null, but for the bytes, which are then 0. Whatever follows the last
 * known part is passed over. False if the line does not fit. */
bool clf_read(struct slice text, struct field_writer *fields);
