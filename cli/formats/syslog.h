/* Syslog: RFC 3164, with or without a priority and with its own or an ISO time, and RFC 5424. */
#pragma once

#include "cli/formats/fields.h"

#define SYSLOG_FIELDS "time host app pid msg facility severity"

/* Parts of the padded text, or names. Those that the line leaves out are empty. */
struct syslog_line {
    struct slice time, host, app, pid, message, facility, severity;
    struct slice data; /* RFC 5424's structured data */
};

/* False if the line does not fit. */
bool syslog_split(struct slice text, struct syslog_line *line);

/* Likewise, but only for a line such as "Oct 10 13:55:36 host app[1]: ", and quickly. */
bool syslog_split_usual(struct slice text, struct syslog_line *line);

/* Likewise, as far as the host. It sets only that and the time. */
bool syslog_split_time(struct slice text, struct syslog_line *line);

void syslog_add_fields(const struct syslog_line *line, struct field_writer *fields);

/* Adds the parameters of the structured data, each by its own name. */
void syslog_add_data(const struct syslog_line *line, struct field_writer *fields);
