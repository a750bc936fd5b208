/* The long way to read one line: from the outside in, through each envelope to its header. Text
 * must be padded. */
#pragma once

#include "cli/formats/syslog.h"
#include "cli/logs/entry.h"

/* A reading in progress. Set the first members, and zero those from `depth` on. */
struct layer {
    struct recogniser *recogniser;
    unsigned parts;
    struct entry *entry;
    /* What is known of the line, leaving out a tab in front. */
    bool is_printable; /* it has no control byte */
    bool is_unmarked;  /* and no quote or backslash */
    unsigned char depth;
    bool is_timed; /* it is the message of a header with a time, as syslog's is */
    bool is_prose; /* a program's own header is around it, so it is no other tool's output */
};

static inline bool layer_wants_only_time(const struct layer *layer) {
    return layer->parts == PART_TIME && !layer->recogniser->fields;
}

/* Clears the entry first. */
void layer_read_line(struct layer *layer, struct slice text);

/* These add to the entry: what an envelope holds, an access line if it is one, or a syslog line. */
void layer_read_inside(struct layer *layer, struct slice text);
bool layer_read_clf(struct layer *layer, struct slice text);
void layer_adopt_syslog(struct layer *layer, const struct syslog_line *line);

/* Whether its first bracket could be that of "app[1]". */
bool may_name_process(struct slice text);

/* A line after its carriage returns. They hide neither a header that has a time, nor a request. */
struct slice line_as_shown(struct slice line);
