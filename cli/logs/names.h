/* The fields in which producers put a time, a level and a message. */
#pragma once

#include "cli/logs/entry.h"

enum role { ROLE_TIME, ROLE_LEVEL, ROLE_MESSAGE, ROLES };

/* Picks the best of one record's fields for each role. Set the first three, and zero the rest. */
struct picker {
    struct recogniser *recogniser;
    unsigned parts;
    struct entry *entry;

    bool opened_with[ROLES]; /* a common name for it was among the first two fields */
    const struct known_name *best[ROLES];
    bool has_template;        /* as Serilog's events do, which leave their usual level out */
    unsigned signs;           /* of producers, among the names */
    int64_t level_number;     /* plus one, if `level` was a number */
    struct field raw_message; /* the first that an envelope would have */
    bool is_mongodb;
    size_t names_seen;
    struct slice date, clock;
};

/* What is known of a padded name, or NULL if a field of that name is of no use. */
const struct picker_key *picker_key_of(struct slice name);

/* For a JSON scanner: the names that may be known. */
uint64_t picker_filter(void);

/* Adds the names of the fields that could be the time. */
void picker_want_times(struct wanted_names *wanted, struct arena *arena);

/* The key is that of the field's name, and may be NULL. `in_opening` says that it is the first or
 * second field that a producer wrote. */
void picker_offer(struct picker *picker, const struct picker_key *key, const struct field *field,
                  bool in_opening);

/* Likewise for the members of an object that the recogniser's scanner has just listed. */
void picker_offer_members(struct picker *picker, struct slice object);
bool picker_may_be_docker(const struct picker *picker);

/* After the last field. */
void picker_finish(struct picker *picker);

/* These are for after picker_finish. */
bool picker_has_only_status(const struct picker *picker);

/* Whether the message is a line that journald or CloudWatch has wrapped, and that line. */
bool picker_found_envelope(const struct picker *picker);
struct slice picker_message(const struct picker *picker);
