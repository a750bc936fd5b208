/* The command line. One table drives getopt_long, --help and the completions. */
#pragma once

#include "cli/run/launch.h"

enum color_choice { COLOR_AUTO, COLOR_ALWAYS, COLOR_NEVER };

/* Strings are borrowed from argv, or live in the arena. */
struct options {
    struct arena *arena;
    char **operands; /* the pipeline, unless it is in a file, and then the inputs */
    size_t operand_count;

    /* Each room's own. */
    struct budget budget;
    struct catalog_settings catalog;
    struct query_settings query;
    struct run_settings run;

    bool has_zone; /* --tz was given, for all inputs */
    enum color_choice color;

    bool null_ended, as_written, partial, merge, explain, help, version;

    const char *completions;
    struct slice repeated; /* the options that the explorer's command has too, each ended by NUL */
};

struct option_row {
    const char *name;
    char letter;          /* or zero */
    const char *argument; /* what it is called, or its choices between bars; NULL for a flag */
    /* Returns NULL, or what was expected. Without this, the member at `offset` is set. */
    const char *(*take)(struct options *options, const char *argument);
    size_t offset;
    const char *summary;
    const char *heading; /* in --help, of the group that starts with this row; or NULL */
};

enum { MOST_OPTIONS = 64 };

/* Ends in a row with no name. */
extern const struct option_row option_rows[];

/* False, after a complaint, if the command line is wrong. Before any thread starts. */
bool options_read(struct options *options, struct arena *arena, int argc, char **argv);

/* Its value, if it is given one, must follow an equals sign. */
static inline bool option_may_stand_alone(const struct option_row *row) {
    return row->argument && row->argument[0] == '[';
}
