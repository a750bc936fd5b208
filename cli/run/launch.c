#include "cli/run/launch.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/output/terminal.h"
#include "cli/run/console.h"
#include "cli/run/meters.h"
#include "cli/run/supervisor.h"
#include "core/base/memory.h"
#include "core/os/process.h"

/* A chart moves on with the clock, so that silence shows. */
static bool wants_preview(void *query, bool has_changed) {
    return terminal_wants_picture(has_changed ||
                                  ((struct query *)query)->program.shape->chart != CHART_NONE);
}

static void give_up_previews(void *context) {
    (void)context;
    console.show(NULL,
                 SLICE("(the groups are past --memory, so they are shown only at the end)\n"));
}

static const struct previews *choose_previews(struct query *query) {
    const struct catalog *catalog = query->catalog;
    if (!query->program.can_preview || catalog->size != UNKNOWN_SIZE)
        return NULL;
    const char *terminal = getenv("TERM");
    bool is_typed =
        isatty(STDIN_FILENO) && catalog->listed > 0 && input_is_stdin(catalog_at(catalog, 0));
    if (is_typed || (terminal && strcmp(terminal, "dumb") == 0))
        return NULL;
    terminal_expect_pictures();
    struct previews *previews = ARENA_NEW(&query->arena, struct previews);
    *previews = (struct previews){500 * MILLISECONDS, wants_preview, give_up_previews, query};
    return previews;
}

static bool await_stdin(int64_t deadline, int64_t longest) {
    int64_t left = time_earlier(deadline - clock_now(&monotonic_clock), longest);
    struct timespec span = {left / SECONDS, left % SECONDS};
    return left > 0 && ppoll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, &span, NULL) > 0;
}

/* Reads stdin to its end, if it is one of the inputs, but gives up at either limit. */
static void drain_stdin(const struct catalog *catalog, int64_t deadline, int64_t longest_silence) {
    enum { READ_SIZE = 64 << 10 };
    bool has_stdin = false;
    for (size_t i = 0; i < catalog->listed; i++)
        has_stdin |= input_is_stdin(catalog_at(catalog, i));
    if (!has_stdin || isatty(STDIN_FILENO))
        return;
    char *dropped = memory_allocate(READ_SIZE);
    while (await_stdin(deadline, longest_silence) && read(STDIN_FILENO, dropped, READ_SIZE) > 0)
        continue;
    free(dropped);
}

static bool run_watched(struct supervisor *supervisor, struct meters *meters) {
    struct query *query = supervisor->query;
    bool follows = query->catalog->settings.follows;
    query->run.previews = choose_previews(query);
    if ((follows || query->program.runs_commands) && (supervisor->signals = signals_catch()) < 0) {
        complain("cannot start the threads that keep time: %s", strerror(errno));
        return false;
    }
    if (!query_connect(query, supervisor->deadline != NEVER || supervisor->idle_timeout != NEVER))
        return false;
    meters_start_progress(meters, !query->settings.quiet && !follows &&
                                      !query->program.has_relays && !query->run.previews);
    if (query->run.carrier)
        supervisor_start(supervisor);
    query_evaluate(query);
    if (query->run.carrier)
        supervisor_stop(supervisor);
    if (query->run.previews)
        terminal_show_picture(empty_slice);
    meters_stop_progress(meters);
    return true;
}

int launch(struct query *query, const struct run_settings *settings) {
    int64_t now = clock_now(&monotonic_clock);
    int64_t deadline = time_after(now, settings->timeout);
    struct supervisor supervisor = {query, deadline, settings->idle_timeout, .signals = -1};
    struct meters meters = {.query = query, .started = now, .asked_for = settings->progress};
    known_files_add(query->catalog->known, identity_of_descriptor(STDERR_FILENO), FILE_MESSAGES);
    bool has_run = query_prepare(query, &console) && run_watched(&supervisor, &meters);
    int status = (int)query_finish(query);
    if (has_run && settings->stats)
        meters_write_stats(&meters);
    if (supervisor.signals >= 0) {
        close(supervisor.signals);
        signals_unblock();
    }
    if (query->early_end.signal)
        supervisor_die(query->early_end.signal);
    if (settings->drain && !query->early_end.timed_out)
        drain_stdin(query->catalog, deadline, settings->idle_timeout);
    return status;
}
