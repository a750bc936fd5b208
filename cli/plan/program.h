/* A program: the text of a pipeline, read into nodes and lowered to core stages. */
#pragma once

#include "cli/input/inputs.h"
#include "cli/input/side_file.h"
#include "cli/lang/script.h"
#include "cli/output/output.h"
#include "cli/report/report.h"
#include "cli/values/bounds.h"
#include "core/stream/plan.h"

enum program_mode { MODE_WHOLE, MODE_PARTIAL, MODE_MERGE };

struct time_settings {
    struct bounds bounds;
    int64_t slack; /* of --seek, or -1 */
    bool merges;
};

struct program_settings {
    enum program_mode mode;
    bool reads_lines;   /* the user says so */
    bool reads_entries; /* the pipeline has turned out to ask about a log */

    bool passes_all, optimizes, dry_run, follows;
    bool explores;    /* it is run as it is typed, so it has no effects; and it prefers entries */
    bool hides_lines; /* their numbers, so what --tail passes over need not be counted */
    bool has_baseline;
    bool is_baseline;            /* this run reads that, and ends within the stage that compares */
    bool is_endless;             /* it follows, with no timeout */
    const char *side_encoding;   /* of side files, or NULL */
    const char *skipping_option; /* the one that skips the start of each input, or NULL */
    struct splitter splitter;    /* of the input */
    bool tables_groups;          /* grouped results are a table, whatever the style's format */

    bool has_format; /* one was asked for */
    size_t threads;  /* as given, or zero */
    struct time_settings times;
    struct output_style style;
};

struct program {
    bool asks_for_entries; /* by what it says itself */
    bool takes_entries;
    int64_t silence; /* after which an entry is let go; zero if nothing could be shown yet anyway */
    /* Set by the caller. */
    struct script script;
    struct scope scope;
    struct catalog *catalog;
    const struct receiver *receiver;
    struct hoard *baseline;              /* is filled before the run */
    const struct side_files *side_files; /* NULL if none may be read yet */
    size_t last_input; /* the one that no other's records follow, or SIZE_MAX; set before the run */

    struct node *written; /* the stages of the script, as they were read */
    size_t written_count;
    const struct shape *shape; /* of what they give */
    struct pipeline pipeline;
    struct plan plan;
    struct pushdown pushdown;
    struct gate gate;
    const char *warning;               /* to give before the run, or NULL */
    struct state_writer *state_writer; /* under MODE_PARTIAL */

    struct out_files **out_files; /* of each `tee`, to be flushed after the run */
    size_t out_files_count;
    bool has_relays, runs_commands, compares;
    bool can_preview; /* its table may be shown while the input lasts */
};

/* False if there is a mistake, which is then in the script. The program must not move. With
 * `passes_all`, the script is not read, and the pipeline has no stage but the output. */
bool program_build(struct program *program, const struct program_settings *settings);
