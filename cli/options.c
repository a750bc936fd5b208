/* Reading the command line by the table, and checking its options against each other. */
#include "cli/options.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <time.h>

#include "cli/lang/habits.h"
#include "cli/query/limits.h"
#include "cli/run/console.h"
#include "cli/values/quantity.h"
#include "core/base/ascii.h"
#include "core/base/clock.h"
#include "core/base/scan.h"
#include "core/os/file.h"
#include "core/stream/splitter.h"

enum { OPERAND = 1, FIRST_CODE = 256 };

/* What getopt_long returns for the row. */
static int code_of(const struct option_row *row) {
    return row->letter ? row->letter : FIRST_CODE + (int)(row - option_rows);
}

static const struct option_row *row_of(int code) {
    for (const struct option_row *row = option_rows; row->name; row++)
        if (code_of(row) == code)
            return row;
    return NULL;
}

/* The explorer says for itself what these would. */
static void note_for_command(struct options *options, const struct option_row *row) {
    static const char *const own[] = {"explore", "from-file", "follow", "from-end", "by-time"};
    for (size_t i = 0; i < COUNT_OF(own); i++)
        if (strcmp(row->name, own[i]) == 0)
            return;
    struct buffer words = {0};
    buffer_append(&words, options->repeated);
    buffer_printf(&words, "--%s%s%s%c", row->name, optarg ? "=" : "", optarg ? optarg : "", '\0');
    options->repeated = arena_copy(options->arena, buffer_slice(&words));
    buffer_release(&words);
}

static bool take_option(struct options *options, const struct option_row *row) {
    note_for_command(options, row);
    void *member = (char *)options + row->offset;
    const char *expected = row->take ? row->take(options, optarg) : NULL;
    if (expected)
        complain("--%s needs %s, not '%s'", row->name, expected, optarg);
    if (!row->take && row->argument)
        *(const char **)member = optarg;
    else if (!row->take)
        *(bool *)member = true;
    return !expected;
}

static void refuse_option(struct arena *arena, int code, const char *word) {
    const struct option_row *row = row_of(optopt);
    if (row) {
        complain(code == ':' ? "--%s needs a value; see --help" : "--%s takes no value; see --help",
                 row->name);
        return;
    }
    const char *written = optopt ? arena_printf(arena, "-%c", optopt)
                                 : arena_printf(arena, "%.*s", (int)strcspn(word, "="), word);
    const char *advice = habit_advice(HABIT_OPTION, slice_of(written), empty_slice);
    if (advice) {
        complain("there is no option '%s'; %s", written, advice);
        return;
    }
    const char *meanings = NULL;
    for (row = option_rows; row->name && !optopt; row++)
        if (slice_starts(slice_of(row->name), slice_of(written + strlen("--"))))
            meanings = arena_printf(arena, "%s%s--%s", meanings ? meanings : "",
                                    meanings ? " or " : "", row->name);
    if (meanings) {
        complain("'%s' may be %s; write it out", written, meanings);
        return;
    }
    struct suggestion suggestion = {.name = slice_of(written)};
    for (row = option_rows; row->name && !optopt; row++)
        suggestion_consider(&suggestion, slice_of(arena_printf(arena, "--%s", row->name)));
    complain("there is no option '%s'%s", written,
             suggestion.best.size > 0 ? suggestion_text(&suggestion, arena)
                                      : "; --help lists them");
}

static bool take_arguments(struct options *options, int argc, char **argv) {
    /* With "-", operands come in their places, whatever POSIXLY_CORRECT says. */
    char letters[2 * MOST_OPTIONS + 3] = "-:";
    struct option names[MOST_OPTIONS + 1] = {{0}};
    size_t count = 0;
    for (size_t i = 0, size = strlen(letters); option_rows[i].name; i++) {
        const struct option_row *row = &option_rows[i];
        int takes = !row->argument                ? no_argument
                    : option_may_stand_alone(row) ? optional_argument
                                                  : required_argument;
        names[count++] = (struct option){row->name, takes, NULL, code_of(row)};

        if (row->letter)
            letters[size++] = row->letter;
        if (row->letter && row->argument)
            letters[size++] = ':';
    }
    optind = 0;
    for (int code; (code = getopt_long(argc, argv, letters, names, NULL)) != -1;) {
        const struct option_row *row = row_of(code);
        if (code == OPERAND) {
            ARENA_PUSH(options->arena, options->operands, options->operand_count, optarg);
        } else if (!row) {
            refuse_option(options->arena, code, argv[optind - 1]);
            return false;
        } else if (!take_option(options, row)) {
            return false;
        }
    }
    for (int i = optind; i < argc; i++)
        ARENA_PUSH(options->arena, options->operands, options->operand_count, argv[i]);
    return true;
}

static const char *find_conflict(const struct options *options) {
    const struct bounds *bounds = &options->query.program.times.bounds;
    if (options->partial && options->merge)
        return "--partial and --merge cannot be used together";
    if (options->query.program.explores && (options->partial || options->merge))
        return "--explore reads logs, so it cannot be used with --partial or --merge";
    if (options->query.baseline_count > 0 && (options->partial || options->merge))
        return "--baseline cannot be used with --partial or --merge";
    if (options->query.input.from_end && !options->catalog.follows)
        return "--from-end needs --follow";
    if (options->query.input.tail != ALL_RECORDS &&
        (options->query.input.from_end || options->merge))
        return "--tail cannot be used with --from-end or --merge";
    if (options->query.program.times.slack >= 0 && !bounds->since.written && !bounds->until.written)
        return "--seek needs --since or --until";
    if (options->catalog.follows && (options->partial || options->merge))
        return "a state is of a whole input, so --follow cannot be used with --partial or --merge";
    return NULL;
}

static bool read_bounds(struct options *options) {
    const char *fault = bounds_resolve(&options->query.program.times.bounds,
                                       options->query.scope.calendar, time(NULL), options->arena);
    if (fault)
        complain("%s", fault);
    return !fault;
}

/* Each line is as if it were one word of the command line, or two if a blank follows the name. */
static bool take_configured(struct options *options, char *program) {
    enum { LONGEST_FILE = 1 << 20 };
    const char *path = getenv("RUNNEL_CONFIG");
    struct slice text = empty_slice;
    if (path && path[0] && !file_read_whole(path, LONGEST_FILE, options->arena, &text)) {
        complain("RUNNEL_CONFIG: %s: %s", path, strerror(errno));
        return false;
    }
    slice_take(&text, SLICE("\xef\xbb\xbf"));
    for (size_t number = 1; text.size > 0; number++) {
        struct slice line = ascii_trim(take_until(&text, '\n'));
        if (line.size == 0 || line.bytes[0] == '#')
            continue;
        char *words[] = {program, arena_string(options->arena, line), NULL, NULL};
        char *gap = words[1] + strcspn(words[1], " \t=");
        if (*gap == ' ' || *gap == '\t') {
            *gap++ = '\0';
            words[2] = gap + strspn(gap, " \t");
        }
        if (!take_arguments(options, words[2] ? 3 : 2, words) || options->operand_count > 0) {
            complain("%s:%zu: RUNNEL_CONFIG needs one option on each line, such as --tz=UTC", path,
                     number);
            return false;
        }
    }
    options->repeated = empty_slice;
    options->has_zone = false; /* so the command line may name another */
    return true;
}

/* Hands each room what it has in common with the others. */
static void share_settings(struct options *options) {
    struct input_settings *input = &options->query.input;
    struct program_settings *program = &options->query.program;
    options->catalog.terminator = program->style.terminator = options->null_ended ? '\0' : '\n';
    input->raw = options->query.scope.raw;
    program->side_encoding = options->catalog.encoding;
    /* States are lines of ASCII, whatever their records were. */
    if (options->merge) {
        options->catalog.terminator = '\n';
        options->catalog.encoding = NULL;
        options->catalog.keeps_streams = true; /* their first line is needed to compile */
        input->raw = input->json = false;
    }
    program->mode = options->partial ? MODE_PARTIAL : options->merge ? MODE_MERGE : MODE_WHOLE;
    program->optimizes = !options->as_written;
    program->is_endless = options->catalog.follows && options->run.timeout == NEVER &&
                          options->run.idle_timeout == NEVER;
    program->skipping_option = input->from_end              ? "--from-end"
                               : input->tail != ALL_RECORDS ? "--tail"
                                                            : NULL;
}

bool options_read(struct options *options, struct arena *arena, int argc, char **argv) {
    const char *temp_dir = getenv("TMPDIR");
    *options =
        (struct options){.arena = arena,
                         .repeated = empty_slice,
                         .budget = {.find_limit = limits_memory,
                                    .spill_directory = temp_dir && temp_dir[0] ? temp_dir : "/tmp"},
                         .query = {.scope = {.separator = empty_slice},
                                   .program = {.times.slack = -1, .style.format = &output_text},
                                   .input = {.tail = ALL_RECORDS}},
                         .run = {.timeout = NEVER, .idle_timeout = NEVER}};
    if (!take_configured(options, argv[0]) || !take_arguments(options, argc, argv))
        return false;
    if (!options->query.scope.calendar.zone_given)
        calendar_assume_zone(&options->query.scope.calendar, zone_of_machine(arena));
    const char *conflict = find_conflict(options);
    if (conflict)
        complain("%s", conflict);
    share_settings(options);
    return !conflict && read_bounds(options);
}
