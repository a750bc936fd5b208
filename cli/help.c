#include "cli/help.h"

#include "cli/lang/functions.h"
#include "cli/options.h"
#include "cli/plan/builder.h"
#include "cli/run/console.h"
#include "cli/stages/table.h"
#include "cli/summary/aggregates.h"

enum { PAGE_WIDTH = 80, LIST_INDENT = 13, SUMMARY_COLUMN = 26 };

static const char introduction[] =
    "Usage: runnel [OPTION]... [PIPELINE] [FILE]...\n"
    "Asks the logs in each FILE or directory, or on stdin. With -x, browses them.\n"

    "  runnel 'why level >= \"error\"' incident/api.jsonl\n"
    "  runnel digest builds/red.log\n"

    "A pipeline is stages joined by |. In an expression, $1 is a column, .a.b a field\n"
    "of JSON or of 'parse', and a /regex/ or \"text\" alone tests the line.\n"
    "Operators: or and not == != < <= > >= ~ !~ in contains ?\? + - * / %";

static const char conclusion[] =
    "Exit status: 0 done, 1 a gate or a command failed, 2 an error, 124 timed out.\n"
    "More: runnel --help NAME, man runnel, man 7 runnel, man runnel-cookbook.\n";

static size_t column_of(const struct buffer *out) {
    return (size_t)(out->bytes + out->size - 1 -
                    (const char *)memrchr(out->bytes, '\n', out->size));
}

static void pad_to(struct buffer *out, size_t column) {
    if (column_of(out) >= column)
        buffer_push(out, '\n');
    buffer_repeat(out, SLICE(" "), column - column_of(out));
}

static void add_to_list(struct buffer *out, const char *name) {
    if (column_of(out) < LIST_INDENT || column_of(out) + 1 + strlen(name) > PAGE_WIDTH)
        pad_to(out, LIST_INDENT - 1);
    buffer_printf(out, " %s", name);
}

static void write_names(struct buffer *out) {
    static const char *const labels[PURPOSES] = {"select", "reshape", "sum up", "explain",
                                                 "check",  "pace",    "act"};
    for (enum purpose purpose = 0; purpose < PURPOSES; purpose++) {
        buffer_printf(out, "\nTo %s:", labels[purpose]);
        for (const struct stage_row *const *row = stage_rows; *row; row++)
            if ((*row)->purpose == purpose)
                add_to_list(out, (*row)->name);
    }
    buffer_printf(out, "\nAggregates:");
    for (const struct aggregator *aggregator = aggregators; aggregator->name; aggregator++)
        add_to_list(out, aggregator->name);
    add_to_list(out, "p1...p99");
    buffer_printf(out, "\nFunctions:");
    for (const struct function_family *const *family = function_families; *family; family++)
        for (size_t i = 0; i < (*family)->count; i++)
            add_to_list(out, (*family)->functions[i].name);
}

static void write_option(struct buffer *out, const struct option_row *row) {
    if (row->heading)
        buffer_printf(out, "\n%s:", row->heading);
    if (row->letter)
        buffer_printf(out, "\n  -%c, --%s", row->letter, row->name);
    else
        buffer_printf(out, "\n      --%s", row->name);
    if (row->argument)
        buffer_printf(out, "%s%s", option_may_stand_alone(row) ? "" : " ", row->argument);
    pad_to(out, size_max(SUMMARY_COLUMN, column_of(out) + 2));
    buffer_printf(out, "%s", row->summary);
}

void help_write(struct buffer *out) {
    buffer_append(out, slice_of(introduction));
    write_names(out);
    for (const struct option_row *row = option_rows; row->name; row++)
        write_option(out, row);
    buffer_printf(out, "\n%s", conclusion);
}

static void write_entry(struct buffer *out, const char *kind, const char *usage,
                        const char *summary) {
    buffer_printf(out, "%s%s\n    %s: %s\n", out->size > 0 ? "\n" : "", usage, kind, summary);
}

static void write_stage(struct buffer *out, const struct stage_row *row) {
    write_entry(out, "stage", row->usage, row->summary);
    buffer_printf(out, "    example: runnel '%s'\n", row->example);
    for (const struct aggregator *each = aggregators; strcmp(row->name, "stats") == 0 && each->name;
         each++) {
        buffer_printf(out, "%s  %s", each == aggregators ? "\n" : "", each->usage);
        pad_to(out, SUMMARY_COLUMN);
        buffer_printf(out, "%s\n", each->summary);
    }
}

static void refuse_topic(const char *topic, struct arena *arena) {
    struct suggestion suggestion = function_suggest(slice_of(topic));
    for (const struct stage_row *const *row = stage_rows; *row; row++)
        suggestion_consider(&suggestion, slice_of((*row)->name));
    complain("there is no stage or function '%s'%s", topic,
             suggestion.best.size > 0 ? suggestion_text(&suggestion, arena)
                                      : "; --help alone lists them");
}

bool help_write_topic(struct buffer *out, const char *topic, struct arena *arena) {
    const struct stage_row *row = stage_row_find(slice_of(topic));
    const struct function *function = function_find(slice_of(topic));
    const struct aggregator *aggregator = aggregator_find(slice_of(topic), &(unsigned){0});
    if (row)
        write_stage(out, row);
    if (function)
        write_entry(out, "function", function->usage, function->summary);
    if (aggregator)
        write_entry(out, "aggregate of 'stats'", aggregator->usage, aggregator->summary);
    if (!row && !function && !aggregator)
        refuse_topic(topic, arena);
    return row || function || aggregator;
}
