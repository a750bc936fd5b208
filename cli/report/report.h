/* Telling the user what the notes of a run say: errors as they come, and trouble at the end. */
#pragma once

#include "cli/input/catalog.h"
#include "cli/output/receiver.h"
#include "cli/report/ledger.h"
#include "cli/report/messages.h"
#include "core/sched/scheduler.h"

/* What `any`, `all` or `none` has found. */
struct gate {
    const char *label; /* NULL if the pipeline has no gate */
    bool wants_one;    /* it passes if a record is found, and not if none is */
    bool found;
    struct record record; /* in the script's arena */
};

struct report {
    struct job reminder; /* tells of new trouble on live input */
    struct scheduler *scheduler;
    pthread_mutex_t lock; /* guards all of this while the run lasts */
    const struct receiver *receiver;
    bool quiet;
    size_t remarks_told;
    const char *doubt; /* the first, in the ledger's arena, or NULL */
    bool left_unread;  /* something that an operand covers */
    struct ledger ledger;
    struct buffer text;
    uint64_t told[TROUBLE_KINDS]; /* the counts that have been reported */
    bool *told_fields;

    uint64_t broken_records;

    bool has_error, job_failed;
    bool cut_off; /* a fatal note ended the run */
};

void report_init(struct report *report, const struct scope *scope, struct scheduler *scheduler,
                 const struct receiver *receiver, bool quiet);
void report_release(struct report *report);

/* For `struct run`, whose context is the report. */
void report_notes(void *context, const struct batch *batch);

/* The calls below are for when no stage is running, and no reminder can come. */

void report_say(struct report *report, const char *format, ...) PRINTF_LIKE(2);

/* Trouble after which no gate can pass. */
void report_doubt(struct report *report, const char *text);

/* Tells the catalog's remarks that have not been told. With `needs_some`, having nothing to read is
 * an error. With `is_gate`, so may anything unread be, which is then told even if it is to be
 * quiet. */
void report_remarks(struct report *report, struct catalog *catalog, bool needs_some, bool is_gate);

/* After the run: one line for each kind of trouble. Fields that no record had count only if
 * `conclusive`. */
void report_trouble(struct report *report, bool conclusive);

/* Says so, if there is a doubt, something was left unread, or every record with text was trouble.
 */
bool report_gate_is_unsure(struct report *report, const struct gate *gate);

/* Says why the gate failed, if it did. */
bool report_gate_passed(struct report *report, const struct gate *gate);
