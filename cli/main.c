/* Wiring: the command line to a program, and that to a run or to one of the answers that read
 * nothing. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/completions.h"
#include "cli/exec/child.h"
#include "cli/explore/explore.h"
#include "cli/explore/screen.h"
#include "cli/help.h"
#include "cli/input/inputs.h"
#include "cli/options.h"
#include "cli/output/terminal.h"
#include "cli/query/explain.h"
#include "cli/query/limits.h"
#include "cli/report/messages.h"
#include "cli/run/console.h"
#include "core/base/memory.h"
#include "core/base/serial.h"
#include "core/os/file.h"

static void die_of_exhaustion(void) {
    children_end(SIGTERM);
    screen_close();
    file_write_all(STDERR_FILENO,
                   SLICE("runnel: out of memory; a lower --memory makes it spill sooner\n"));
    _exit(EXIT_ERROR);
}

static void prepare_process(void) {
    memory_on_exhaustion(die_of_exhaustion);
    limits_suit_address_space();
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    /* No file may get the number of a closed stream. Opened the wrong way round, it still fails. */
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

static bool allows_color(enum color_choice choice) {
    const char *refusal = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    bool suits = !(refusal && refusal[0]) && !(terminal && strcmp(terminal, "dumb") == 0);
    return choice == COLOR_ALWAYS || (choice == COLOR_AUTO && suits);
}

static bool wants_color(enum color_choice choice, int descriptor) {
    return choice == COLOR_ALWAYS || (allows_color(choice) && isatty(descriptor));
}

/* As the locale's name says, which need not be installed. */
static bool takes_utf8(void) {
    static const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *locale = getenv(variables[i]);
        if (locale && locale[0])
            return strcasestr(locale, "utf") != NULL;
    }
    return false;
}

static void suit_terminal(struct options *options) {
    struct output_style *style = &options->query.program.style;
    console.colors_messages = wants_color(options->color, STDERR_FILENO);
    style->color = wants_color(options->color, STDOUT_FILENO);
    if (!options->query.scope.raw)
        console_guard_terminals();
    style->utf8 = takes_utf8();
    style->terminal_width = terminal_width(STDOUT_FILENO);
    options->query.program.tables_groups =
        style->terminal_width > 0 && !options->query.program.has_format;
}

static int print_and_release(struct buffer *text) {
    bool written = file_write_all(STDOUT_FILENO, buffer_slice(text)) || errno == EPIPE;
    if (!written)
        complain("cannot write to stdout: %s", strerror(errno));
    buffer_release(text);
    return written ? EXIT_DONE : EXIT_ERROR;
}

static int answer_about_itself(const struct options *options) {
    struct buffer text = {0};
    if (options->help && options->operand_count > 0) {
        if (!help_write_topic(&text, options->operands[0], options->arena))
            return EXIT_ERROR;
    } else if (options->help) {
        help_write(&text);
    } else if (options->version) {
        buffer_append(&text, SLICE("runnel " RUNNEL_VERSION "\n"));
    } else if (!completions_write(&text, options->completions)) {
        complain("--completions needs bash, zsh or fish, not '%s'", options->completions);
        return EXIT_ERROR;
    }
    return print_and_release(&text);
}

/* It is code and not data, so --encoding and --raw do not apply to it. */
static bool read_pipeline_file(struct options *options, struct catalog *catalog,
                               struct slice *text) {
    enum { LONGEST_SCRIPT = 64 << 20 };
    struct side_lines lines;
    const char *failure =
        side_file_lines(&(struct side_files){catalog, &options->budget}, options->query.script_path,
                        LONGEST_SCRIPT, options->arena, &lines);
    if (failure || lines.size > LONGEST_SCRIPT) {
        complain("%s: %s", options->query.script_path,
                 failure ? failure : "this is past the limit of 64 MiB for a pipeline");
        return false;
    }
    char *to = arena_allocate(options->arena, lines.size);
    *text = (struct slice){to, lines.size};
    for (size_t i = 0; i < lines.count; i++) {
        to = mempcpy(to, lines.each[i].bytes, lines.each[i].size);
        *to++ = '\n';
    }
    return true;
}

static bool looks_like_path(const char *operand) {
    return (ascii_is_word(operand[0]) || ascii_is_one_of(operand[0], "./~")) &&
           strpbrk(operand + 1, "./") && !strpbrk(operand, " |\"(");
}

static void complain_of_mistake(const struct query *query) {
    struct buffer message = {0};
    message_write_mistake(&message, &query->program.script, console.colors_messages);
    console.tell(NULL, buffer_slice(&message));
    buffer_release(&message);
}

/* A valid pipeline wins over a file of that name. False after a complaint. */
static bool compile(struct options *options, struct slice text, struct catalog *catalog,
                    struct query *query) {
    struct program_settings *settings = &options->query.program;
    const char *first =
        options->operand_count > 0 && !options->query.script_path ? options->operands[0] : NULL;
    settings->passes_all = !first && !options->query.script_path;
    if (!settings->passes_all) {
        catalog->settings.operands = first ? options->operands + 1 : options->operands;
        catalog->settings.operand_count = options->operand_count - (first != NULL);
        if (query_compile(query, text, &options->query, catalog))
            return true;
        settings->passes_all = first && operand_is_readable(first);
        if (first && !settings->passes_all && looks_like_path(first))
            complain("%s: %s; and as a pipeline:", first, strerror(errno));
        if (!settings->passes_all) {
            complain_of_mistake(query);
            return false;
        }
        query_release(query);
    }
    if (settings->tables_groups && !options->null_ended)
        settings->style.format = &output_pretty;
    catalog->settings.operands = options->operands;
    catalog->settings.operand_count = options->operand_count;
    bool is_compiled = query_compile(query, text, &options->query, catalog);
    if (!is_compiled)
        complain_of_mistake(query);
    return is_compiled;
}

static int explain(const struct query *query) {
    const struct query_settings *settings = &query->settings;
    if (query->program.script.mistake) {
        complain("this plan depends on what a file holds, and --explain reads none");
        return EXIT_ERROR;
    }
    struct buffer text = {0};
    explain_write(&text, &query->program, &settings->input,
                  settings->program.threads ? settings->program.threads : limits_threads(),
                  settings->program.style.format == &output_json);
    return print_and_release(&text);
}

static int explore_from(const struct query *query, const struct options *options) {
    struct buffer text = {0};
    int status = explore(
        query, (struct explore_settings){allows_color(options->color), options->repeated}, &text);
    if (status == EXIT_DONE)
        return print_and_release(&text);
    if (text.size > 0)
        complain("%s", buffer_string(&text));
    buffer_release(&text);
    return status;
}

static int run_text(struct options *options, struct slice text, struct catalog *catalog) {
    struct query query;
    if (options->run.stats)
        serial_meter_start();
    serial_enter();
    bool is_compiled = compile(options, text, catalog, &query);
    serial_leave();
    int status = !is_compiled                      ? EXIT_ERROR
                 : options->explain                ? explain(&query)
                 : query.settings.program.explores ? explore_from(&query, options)
                                                   : launch(&query, &options->run);
    query_release(&query);
    return status;
}

static int run_script(struct options *options) {
    if (!options->query.script_path && options->operand_count == 0 && isatty(STDIN_FILENO)) {
        complain(
            "there is nothing to read; the usage is runnel [OPTION]... [PIPELINE] [FILE]..., and --help has examples");
        return EXIT_ERROR;
    }
    struct catalog catalog;
    options->catalog.threads = options->query.program.threads;
    catalog_init(&catalog, options->catalog, &options->budget);
    struct slice text = slice_of(options->operand_count > 0 ? options->operands[0] : "");
    bool has_text = !options->query.script_path || read_pipeline_file(options, &catalog, &text);
    int status = has_text ? run_text(options, text, &catalog) : EXIT_ERROR;
    catalog_release(&catalog);
    return status;
}

int main(int argc, char **argv) {
    prepare_process();
    struct arena arena = {0};
    struct options options;
    int status = EXIT_ERROR;
    if (options_read(&options, &arena, argc, argv)) {
        suit_terminal(&options);
        status = options.help || options.version || options.completions
                     ? answer_about_itself(&options)
                     : run_script(&options);
    }
    arena_release(&arena);
    /* NFS tells of a full disk only now. */
    if (close(STDOUT_FILENO) != 0 && status != EXIT_ERROR) {
        complain("cannot write to stdout: %s", strerror(errno));
        return EXIT_ERROR;
    }
    return status;
}
