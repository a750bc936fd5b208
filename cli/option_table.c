/* The options: a row for each, and the readers of their values. */
#include "cli/options.h"

#include "cli/input/codecs.h"
#include "cli/lang/log_names.h"
#include "cli/query/limits.h"
#include "cli/values/quantity.h"
#include "core/base/ascii.h"
#include "core/base/clock.h"
#include "core/stream/splitter.h"
#include <sys/stat.h>

static struct slice padded(const struct options *options, const char *text) {
    return arena_copy(options->arena, slice_of(text));
}

static bool read_whole_number(const char *text, int64_t lowest, int64_t highest, int64_t *whole) {
    struct number number;
    if (!number_read(slice_of(text), &number) || number.kind != NUMBER_INTEGER)
        return false;
    *whole = number.integer;
    return number.integer >= lowest && number.integer <= highest;
}

static bool read_size(const struct options *options, const char *text, size_t *size) {
    struct number bytes;
    if (!quantity_read_size(padded(options, text), &bytes) || bytes.real < 1)
        return false;
    *size = bytes.real < (double)(SIZE_MAX / 4) ? (size_t)bytes.real : SIZE_MAX / 4;
    return true;
}

static const char *read_span(const char *text, int64_t *span) {
    struct number seconds;
    if (!quantity_read_duration(slice_of(text), &seconds) || seconds.real <= 0)
        return "a duration above zero, such as 250ms, 5s or 2m";
    *span = span_of_seconds(seconds.real);
    return NULL;
}

/* The index of `text` among the names, or their count. */
static size_t choice_of(const char *text, const char *const *names, size_t count) {
    size_t index = 0;
    while (index < count && !ascii_equal_caseless(slice_of(text), slice_of(names[index])))
        index++;
    return index;
}

static const char *take_threads(struct options *options, const char *argument) {
    int64_t threads = 0;
    if (!read_whole_number(argument, 1, MAX_THREADS, &threads))
        return "a number from 1 to 1024";
    options->query.program.threads = (size_t)threads;
    return NULL;
}

static const char *take_pipeline_file(struct options *options, const char *argument) {
    bool is_second = options->query.script_path != NULL;
    options->query.script_path = argument;
    return is_second ? "to be given only once, with the whole pipeline in one file" : NULL;
}

static const char *take_baseline(struct options *options, const char *argument) {
    ARENA_PUSH(options->arena, options->query.baselines, options->query.baseline_count,
               arena_string(options->arena, slice_of(argument)));
    return NULL;
}

static const char *take_separator(struct options *options, const char *argument) {
    options->query.scope.separator =
        padded(options, strcmp(argument, "\\t") == 0 ? "\t" : argument);
    struct stat status;
    if (strlen(argument) > 2 && stat(argument, &status) == 0 &&
        (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) && argument[strspn(argument, "./")])
        return "what parts the columns (--follow follows a file, as tail -F does)";
    return argument[0] ? NULL : "at least one byte";
}

static const char *take_variable(struct options *options, const char *argument) {
    size_t size = 0;
    while (ascii_is_word(argument[size]) || (unsigned char)argument[size] >= 0x80)
        size++;
    if (size == 0 || argument[size] != '=' || ascii_is_digit(argument[0]))
        return "NAME=VALUE, where the name starts with a letter";
    struct variable variable = {{argument, size}, padded(options, argument + size + 1)};
    ARENA_PUSH(options->arena, options->query.scope.variables, options->query.scope.variable_count,
               variable);
    return NULL;
}

static const char *take_format(struct options *options, const char *argument) {
    const struct output_format *const *format = output_formats;
    while (*format && !ascii_equal_caseless(slice_of(argument), slice_of((*format)->name)))
        format++;
    options->query.program.style.format = *format;
    options->query.program.has_format = true;
    return *format ? NULL : arena_printf(options->arena, "one of %s", OUTPUT_CHOICES);
}

static const char *take_color(struct options *options, const char *argument) {
    static const char *const names[] = {"auto", "always", "never"};
    size_t choice = choice_of(argument, names, COUNT_OF(names));
    options->color = (enum color_choice)(choice % COUNT_OF(names));
    return choice < COUNT_OF(names) ? NULL : "auto, always or never";
}

static const char *take_encoding(struct options *options, const char *argument) {
    options->catalog.encoding = argument;
    return argument[0] && codec_knows_encoding(argument) ? NULL : "a name that 'iconv -l' lists";
}

static const char *take_zone(struct options *options, const char *argument) {
    struct calendar *general = &options->query.scope.calendar;
    const char *equals = strrchr(argument, '=');
    struct zone_rule rule = {equals ? arena_string(options->arena, slice_between(argument, equals))
                                    : NULL};
    if (!calendar_set_zone(&rule.calendar, equals ? equals + 1 : argument))
        return "a zone such as UTC, +02:00 or Europe/Berlin (names need tzdata)";
    if (!equals && options->has_zone && !calendar_same_zone(general, &rule.calendar))
        return "PATTERN=ZONE, as there is a zone for all inputs already";
    if (equals)
        ARENA_PUSH(options->arena, options->query.zones.each, options->query.zones.count, rule);
    else
        calendar_copy_zone(general, &rule.calendar);
    options->has_zone |= !equals;
    return NULL;
}

static const char *take_year(struct options *options, const char *argument) {
    int64_t year = 0;
    if (!read_whole_number(argument, 1, 9999, &year))
        return "a year such as 2026";
    options->query.scope.calendar.year = (int)year;
    return NULL;
}

static const char *take_date_order(struct options *options, const char *argument) {
    static const char *const names[] = {"dmy", "mdy", "ymd"};
    size_t choice = choice_of(argument, names, COUNT_OF(names));
    options->query.scope.calendar.order = (enum date_order)(ORDER_DMY + choice % COUNT_OF(names));
    return choice < COUNT_OF(names) ? NULL : "dmy, mdy or ymd";
}

static const char *take_tail(struct options *options, const char *argument) {
    int64_t count = 0;
    if (!read_whole_number(argument, 0, INT64_MAX, &count))
        return "a number of lines";
    options->query.input.tail = (uint64_t)count;
    return NULL;
}

static const char *take_seek(struct options *options, const char *argument) {
    struct number seconds = number_of_integer(60);
    if (argument && (!quantity_read_duration(slice_of(argument), &seconds) || seconds.real < 0))
        return "a duration, such as 5s or 2m";
    options->query.program.times.slack = seconds.real > 0 ? span_of_seconds(seconds.real) : 0;
    return NULL;
}

static const char *take_replacement(struct options *options, const char *argument) {
    for (enum role role = ROLE_TIME; role < ROLES; role++) {
        struct slice rest = slice_of(argument);
        if (slice_take(&rest, slice_of(role_names[role])) &&
            slice_starts(ascii_trim(rest), SLICE("="))) {
            options->query.scope.replacements[role] = argument;
            return NULL;
        }
    }
    return "time=EXPR, level=EXPR or message=EXPR";
}

static const char *take_timeout(struct options *options, const char *argument) {
    return read_span(argument, &options->run.timeout);
}

static const char *take_idle_timeout(struct options *options, const char *argument) {
    return read_span(argument, &options->run.idle_timeout);
}

static const char *take_memory(struct options *options, const char *argument) {
    size_t limit = 0;
    bool is_read = read_size(options, argument, &limit);
    options->budget.limit = limit;
    return is_read ? NULL : "a size such as 64M or 2G";
}

static const char *take_block_size(struct options *options, const char *argument) {
    bool read = read_size(options, argument, &options->query.input.block_size);
    return read && options->query.input.block_size <= MAX_BLOCK_SIZE ? NULL
                                                                     : "a size from 1 to 64M";
}

#define TAKEN_BY(function) function, 0
#define KEPT_IN(member) NULL, offsetof(struct options, member)
#define FLAG(member) NULL, KEPT_IN(member)

// clang-format off
const struct option_row option_rows[] = {
    {"separator", 'F', "SEP", TAKEN_BY(take_separator), "split columns at each SEP, not at blanks",
     .heading = "To say how the input is written"},
    {"null", 'z', FLAG(null_ended), "read and write records that end with NUL"},
    {"json", 0, FLAG(query.input.json), "read JSON values in any layout, not lines"},
    {"encoding", 0, "NAME", TAKEN_BY(take_encoding), "convert the input from this encoding"},
    {"lines", 0, FLAG(query.program.reads_lines), "read lines, even if the pipeline asks about a log"},
{"raw", 0, FLAG(query.scope.raw), "keep CRs and byte-order marks; leave CSV formulas be"},
    {"with", 0, "NAME=EXPR", TAKEN_BY(take_replacement), "say where time, level or message is"},
    {"tz", 0, "ZONE", TAKEN_BY(take_zone), "your zone; or as PATTERN=ZONE, that of some inputs"},
    {"date-order", 0, "dmy|mdy|ymd", TAKEN_BY(take_date_order), "how to read dates such as 03/04/2026"},
    {"year", 0, "N", TAKEN_BY(take_year), "the year of times that have none"},
    {"since", 0, "T", KEPT_IN(query.program.times.bounds.since.written), "keep lines from this time, or this long ago, on",
     .heading = "To pick a part of it, or watch it live"},
    {"until", 0, "T", KEPT_IN(query.program.times.bounds.until.written), "keep lines before this time"},
    {"seek", 0, "[=SLACK]", TAKEN_BY(take_seek), "the times are in order: find those by bisection"},
    {"by-time", 0, FLAG(query.program.times.merges), "merge the inputs by time"},
    {"tail", 0, "N", TAKEN_BY(take_tail), "start each input at its last N lines"},
    {"explore", 'x', FLAG(query.program.explores), "browse the input, and build the pipeline as you go"},
    {"follow", 0, FLAG(catalog.follows), "wait for more lines, through rotation"},
    {"from-end", 0, FLAG(query.input.from_end), "with --follow, skip what is there"},
    {"timeout", 0, "D", TAKEN_BY(take_timeout), "end the input after D, and exit with 124"},
    {"idle-timeout", 0, "D", TAKEN_BY(take_idle_timeout), "likewise after D with no line"},
    {"output", 'o', OUTPUT_CHOICES, TAKEN_BY(take_format), "the format", .heading = "To write the result, or use it in a script"},
    {"color", 0, "auto|always|never", TAKEN_BY(take_color), "when to use colours"},
    {"partial", 0, FLAG(partial), "write a state that --merge can combine"},
    {"merge", 0, FLAG(merge), "read such states, and finish the pipeline"},
    {"from-file", 'f', "FILE", TAKEN_BY(take_pipeline_file), "read the pipeline from FILE"},
    {"arg", 0, "NAME=VALUE", TAKEN_BY(take_variable), "define $NAME"},
    {"baseline", 0, "FILE", TAKEN_BY(take_baseline), "what new, digest and changes compare with"},
    {"strict", 0, FLAG(query.scope.strict), "make the first trouble with the input an error"},
    {"quiet", 'q', FLAG(query.quiet), "do not report such trouble"},
    {"drain", 0, FLAG(run.drain), "after an early stop, read stdin to its end"},
    {"dry-run", 0, FLAG(query.program.dry_run), "exec shows its commands, and tee writes nothing"},
    {"threads", 'j', "N", TAKEN_BY(take_threads), "worker threads (one for each CPU)",
     .heading = "To tune it, or learn more"},
    {"memory", 0, "SIZE", TAKEN_BY(take_memory), "spill to disk past this (a quarter of all)"},
    {"temp-dir", 0, "DIR", KEPT_IN(budget.spill_directory), "where to spill ($TMPDIR)"},
    {"block-size", 0, "SIZE", TAKEN_BY(take_block_size), "the most to read at a time (256K or 512K)"},
    {"no-optimize", 0, FLAG(as_written), "run every stage as written"},
    {"explain", 0, FLAG(explain), "print the plan and read nothing"},
    {"stats", 0, FLAG(run.stats), "report records, bytes and time on stderr"},
    {"progress", 0, FLAG(run.progress), "show a progress bar on stderr"},
    {"completions", 0, "bash|zsh|fish", KEPT_IN(completions), "print completions for a shell"},
    {"help", 'h', FLAG(help), "print this, or help on a stage or function"},
    {"version", 'V', FLAG(version), "print the version"},
    {0},
};
// clang-format on

_Static_assert(COUNT_OF(option_rows) <= MOST_OPTIONS, "getopt_long needs room for them");
