/* Reading the command line by the table, and checking its options against each other. */
#include "cli/options.h"

#include <getopt.h>
#include <stdlib.h>
#include <time.h>

#include "cli/lang/habits.h"
#include "cli/query/limits.h"
#include "cli/report/diagnostics.h"
#include "cli/values/quantity.h"
#include "core/base/ascii.h"
#include "core/base/clock.h"
#include "core/stream/splitter.h"

/* Scripts may have these from when no other option started so. */
static const char *const kept_abbreviations[][2] = {{"b", "block-size"}, {"se", "separator"}};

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

static bool take_option(struct options *options, const struct option_row *row) {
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
    struct option names[MOST_OPTIONS + COUNT_OF(kept_abbreviations) + 1] = {{0}};
    size_t count = 0;
    for (size_t i = 0, size = strlen(letters); option_rows[i].name; i++) {
        const struct option_row *row = &option_rows[i];
        int takes = !row->argument                ? no_argument
                    : option_may_stand_alone(row) ? optional_argument
                                                  : required_argument;
        names[count++] = (struct option){row->name, takes, NULL, code_of(row)};
        for (size_t kept = 0; kept < COUNT_OF(kept_abbreviations); kept++)
            if (strcmp(kept_abbreviations[kept][1], row->name) == 0)
                names[count++] =
                    (struct option){kept_abbreviations[kept][0], takes, NULL, code_of(row)};
        if (row->letter)
            letters[size++] = row->letter;
        if (row->letter && row->argument)
            letters[size++] = ':';
    }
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
    if (options->partial && options->merge)
        return "--partial and --merge cannot be used together";
    if (options->input.from_end && !options->input.follows)
        return "--from-end needs --follow";
    if (options->input.tail != ALL_RECORDS && (options->input.from_end || options->merge))
        return "--tail cannot be used with --from-end or --merge";
    if (options->program.times.slack >= 0 && !options->since && !options->until)
        return "--seek needs --since or --until";
    if (options->input.follows && (options->partial || options->merge))
        return "a state is of a whole input, so --follow cannot be used with --partial or --merge";
    return NULL;
}

/* This comes last, as it needs the zone and the order of dates. False after a complaint. */
static bool read_bound(struct options *options, const char *name, const char *written,
                       const struct instant **bound) {
    if (!written)
        return true;
    struct instant *instant = ARENA_NEW(options->arena, struct instant);
    *bound = instant;
    struct slice text = ascii_trim(arena_copy(options->arena, slice_of(written)));
    struct slice rest = text;
    enum time_fit fit = calendar_take(&options->scope.calendar, &rest, instant);
    if (fit == TIME_FITS && rest.size == 0)
        return true;
    struct number seconds;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    /* 10:30 would be a duration too, and a number alone might be a year. */
    if (text.size > 0 && !slice_has(text, ':') && ascii_is_letter(slice_end(text)[-1]) &&
        quantity_read_duration(text, &seconds) && seconds.real >= 0 &&
        instant_from_nanos(instant_nanos((struct instant){now.tv_sec, (uint32_t)now.tv_nsec}) -
                               seconds_to_nanos(&seconds),
                           instant))
        return true;
    complain("--%s needs %s, not '%s'", name,
             fit == TIME_NEEDS_ORDER
                 ? "--date-order, or a date with the year in front"
                 : "a time such as '2026-03-14 10:00', or a duration before now such as 15m",
             written);
    return false;
}

static bool read_bounds(struct options *options) {
    struct time_settings *times = &options->program.times;
    if (!read_bound(options, "since", options->since, &times->since) ||
        !read_bound(options, "until", options->until, &times->until))
        return false;
    bool is_backwards =
        times->since && times->until && instant_compare(*times->since, *times->until) > 0;
    if (is_backwards)
        complain("--since is after --until, so no line could be in the range");
    return !is_backwards;
}

/* Hands each room what it has in common with the others. */
static void share_settings(struct options *options) {
    struct input_settings *input = &options->input;
    struct program_settings *program = &options->program;
    input->terminator = program->style.terminator = options->null_ended ? '\0' : '\n';
    input->raw = options->scope.raw;
    options->run.splitter = (struct splitter){input->terminator, input->raw};
    /* States are lines of ASCII, whatever their records were. */
    if (options->merge) {
        input->terminator = '\n';
        input->raw = input->json = false;
        input->codec.encoding = NULL;
    }
    program->mode = options->partial ? MODE_PARTIAL : options->merge ? MODE_MERGE : MODE_WHOLE;
    program->optimizes = !options->as_written;
    program->follows = input->follows;
    program->memory = options->scope.memory = budget_bytes;
    program->threads = options->run.threads;
    program->skipping_option = input->from_end              ? "--from-end"
                               : input->tail != ALL_RECORDS ? "--tail"
                                                            : NULL;
    program->splitter = input_splitter(input);
    options->run.holds_output = program->style.format == OUTPUT_TABLE;
    budget_set(options->memory);
}

bool options_read(struct options *options, struct arena *arena, int argc, char **argv) {
    const char *temp_dir = getenv("TMPDIR");
    *options = (struct options){.arena = arena,
                                .scope = {.separator = empty_slice, .calendar.now = time(NULL)},
                                .input = {.codec.memory = budget_bytes,
                                          .tail = ALL_RECORDS,
                                          .block_size = DEFAULT_BLOCK_SIZE},
                                .program.times.slack = -1,
                                .run = {.temp_dir = temp_dir && temp_dir[0] ? temp_dir : "/tmp",
                                        .timeout = NEVER,
                                        .idle_timeout = NEVER}};
    if (!take_arguments(options, argc, argv))
        return false;
    const char *conflict = find_conflict(options);
    if (conflict)
        complain("%s", conflict);
    share_settings(options);
    return !conflict && read_bounds(options);
}
