#include "cli/run/launch.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/follow/follow.h"
#include "cli/output/files.h"
#include "cli/output/terminal.h"
#include "cli/query/limits.h"
#include "cli/report/diagnostics.h"
#include "cli/report/report.h"
#include "cli/run/meters.h"
#include "cli/run/supervisor.h"
#include "cli/state/state.h"
#include "core/sched/pool.h"
#include "core/sched/vthread.h"
#include "core/stream/evaluate.h"

struct launch {
    struct program *program;
    const struct run_settings *settings;
    struct inputs inputs;
    struct scheduler *scheduler;
    int64_t deadline; /* of --timeout */
    struct report report;

    struct run run;
    struct supervisor supervisor;
    struct meters meters;
};

static bool output_can_hang_up(const struct program *program) {
    struct stat status;
    return !program->gate.label && fstat(STDOUT_FILENO, &status) == 0 &&
           (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

/* A pipeline that never waits for the clock or a command starts no thread for them. */
static bool start_carrier(struct launch *launch) {
    const struct run_settings *settings = launch->settings;
    bool follows = launch->inputs.settings.follows;
    if (!launch->program->has_relays && !follows && settings->timeout == NEVER &&
        settings->idle_timeout == NEVER)
        return true;
    bool catches_signals = follows || launch->program->runs_commands;
    launch->supervisor.signals = catches_signals ? supervisor_catch_signals() : -1;
    if ((!catches_signals || launch->supervisor.signals >= 0) && scheduler_start(launch->scheduler))
        launch->run.carrier = carrier_start(launch->scheduler);
    if (!launch->run.carrier)
        complain("cannot start the threads that keep time: %s", strerror(errno));
    return launch->run.carrier != NULL;
}

static void run_pipeline(struct launch *launch) {
    struct program *program = launch->program;
    struct carrier *carrier = launch->run.carrier;
    int output = output_can_hang_up(program) ? STDOUT_FILENO : -1;
    struct follow *follow =
        launch->inputs.settings.follows ? follow_start(&launch->inputs, carrier) : NULL;
    struct spliterator *source =
        follow ? follow_source(follow) : inputs_source(&launch->inputs, carrier ? -1 : output);
    launch->supervisor.source = source;
    launch->supervisor.output = output;
    if (carrier)
        supervisor_start(&launch->supervisor);
    evaluate(&program->plan, source, &launch->run);
    if (carrier)
        supervisor_stop(&launch->supervisor);
    spliterator_destroy(source);
    if (follow)
        follow_stop(follow);
}

/* A state that lacks some of its input is left without its end, so that it cannot be merged. */
static bool finish_state(struct launch *launch) {
    const struct report *report = &launch->report;
    const struct supervisor *supervisor = &launch->supervisor;
    bool whole = !report->has_error && !report->cut_off && !report->job_failed &&
                 !supervisor->timed_out && !supervisor->abandoned;
    if (!launch->program->state_writer || !whole ||
        state_writer_finish(launch->program->state_writer, &report->ledger) || errno == EPIPE)
        return true;
    complain("cannot write to stdout: %s", strerror(errno));
    return false;
}

/* After an early stop, `tee` may still hold some of what it has passed on. */
static bool finish_files(const struct program *program) {
    bool written = true;
    for (size_t i = 0; i < program->out_files_count; i++) {
        struct out_files *files = program->out_files[i];
        written &= out_files_flush(files);
        if (files->failure[0])
            complain("'tee' %s", files->failure);
    }
    return written;
}

static int conclude(struct launch *launch) {
    struct report *report = &launch->report;
    const struct supervisor *supervisor = &launch->supervisor;
    const struct gate *gate = &launch->program->gate;
    report_trouble(report, !launch->program->state_writer && !supervisor->abandoned);
    bool written = finish_files(launch->program) && finish_state(launch);
    bool saw_all = !report->has_error && !supervisor->timed_out && !supervisor->signal;
    bool gate_failed = gate->label && (gate->found || saw_all) && !report_gate_passed(report, gate);
    bool read_nothing =
        gate->label && !gate_failed && !gate->found && report_read_nothing(report, gate);
    if (report->has_error || !written || read_nothing)
        return EXIT_ERROR;
    if (gate_failed || report->job_failed)
        return EXIT_FAILED;
    if (supervisor->timed_out && gate->label && !gate->found)
        complain("'%s' had no verdict when the time ran out", gate->label);
    return supervisor->timed_out ? EXIT_TIMED_OUT : EXIT_DONE;
}

/* Each thread has some blocks in hand, so a small budget is not enough for many. */
static size_t usable_threads(const struct launch *launch) {
    enum { ALWAYS_USABLE = 4, BLOCKS_FOR_EACH = 16 };
    /* Reading the quotas takes longer than a small input does. */
    bool is_small =
        launch->inputs.size < DEFAULT_BLOCK_SIZE || launch->inputs.pushdown.last < BATCH_RECORDS;
    size_t threads = launch->settings->threads ? launch->settings->threads
                     : is_small                ? size_min(pool_usable_processors(), MAX_THREADS)
                                               : limits_threads();
    size_t for_each = BLOCKS_FOR_EACH * launch->inputs.settings.block_size;
    return threads <= ALWAYS_USABLE
               ? threads
               : size_min(threads, size_max(budget_bytes() / for_each, ALWAYS_USABLE));
}

static void give_up_previews(void) {
    terminal_show_picture(
        SLICE("(the groups are past --memory, so they are shown only at the end)\n"));
}

static const struct previews *choose_previews(const struct launch *launch) {
    static const struct previews previews = {500 * MILLISECONDS, terminal_wants_picture,
                                             give_up_previews};
    const struct catalog *catalog = launch->program->catalog;
    bool is_live = launch->inputs.settings.follows;
    for (size_t i = 0; i < catalog->listed; i++)
        is_live |= !catalog_at(catalog, i)->is_file;
    const char *terminal = getenv("TERM");
    bool is_typed =
        isatty(STDIN_FILENO) && catalog->listed > 0 && input_is_stdin(catalog_at(catalog, 0));
    if (!launch->program->can_preview || !is_live || is_typed ||
        (terminal && strcmp(terminal, "dumb") == 0))
        return NULL;
    terminal_expect_pictures();
    return &previews;
}

static void prepare(struct launch *launch) {
    const struct run_settings *settings = launch->settings;
    struct program *program = launch->program;
    int64_t now = clock_now(&monotonic_clock);
    launch->inputs.reading.latest = now;

    launch->deadline = time_after(now, settings->timeout);
    launch->scheduler = scheduler_create(&monotonic_clock);
    report_init(&launch->report, &program->scope, launch->scheduler, settings->quiet);
    inputs_list(&launch->inputs, report_input, &launch->report);
    bool is_mixed = launch->inputs.settings.follows || program->pushdown.times.merge.stamps.keys;
    bool is_alone = program->catalog->listed == 1 && !catalog_at(program->catalog, 0)->found;
    program->catalog->last = is_mixed && !is_alone ? SIZE_MAX : program->catalog->listed - 1;
    if (program->warning && !settings->quiet)
        complain("%s", program->warning);
    launch->inputs.settings.threads = usable_threads(launch);
    launch->run = (struct run){
        .pool = pool_create(launch->inputs.settings.threads),
        .splitter = settings->splitter,
        .memory = program->plan.count > 1 || settings->holds_output ? budget_bytes() : SIZE_MAX,
        .spill_directory = settings->temp_dir,
        .report = report_notes,
        .context = &launch->report,
        .previews = choose_previews(launch),
        .received = arena_zeroed(program->script.arena,
                                 program->pipeline.count * sizeof(atomic_uint_least64_t)),
    };
    launch->supervisor = (struct supervisor){.run = &launch->run,
                                             .reading = &launch->inputs.reading,
                                             .deadline = launch->deadline,
                                             .idle_timeout = settings->idle_timeout,
                                             .emits_results = launch->inputs.settings.follows,
                                             .signals = -1};
    launch->meters = (struct meters){.scheduler = launch->scheduler,
                                     .inputs = &launch->inputs,
                                     .started = now,
                                     .asked_for = settings->progress};
}

static void release(struct launch *launch) {
    if (launch->run.carrier)
        carrier_stop(launch->run.carrier);
    scheduler_destroy(launch->scheduler);
    pool_destroy(launch->run.pool);
    report_release(&launch->report);
    supervisor_release_signals(launch->supervisor.signals);
}

int launch(struct program *program, const struct input_settings *inputs,
           const struct run_settings *settings) {
    struct launch launch = {.program = program, .settings = settings};
    inputs_init(&launch.inputs, inputs, program->pushdown, program->catalog);
    prepare(&launch);

    int status = EXIT_ERROR;
    if (start_carrier(&launch)) {
        meters_start_progress(&launch.meters, !settings->quiet && !inputs->follows &&
                                                  !program->has_relays && !launch.run.previews);
        run_pipeline(&launch);
        if (launch.run.previews)
            terminal_show_picture(empty_slice);
        meters_stop_progress(&launch.meters);
        status = conclude(&launch);
        if (settings->stats)
            meters_write_stats(&launch.meters, program, launch.run.received);
    }
    release(&launch);
    if (launch.supervisor.signal)
        supervisor_die(launch.supervisor.signal);
    if (settings->drain && !launch.supervisor.timed_out)
        inputs_drain(&launch.inputs, launch.deadline, settings->idle_timeout);
    return status;
}
