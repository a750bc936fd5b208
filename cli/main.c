/* Wiring: the command line to a program, and that to a run or to one of the answers that read
 * nothing. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/completions.h"
#include "cli/exec/child.h"
#include "cli/help.h"
#include "cli/input/inputs.h"
#include "cli/options.h"
#include "cli/output/terminal.h"
#include "cli/query/explain.h"
#include "cli/query/limits.h"
#include "cli/report/diagnostics.h"
#include "core/base/memory.h"
#include "core/base/serial.h"
#include "core/os/file.h"

static void die_of_exhaustion(void) {
    children_end(SIGTERM);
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

static bool wants_color(enum color_choice choice, int descriptor) {
    const char *refusal = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    bool suits = !(refusal && refusal[0]) && !(terminal && strcmp(terminal, "dumb") == 0);
    return choice == COLOR_ALWAYS || (choice == COLOR_AUTO && suits && isatty(descriptor));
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
    struct output_style *style = &options->program.style;
    diagnostics_use_color(wants_color(options->color, STDERR_FILENO));
    style->color = wants_color(options->color, STDOUT_FILENO);
    style->utf8 = takes_utf8();
    style->terminal_width = terminal_width(STDOUT_FILENO);
    options->program.tables_groups = style->terminal_width > 0 && !options->has_format;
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

static bool read_pipeline_file(const struct options *options, struct slice *text) {
    enum { LONGEST_SCRIPT = 64 << 20 };
    if (!file_read_whole(options->pipeline_file, LONGEST_SCRIPT, options->arena, text)) {
        complain("%s: %s", options->pipeline_file,
                 errno == EFBIG ? "this is past the limit of 64 MiB for a pipeline"
                                : strerror(errno));
        return false;
    }
    slice_take(text, SLICE("\xef\xbb\xbf"));
    return true;
}

/* The operands from `first_input` on are the inputs. */
static bool build_from(struct options *options, struct slice text, size_t first_input,
                       struct program *program) {
    *program = (struct program){{.text = {arena_string(options->arena, text), text.size},
                                 .path = options->pipeline_file,
                                 .arena = options->arena},
                                options->scope,
                                program->catalog};
    program->scope.input_name = catalog_name;
    program->scope.inputs = program->catalog;
    options->input.operand_count = options->operand_count - first_input;
    options->input.operands =
        options->input.operand_count > 0 ? options->operands + first_input : NULL;
    return program_build(program, &options->program);
}

static bool looks_like_path(const char *operand) {
    return (ascii_is_word(operand[0]) || ascii_is_one_of(operand[0], "./~")) &&
           strpbrk(operand + 1, "./") && !strpbrk(operand, " |\"(");
}

/* A valid pipeline wins over a file of that name. False after a complaint. */
static bool make_program(struct options *options, struct program *program) {
    const char *first = options->operand_count > 0 ? options->operands[0] : NULL;
    struct slice text = slice_of(first ? first : "");
    if (options->pipeline_file && !read_pipeline_file(options, &text))
        return false;
    if (!options->pipeline_file && !first && isatty(STDIN_FILENO)) {
        complain(
            "there is nothing to read; the usage is runnel [OPTION]... [PIPELINE] [FILE]..., and --help has examples");
        return false;
    }
    if ((options->pipeline_file || first) &&
        build_from(options, text, !options->pipeline_file, program))
        return true;
    options->program.passes_all = !options->pipeline_file && (!first || input_is_readable(first));
    int error = errno;
    if (options->program.passes_all && options->program.tables_groups && !options->null_ended)
        options->program.style.format = OUTPUT_PRETTY;
    if (options->program.passes_all && build_from(options, text, 0, program))
        return true;
    if (!options->program.passes_all && !options->pipeline_file && first && looks_like_path(first))
        complain("%s: %s; and as a pipeline:", first, strerror(error));
    complain_of_mistake(&program->script);
    return false;
}

static int run_script(struct options *options) {
    struct catalog catalog;
    catalog_init(&catalog);
    struct program program = {.catalog = &catalog};
    int status = EXIT_ERROR;
    struct buffer text = {0};
    if (options->run.stats)
        serial_meter_start();
    serial_enter();
    bool made = make_program(options, &program);
    serial_leave();
    if (made && options->explain) {
        explain_write(&text, &program, &options->input,
                      options->run.threads ? options->run.threads : limits_threads(),
                      options->program.style.format == OUTPUT_JSON);
        status = print_and_release(&text);
    } else if (made) {
        status = launch(&program, &options->input, &options->run);
    }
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
