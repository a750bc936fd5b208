/* A query: a pipeline, compiled, that reads a catalog and gives its results to a receiver.
 *
 *     query_compile(&query, text, &settings, &catalog)      opens no file
 *     query_start(&query, &receiver)                        or query_run, on this thread
 *     query_abandon(&query)                                 if the answer is no longer wanted
 *     query_wait(&query)                                    and then perhaps query_start again
 *     query_release(&query)
 *
 * All its state hangs from the one object, which must not move, so any number can run at once. One
 * thread makes the calls, but any may abandon a query that has been started. */
#pragma once

#include "cli/plan/program.h"
#include "cli/query/baseline.h"

enum exit_status { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_ERROR = 2, EXIT_TIMED_OUT = 124 };

/* Strings are borrowed. */
struct query_settings {
    struct scope scope;
    struct program_settings program;
    struct input_settings input;
    struct zone_rules zones;
    char **baselines; /* operands */
    size_t baseline_count;
    const char *script_path;         /* for messages, or NULL */
    const struct previews *previews; /* for a pipeline that can have them, or NULL; their calls stop
                                        at query_abandon */
    bool quiet;
};

/* Why the input was ended from outside, as the verdict needs to know. */
struct early_end {
    bool timed_out, hung_up;
    int signal;
};

struct query {
    struct slice text;
    struct query_settings settings;
    struct catalog *catalog;
    struct budget budget;

    struct arena arena; /* for the program */
    struct program program;
    bool is_fresh; /* the program is whole, and has not run */

    /* Of the present run, or the last. */
    struct receiver receiver, guarded; /* the caller's, and one that stops at query_abandon */
    struct previews guarded_previews;  /* likewise */
    pthread_rwlock_t receiving;
    struct side_files side_files;
    struct baseline baseline;
    struct reading_now reading;
    struct report report;
    struct scheduler *scheduler;
    struct run run;
    struct inputs inputs;
    struct clocks clocks;
    const char *state_zone; /* that a merge takes over, or NULL */
    struct follow *follow;
    struct spliterator *source;
    struct early_end early_end;
    pthread_t thread;
    enum exit_status status;
};

/* Borrows the text and the catalog, whose limit of memory and folder it copies. False if there is a
 * mistake, which is then in the program's script. Either way it is to be released.
 *
 * What side files hold is part of the code, so a pipeline that names one is compiled again as it
 * starts, and any mistake that depends on the file is told only then. */
bool query_compile(struct query *query, struct slice text, const struct query_settings *settings,
                   struct catalog *catalog);
void query_release(struct query *query);

enum exit_status query_run(struct query *query, const struct receiver *receiver);

/* Likewise on a thread of its own. False, with errno set, if there is none to be had. */
bool query_start(struct query *query, const struct receiver *receiver);
enum exit_status query_wait(struct query *query);

/* Once this returns, the receiver gets nothing more, not even what the stages hold. It waits only
 * for a call of the receiver that is under way, and the threads wind up behind it. */
void query_abandon(struct query *query);

/* query_run in its steps, for a caller that watches over the run. If one is false, go on to the
 * last. */
bool query_prepare(struct query *query,
                   const struct receiver *receiver);         /* lists, reads side files */
bool query_connect(struct query *query, bool needs_carrier); /* makes the source; starts threads */
void query_evaluate(struct query *query);
enum exit_status query_finish(struct query *query);

/* The receiver's descriptor, if the run should end when that hangs up; else -1. */
int query_watched_output(const struct query *query);
