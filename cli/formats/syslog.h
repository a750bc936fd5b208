/* Syslog: RFC 3164, with or without a priority and with its own or an ISO time, and RFC 5424. */
#pragma once

#include "cli/formats/fields.h"

#define SYSLOG_FIELDS "time host app pid msg facility severity"

/* Parts that the line leaves out give no field. False if the line does not fit. */
bool syslog_read(struct slice text, struct field_writer *fields);
