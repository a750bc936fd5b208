#include "cli/completions.h"

#include "cli/lang/functions.h"
#include "cli/options.h"
#include "cli/plan/builder.h"
#include "cli/stages/table.h"
#include "cli/summary/aggregates.h"

enum completed { NOTHING, FILES, DIRECTORIES, CHOICES };

static bool needs_value(const struct option_row *row) {
    return row->argument && !option_may_stand_alone(row);
}

static enum completed completed_for(const struct option_row *row) {
    if (strchr(row->argument, '|'))
        return CHOICES;
    return strcmp(row->argument, "FILE") == 0  ? FILES
           : strcmp(row->argument, "DIR") == 0 ? DIRECTORIES
                                               : NOTHING;
}

static void write_choices(struct buffer *out, const struct option_row *row) {
    for (const char *at = row->argument; *at; at++)
        buffer_push(out, (char)(*at == '|' ? ' ' : *at));
}

static void write_stages(struct buffer *out) {
    for (const struct stage_row *const *row = stage_rows; *row; row++)
        buffer_printf(out, "%s%s", row == stage_rows ? "" : " ", (*row)->name);
}

static void write_topics(struct buffer *out) {
    write_stages(out);
    for (const struct aggregator *aggregator = aggregators; aggregator->name; aggregator++)
        if (!stage_row_find(slice_of(aggregator->name)))
            buffer_printf(out, " %s", aggregator->name);
    for (const struct function_family *const *family = function_families; *family; family++)
        for (size_t i = 0; i < (*family)->count; i++)
            buffer_printf(out, " %s", (*family)->functions[i].name);
}

static void write_bash_case(struct buffer *out, const struct option_row *row) {
    static const char *const actions[] = {[NOTHING] = "compopt +o default 2>/dev/null",
                                          [FILES] = "true",
                                          [DIRECTORIES] =
                                              "compopt +o default -o dirnames 2>/dev/null",
                                          [CHOICES] = "words='"};
    buffer_printf(out, "    --%s", row->name);
    if (row->letter)
        buffer_printf(out, " | -%c", row->letter);
    buffer_printf(out, ") %s", actions[completed_for(row)]);
    if (completed_for(row) == CHOICES) {
        write_choices(out, row);
        buffer_push(out, '\'');
    }
    buffer_printf(out, " ;;\n");
}

static void write_bash(struct buffer *out) {
    buffer_printf(out, "# shellcheck shell=bash\n"
                       "_runnel() {\n"
                       "    local word=${COMP_WORDS[COMP_CWORD]} words=\n"
                       "    case ${COMP_WORDS[COMP_CWORD - 1]} in\n");
    for (const struct option_row *row = option_rows; row->name; row++)
        if (needs_value(row))
            write_bash_case(out, row);
    buffer_printf(out, "    --help | -h) words='");
    write_topics(out);
    buffer_printf(out, "' ;;\n    *) if [[ $word == -* ]]; then\n        words='");
    for (const struct option_row *row = option_rows; row->name; row++)
        buffer_printf(out, " --%s", row->name);
    buffer_printf(out, "'\n    elif ((COMP_CWORD == 1)); then\n        words='");
    write_stages(out);
    buffer_printf(out, "'\n    fi ;;\n"
                       "    esac\n"
                       "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
                       "}\n"
                       "complete -o default -F _runnel runnel\n");
}

static void write_zsh_option(struct buffer *out, const struct option_row *row, bool by_letter) {
    static const char *const actions[] = {
        [NOTHING] = " ", [FILES] = "_files", [DIRECTORIES] = "_files -/", [CHOICES] = "("};
    if (by_letter)
        buffer_printf(out, "  '*-%c%s[%s]", row->letter, needs_value(row) ? "+" : "", row->summary);
    else
        buffer_printf(out, "  '*--%s%s[%s]", row->name, needs_value(row) ? "=" : "", row->summary);
    if (needs_value(row))
        buffer_printf(out, ":%s:%s", row->name, actions[completed_for(row)]);
    if (row->argument && completed_for(row) == CHOICES) {
        write_choices(out, row);
        buffer_push(out, ')');
    }
    buffer_printf(out, "' \\\n");
}

static void write_zsh(struct buffer *out) {
    buffer_printf(out, "#compdef runnel\nlocal first='1:pipeline:(");
    write_stages(out);
    buffer_printf(out, ")'\n(( ${words[(I)-h|--help]} )) && first='1:topic:(");
    write_topics(out);
    buffer_printf(
        out,
        ")'\n(( ${words[(I)-f|--from-file*]} )) && first='1:file:_files'\n_arguments -s -S \\\n");
    for (const struct option_row *row = option_rows; row->name; row++) {
        write_zsh_option(out, row, false);
        if (row->letter)
            write_zsh_option(out, row, true);
    }
    buffer_printf(out, "  \"$first\" '*:file:_files'\n");
}

static void write_fish(struct buffer *out) {
    static const char *const actions[] = {[NOTHING] = "-x",
                                          [FILES] = "-r",
                                          [DIRECTORIES] = "-xa '(__fish_complete_directories)'",
                                          [CHOICES] = "-xa '"};
    for (const struct option_row *row = option_rows; row->name; row++) {
        buffer_printf(out, "complete -c runnel -l %s -d '%s'", row->name, row->summary);
        if (row->letter)
            buffer_printf(out, " -s %c", row->letter);
        if (needs_value(row))
            buffer_printf(out, " %s", actions[completed_for(row)]);
        if (row->argument && completed_for(row) == CHOICES) {
            write_choices(out, row);
            buffer_push(out, '\'');
        }
        buffer_push(out, '\n');
    }
    buffer_printf(out, "complete -c runnel -n __fish_use_subcommand -fa '");
    write_stages(out);
    buffer_printf(out, "'\ncomplete -c runnel -n '__fish_contains_opt -s h help' -fa '");
    write_topics(out);
    buffer_printf(out, "'\n");
}

bool completions_write(struct buffer *out, const char *shell) {
    static const struct {
        const char *name;
        void (*write)(struct buffer *out);
    } shells[] = {{"bash", write_bash}, {"zsh", write_zsh}, {"fish", write_fish}};
    for (size_t i = 0; i < COUNT_OF(shells); i++) {
        if (strcmp(shell, shells[i].name) == 0) {
            shells[i].write(out);
            return true;
        }
    }
    return false;
}
