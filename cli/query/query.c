#include "cli/query/query.h"

#include <errno.h>
#include <limits.h>
#include <time.h>

#include "cli/follow/follow.h"
#include "cli/output/tee_files.h"
#include "cli/query/limits.h"
#include "cli/query/zone_check.h"
#include "cli/report/messages.h"
#include "cli/state/state.h"
#include "core/base/serial.h"
#include "core/ops/relay.h"
#include "core/os/descriptors.h"
#include "core/sched/pool.h"
#include "core/sched/vthread.h"
#include "core/stream/evaluate.h"

/* Compiling. */

static const char *read_lines(void *context, const char *name, struct value *list) {
    struct query *query = context;
    struct side_lines lines;
    const char *failure =
        side_file_lines(&query->side_files, name, RECORD_LIMIT, &query->arena, &lines);
    if (failure || lines.size > RECORD_LIMIT)
        return failure ? failure : "it is past the limit of 256 MiB";
    if (!budget_claim(&query->budget, &(size_t){0},
                      lines.size + lines.count * sizeof(struct value)))
        return "it is past the memory budget; raise --memory";
    struct value *items = ARENA_ARRAY(&query->arena, struct value, lines.count);
    for (size_t i = 0; i < lines.count; i++)
        items[i] = value_of_text(lines.each[i]);
    *list = value_of_list(items, lines.count);
    return NULL;
}

static bool build(struct query *query, bool reads_files) {
    arena_release(&query->arena);
    query->budget.claimed = query->budget.taken = 0;
    struct program *program = &query->program;
    *program = (struct program){
        .script = {.text = {arena_string(&query->arena, query->text), query->text.size},
                   .path = query->settings.script_path,
                   .arena = &query->arena},
        .scope = query->settings.scope,
        .catalog = query->catalog,
        .receiver = &query->guarded,
        .baseline = &query->baseline.hoard,
        .side_files = reads_files ? &query->side_files : NULL};
    program->scope.budget = &query->budget;
    program->scope.input_name = catalog_name;
    program->scope.inputs = query->catalog;
    program->scope.read_lines = reads_files ? read_lines : NULL;
    program->scope.reading_context = query;
    program->scope.keeper = &clocks_keeper;
    program->scope.clocks = &query->clocks;
    program->scope.has_summers = program->scope.calendar.zone || query->settings.zones.count > 0;
    if (query->state_zone)
        calendar_assume_zone(&program->scope.calendar, query->state_zone);
    struct program_settings *settings = &query->settings.program;
    if (!program_build(program, settings))
        return false;
    /* Only the whole pipeline shows what its records are, and its first stage depends on that. */
    bool is_settled = settings->reads_entries || !program->takes_entries;
    settings->reads_entries |= !is_settled;
    return is_settled || build(query, reads_files);
}

static bool mistake_is_about_a_file(const struct program *program) {
    struct slice place = program->script.mistake_place;
    for (size_t i = 0; i < program->scope.unread_count; i++)
        if (place.bytes <= program->scope.unread_places[i].bytes &&
            slice_end(program->scope.unread_places[i]) <= slice_end(place))
            return true;
    return false;
}

bool query_compile(struct query *query, struct slice text, const struct query_settings *settings,
                   struct catalog *catalog) {
    const struct budget *budget = &catalog->budget;
    *query = (struct query){
        text, *settings, catalog, {budget->limit, budget->find_limit, budget->spill_directory}};
    pthread_rwlock_init(&query->receiving, NULL);
    pthread_mutex_init(&query->reading.lock, NULL);
    baseline_init(&query->baseline, &query->budget);
    query->settings.program.has_baseline = settings->baseline_count > 0;
    query->settings.program.follows = catalog->settings.follows;
    query->settings.program.splitter = input_splitter(&settings->input, catalog);

    query->side_files = (struct side_files){catalog, &query->budget, &query->reading,
                                            settings->program.side_encoding, settings->scope.raw};
    bool is_built = build(query, false);
    query->is_fresh = is_built && query->program.scope.unread_count == 0;
    return is_built || mistake_is_about_a_file(&query->program);
}

void query_release(struct query *query) {
    arena_release(&query->arena);
    baseline_release(&query->baseline);
    pthread_mutex_destroy(&query->reading.lock);
    pthread_rwlock_destroy(&query->receiving);
}

/* The guard before the receiver. */

static bool begin_call(struct query *query) {
    pthread_rwlock_rdlock(&query->receiving);
    return !query->budget.is_withdrawn;
}

static int take_unless_abandoned(void *context, const struct batch *batch, struct slice bytes) {
    struct query *query = context;
    int error =
        begin_call(query) ? query->receiver.take(query->receiver.context, batch, bytes) : EPIPE;
    pthread_rwlock_unlock(&query->receiving);
    return error;
}

static void tell_unless_abandoned(void *context, struct slice lines) {
    struct query *query = context;
    if (begin_call(query))
        query->receiver.tell(query->receiver.context, lines);
    pthread_rwlock_unlock(&query->receiving);
}

static void show_unless_abandoned(void *context, struct slice picture) {
    struct query *query = context;
    if (begin_call(query))
        query->receiver.show(query->receiver.context, picture);
    pthread_rwlock_unlock(&query->receiving);
}

static bool want_unless_abandoned(void *context, bool has_changed) {
    struct query *query = context;
    const struct previews *previews = query->settings.previews;
    bool is_wanted = begin_call(query) && previews->is_wanted(previews->context, has_changed);
    pthread_rwlock_unlock(&query->receiving);
    return is_wanted;
}

static void give_up_unless_abandoned(void *context) {
    struct query *query = context;
    if (begin_call(query))
        query->settings.previews->give_up(query->settings.previews->context);
    pthread_rwlock_unlock(&query->receiving);
}

static const struct previews *guard_previews(struct query *query) {
    if (!query->settings.previews || !query->program.can_preview)
        return NULL;
    query->guarded_previews = (struct previews){
        query->settings.previews->interval, want_unless_abandoned, give_up_unless_abandoned, query};
    return &query->guarded_previews;
}

void query_abandon(struct query *query) {
    query->budget.is_withdrawn = true;
    pthread_rwlock_wrlock(&query->receiving);
    pthread_rwlock_unlock(&query->receiving);
    reading_now_cancel(&query->reading);
    relays_abandon(&query->run);
    baseline_abandon(&query->baseline);
}

/* Running. */

/* Each thread has some blocks in hand and some inputs open, so low limits allow few. */
static size_t usable_threads(struct query *query, size_t block_size) {
    enum { ALWAYS_USABLE = 4, BLOCKS_FOR_EACH = 16, FILES_FOR_EACH = 6 };
    /* Reading the quotas takes longer than a small input does. */
    bool is_small =
        query->catalog->size < DEFAULT_BLOCK_SIZE || query->program.pushdown.last < BATCH_RECORDS;
    size_t threads = query->settings.program.threads;
    if (threads == 0)
        threads = is_small ? size_min(pool_usable_processors(), MAX_THREADS) : limits_threads();
    size_t open_files = query->catalog->listed > 1 ? descriptors_raise_limit() : SIZE_MAX;
    threads = size_min(threads, size_max(open_files / FILES_FOR_EACH, 1));
    size_t for_each = BLOCKS_FOR_EACH * block_size;
    return threads <= ALWAYS_USABLE
               ? threads
               : size_min(threads,
                          size_max(budget_limit(&query->budget) / for_each, ALWAYS_USABLE));
}

/* A small input may be done with in less time than it takes to start a thread. */
static int64_t first_help(const struct query *query) {
    enum { SMALL_INPUT = 4 << 20, PATIENCE = 6 * MILLISECONDS / 10 };
    bool is_small = query->catalog->size < SMALL_INPUT || query->catalog->size == UNKNOWN_SIZE;
    return is_small && query->settings.program.threads == 0 ? clock_now(query->run.clock) + PATIENCE
                                                            : 0;
}

static void tell_remarks(struct query *query) {
    const struct program *program = &query->program;
    report_remarks(&query->report, query->catalog, program->pushdown.needs_some,
                   program->gate.label && !program->gate.wants_one);
}

static bool rebuild(struct query *query) {
    serial_enter();
    bool is_built = query->is_fresh || build(query, true);
    serial_leave();
    query->is_fresh = false;
    if (is_built)
        return true;
    struct buffer message = {0};
    message_write_mistake(&message, &query->program.script, query->receiver.colors_messages);
    tell_unless_abandoned(query, buffer_slice(&message));
    buffer_release(&message);
    return false;
}

/* Before any other thread can know of the run. */
static void reset(struct query *query, const struct receiver *receiver) {
    query->receiver = *receiver;
    query->guarded = (struct receiver){take_unless_abandoned, tell_unless_abandoned,
                                       show_unless_abandoned, query,
                                       receiver->descriptor,  receiver->colors_messages};
    clocks_init(&query->clocks, query->catalog, &query->program.scope, query->settings.zones);
    query->budget.is_withdrawn = false;
    query->early_end = (struct early_end){0};
    query->status = EXIT_ERROR;
    query->run = (struct run){
        .splitter = {query->settings.program.style.terminator, query->settings.scope.raw},
        .clock = &monotonic_clock,
        .budget = &query->budget,
        .report = report_notes,
        .context = &query->report};
}

/* True if small files have been thinned for this run, as they may be if it only searches them. A
 * time's year and hour may depend on the other lines. */
static bool list_inputs(struct query *query, bool may_thin) {
    const struct pushdown *pushdown = &query->program.pushdown;
    struct splitter splitter = input_splitter(&query->settings.input, query->catalog);
    splitter.search = pushdown->search;
    may_thin &= splitter.search && !splitter.cut && !splitter.notes_offsets &&
                !query->program.scope.reads_times && !query->catalog->settings.encoding;
    known_files_add(query->catalog->known, identity_of_descriptor(query->receiver.descriptor),
                    FILE_OUTPUT);
    serial_enter();
    bool is_first = catalog_list(
        query->catalog,
        (struct catalog_use){pushdown->writes_while_reading, may_thin ? &splitter : NULL},
        &query->budget);
    serial_leave();
    return is_first && may_thin;
}

/* A packed file has to be read to its end, so one that is older than the newest time is not. */
static int64_t find_newest_time(struct query *query) {
    int64_t newest = INT64_MIN;
    for (int reads_all = 0; reads_all < 2; reads_all++) {
        for (size_t i = 0; i < query->catalog->listed; i++) {
            struct clock_report clock = clocks_recall(&query->clocks, i);
            if (!reads_all || !clock.modified || clock.modified > newest)
                clock = clocks_report(&query->clocks, i, reads_all);
            for (const struct sighting *end = &clock.first; end <= &clock.last; end++)
                newest = end->is_there && end->seconds > newest ? end->seconds : newest;
        }
    }
    return newest == INT64_MIN ? time(NULL) : newest;
}

/* The code depends on the zone of the states, and on the date that a bare clock is on. */
static void settle_times(struct query *query) {
    struct bounds *bounds = &query->settings.program.times.bounds;
    bool takes_zone =
        query->settings.program.mode == MODE_MERGE && !query->settings.scope.calendar.zone_given;
    if (!takes_zone && !bounds->needs_date)
        return;
    list_inputs(query, false);
    query->is_fresh = false;
    if (takes_zone)
        query->state_zone = state_read_zone(query->catalog, &query->clocks.arena);
    else
        bounds_resolve(bounds, query->settings.scope.calendar, find_newest_time(query),
                       &query->arena);
}

static void check_clocks(struct query *query) {
    const struct time_settings *times = &query->settings.program.times;
    const struct scope *scope = &query->program.scope;
    struct zone_stakes stakes = {
        times->bounds.is_absolute || (scope->reads_times && scope->reads_present), times->merges};
    if (stakes.present || stakes.others)
        check_zones(&query->clocks, stakes, &query->report);
}

static bool prepare(struct query *query) {
    struct program *program = &query->program;
    struct catalog *catalog = query->catalog;
    settle_times(query);

    if (!rebuild(query))
        return false;
    query->scheduler = scheduler_create(query->run.clock);
    report_init(&query->report, &program->scope, query->scheduler, &query->guarded,
                query->settings.quiet);
    bool has_thinned = list_inputs(query, true);
    if (query->budget.is_withdrawn)
        return false;
    if (program->compares && !query->settings.program.is_baseline && !baseline_read(query))
        return false;
    tell_remarks(query);
    if (program->warning && !query->settings.quiet)
        report_say(&query->report, "%s", program->warning);
    bool is_mixed = catalog->settings.follows || program->pushdown.times.merge.stamps.keys;
    bool is_alone = catalog->listed == 1 && !catalog_at(catalog, 0)->found;
    program->last_input = is_mixed && !is_alone ? SIZE_MAX : catalog->listed - 1;
    struct input_settings input = query->settings.input;
    if (input.block_size == 0)
        input.block_size = limits_block_size(catalog->size, &query->budget);
    query->run.pool = pool_create(usable_threads(query, input.block_size));
    query->run.alone_until = first_help(query);
    query->run.previews = guard_previews(query);
    query->run.received =
        arena_zeroed(&query->arena, program->pipeline.count * sizeof *query->run.received);
    input.notes_offsets &= !program->scope.reads_lineno;
    inputs_init(&query->inputs, catalog, &query->run, &input, program->pushdown);
    query->inputs.takes_thinned = has_thinned;
    query->inputs.reading.silence_ms =
        (int)size_min((size_t)(program->silence / MILLISECONDS), INT_MAX);
    query->inputs.reading.latest = clock_now(query->run.clock);
    bool watches = program->scope.reads_times &&
                   (program->scope.has_summers || !calendar_is_utc(&program->scope.calendar) ||
                    query->settings.program.times.merges);
    query->inputs.clocks = watches ? &query->clocks : NULL;
    if (catalog->settings.follows)
        check_clocks(query);
    return true;
}

bool query_prepare(struct query *query, const struct receiver *receiver) {
    reset(query, receiver);
    return prepare(query);
}

int query_watched_output(const struct query *query) {
    struct stat status;
    bool can_hang_up = !query->program.gate.label &&
                       fstat(query->receiver.descriptor, &status) == 0 &&
                       (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
    return can_hang_up ? query->receiver.descriptor : -1;
}

/* A pipeline that never waits for the clock or a command starts no thread for them. */
bool query_connect(struct query *query, bool needs_carrier) {
    bool follows = query->catalog->settings.follows;
    if ((needs_carrier || follows || query->program.has_relays) &&
        !(scheduler_start(query->scheduler) &&
          (query->run.carrier = carrier_start(query->scheduler)))) {
        report_say(&query->report, "cannot start the threads that keep time: %s", strerror(errno));
        return false;
    }
    query->follow = follows ? follow_start(&query->inputs, query->run.carrier) : NULL;
    query->source = follows ? follow_source(query->follow)
                            : inputs_source(&query->inputs,
                                            query->run.carrier ? -1 : query_watched_output(query));
    reading_now_set(&query->reading, query->source, &query->budget);
    return true;
}

void query_evaluate(struct query *query) {
    evaluate(&query->program.plan, query->source, &query->run);
}

/* A state that lacks some of its input is left without its end, so that it cannot be merged. */
static bool finish_state(struct query *query) {
    struct report *report = &query->report;
    bool is_whole = !report->has_error && !report->cut_off && !report->job_failed &&
                    !query->early_end.timed_out && !query->early_end.hung_up;
    int error = query->program.state_writer && is_whole
                    ? state_writer_finish(query->program.state_writer, &report->ledger)
                    : 0;
    if (error && error != EPIPE)
        report_say(report, "cannot write to stdout: %s", strerror(error));
    return !error || error == EPIPE;
}

/* After an early stop, `tee` may still hold some of what it has passed on. */
static bool finish_files(struct query *query) {
    bool written = true;
    for (size_t i = 0; i < query->program.out_files_count; i++) {
        struct out_files *files = query->program.out_files[i];
        written &= out_files_flush(files);
        if (files->failure[0])
            report_say(&query->report, "%s", files->failure);
    }
    return written;
}

static enum exit_status conclude(struct query *query) {
    struct report *report = &query->report;
    const struct early_end *end = &query->early_end;
    const struct gate *gate = &query->program.gate;
    report_trouble(report, !query->program.state_writer && !end->hung_up);
    tell_remarks(query);
    if (!query->follow && !end->hung_up)
        check_clocks(query);
    bool written = finish_files(query) && finish_state(query);
    bool saw_all = !report->has_error && !end->timed_out && !end->signal;
    bool gate_failed = gate->label && (gate->found || saw_all) && !report_gate_passed(report, gate);
    bool is_unsure = gate->label && !gate_failed && report_gate_is_unsure(report, gate);
    if (report->has_error || !written || is_unsure)
        return EXIT_ERROR;
    if (gate_failed || report->job_failed)
        return EXIT_FAILED;
    if (end->timed_out && gate->label && !gate->found)
        report_say(report, "'%s' had no verdict when the time ran out", gate->label);
    return end->timed_out ? EXIT_TIMED_OUT : EXIT_DONE;
}

enum exit_status query_finish(struct query *query) {
    if (query->source) {
        reading_now_set(&query->reading, NULL, &query->budget);
        spliterator_destroy(query->source);
        if (query->follow)
            follow_stop(query->follow);
        query->status = query->budget.is_withdrawn ? EXIT_ERROR : conclude(query);
    }
    if (query->run.carrier)
        carrier_stop(query->run.carrier);
    if (query->run.pool)
        pool_destroy(query->run.pool);
    if (query->scheduler) {
        scheduler_destroy(query->scheduler);
        report_release(&query->report);
    }
    clocks_release(&query->clocks);
    query->state_zone = NULL;
    query->source = NULL;
    query->scheduler = NULL;
    return query->status;
}

static void *run_to_end(void *query) {
    if (prepare(query) && query_connect(query, false))
        query_evaluate(query);
    query_finish(query);
    return NULL;
}

static void *run_and_tell_end(void *argument) {
    struct query *query = argument;
    run_to_end(query);
    if (query->receiver.end)
        query->receiver.end(query->receiver.context);
    return NULL;
}

enum exit_status query_run(struct query *query, const struct receiver *receiver) {
    reset(query, receiver);
    run_to_end(query);
    return query->status;
}

bool query_start(struct query *query, const struct receiver *receiver) {
    reset(query, receiver);
    errno = pthread_create(&query->thread, NULL, run_and_tell_end, query);
    return errno == 0;
}

enum exit_status query_wait(struct query *query) {
    pthread_join(query->thread, NULL);
    return query->status;
}
