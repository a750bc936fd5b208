/* Partial states: what --partial writes and --merge reads. Users keep them, so the format, which
 * runnel(1) describes, can change only with its version, and every older one must stay readable. */
#pragma once

#include "cli/input/catalog.h"
#include "cli/lang/frame.h"
#include "cli/lang/script.h"
#include "cli/output/receiver.h"
#include "cli/report/ledger.h"

#define STATE_MAGIC "runnel-state"
enum { STATE_VERSION = 3 };

struct state_format {
    struct code code; /* of the stage whose state it is */
    bool of_groups;   /* and not of records */
    bool with_fields; /* the records' fields cannot be had again from their text */
    char fingerprint[17];
    char zoned_fingerprint[17]; /* before version 3, the zone that was given was part of it */
    struct catalog *catalog;
    const struct receiver *receiver;
};

/* The fingerprint is of the pipeline's tokens, and of the settings that change what they mean. */
struct state_format *state_format_make(struct script *script, const struct scope *scope,
                                       struct catalog *catalog, char terminator);

/* The zone of the first state in a catalog that has been listed, and can be read again. */
const char *state_read_zone(struct catalog *catalog, struct arena *arena);

/* Adds a line, without its end, to a state's checksum. A format must have been made. */
uint32_t state_checksum(uint32_t sum, struct slice line);

/* Appends a space, then `bytes` as a word of printable ASCII. */
void state_write_word(struct buffer *out, struct slice bytes);

/* Removes a word from `line`, and decodes it into `arena`. */
struct slice state_take_word(struct unpacker *line, struct arena *arena);

/* The terminal. A state lacks its end, and so cannot be merged, until state_writer_finish. */
struct state_writer *state_writer_stage(struct pipeline *pipeline,
                                        const struct state_format *format);

/* Returns what the receiver does. */
int state_writer_finish(struct state_writer *writer, const struct ledger *ledger);

/* The stages that turn lines back into records or groups. Nothing leaves the pipeline's first
 * barrier until every state has been found whole. */
void state_reader_stages(struct pipeline *pipeline, struct state_format *format);
