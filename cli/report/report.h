/* Telling the user what the notes of a run say: errors as they come, and trouble at the end. */
#pragma once

#include "cli/plan/program.h"
#include "cli/report/diagnostics.h"
#include "cli/report/ledger.h"
#include "core/sched/scheduler.h"

struct report {
    struct job reminder; /* tells of new trouble on live input */
    struct scheduler *scheduler;
    pthread_mutex_t lock; /* guards all of this while the run lasts */
    bool quiet;
    struct ledger ledger;
    struct buffer text;
    uint64_t told[TROUBLE_KINDS]; /* the counts that have been reported */
    bool *told_fields;

    uint64_t broken_records;

    bool has_error, job_failed;
    bool cut_off; /* a fatal note ended the run */
};

void report_init(struct report *report, const struct scope *scope, struct scheduler *scheduler,
                 bool quiet);
void report_release(struct report *report);

/* For `struct run`, whose context is the report. */
void report_notes(void *context, const struct batch *batch);

/* An `input_tell_fn`, whose context is the report. */
input_tell_fn report_input;

/* After the run: one line for each kind of trouble. Fields that no record had count only if
 * `conclusive`. */
void report_trouble(struct report *report, bool conclusive);

/* Says so, if every record with text was trouble. */
bool report_read_nothing(struct report *report, const struct gate *gate);

/* Says why the gate failed, if it did. */
bool report_gate_passed(struct report *report, const struct gate *gate);
