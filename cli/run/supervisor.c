#include "cli/run/supervisor.h"

#include <signal.h>
#include <unistd.h>

#include "cli/exec/child.h"
#include "cli/regex/regex.h"
#include "cli/run/console.h"
#include "core/ops/relay.h"
#include "core/os/file.h"
#include "core/os/process.h"
#include "core/sched/vthread.h"

#define RECHECK (20 * MILLISECONDS)

void supervisor_die(int signal) {
    children_end(signal);
    signals_unblock();
    raise(signal);
    _exit(128 + signal); /* as process 1 of a container, which such a signal does not end */
}

static void check_signals(struct supervisor *supervisor) {
    /* timeout(1) sends its signal twice, to the process and to its group. */
    const int64_t echo = 100 * MILLISECONDS;
    for (int caught; (caught = signals_take(supervisor->signals)) != 0;) {
        int64_t now = vthread_now();
        if (!supervisor->query->catalog->settings.follows ||
            (supervisor->query->early_end.signal && now > supervisor->signalled_at + echo))
            supervisor_die(caught);
        if (supervisor->query->early_end.signal)
            continue;
        supervisor->query->early_end.signal = caught;
        supervisor->signalled_at = supervisor->writable_at = now;
        children_signal(supervisor->query->early_end.signal);
    }
}

static void check_output(struct supervisor *supervisor) {
    if (!file_hung_up(supervisor->output))
        return;
    supervisor->output = -1;
    supervisor->query->early_end.hung_up = true;
    children_signal(SIGTERM);
}

/* Results that nobody takes must not keep a signal from ending the process. */
static void check_stall(struct supervisor *supervisor) {
    if (poll(&(struct pollfd){STDOUT_FILENO, POLLOUT, 0}, 1, 0) != 0)
        supervisor->writable_at = vthread_now();
    else if (vthread_now() > supervisor->writable_at + SECONDS)
        supervisor_die(supervisor->query->early_end.signal);
}

/* Each of these returns when to look again. */
static int64_t check_matching(struct supervisor *supervisor) {
    enum { PATIENCE = 25 };
    supervisor->looks_at_matching += matchers_are_searching();
    if (supervisor->looks_at_matching < PATIENCE)
        return vthread_now() + RECHECK;
    complain("the time ran out while a regex was still matching, so results may be missing");
    children_end(SIGTERM);
    _exit(EXIT_TIMED_OUT);
}

static int64_t check_timeout(struct supervisor *supervisor) {
    if (supervisor->deadline == NEVER && supervisor->is_overdue)
        return check_matching(supervisor);
    if (vthread_now() < supervisor->deadline)
        return supervisor->deadline;
    if (!supervisor->query->run.concluded) {
        supervisor->query->early_end.timed_out |= !supervisor->query->source->ended;
        supervisor->query->early_end.timed_out |= relays_interrupt(&supervisor->query->run);
        spliterator_cancel(supervisor->query->source);
    }
    supervisor->deadline = NEVER;
    supervisor->is_overdue = true;
    return vthread_now() + RECHECK;
}

static int64_t check_idleness(struct supervisor *supervisor) {
    if (supervisor->idle_timeout == NEVER || supervisor->query->source->ended)
        return NEVER;
    int64_t due = time_after(supervisor->query->inputs.reading.latest, supervisor->idle_timeout);
    /* Lines may be there unread, behind a slow stage. */
    if (vthread_now() < due || !supervisor->query->source->waiting)
        return vthread_now() < due ? due : vthread_now() + RECHECK;
    supervisor->query->early_end.timed_out = true;
    spliterator_cancel(supervisor->query->source);
    return NEVER;
}

static void supervise(void *argument) {
    struct supervisor *supervisor = argument;
    while (!vthread_cancelled()) {
        check_signals(supervisor);
        check_output(supervisor);
        int64_t due = time_earlier(check_timeout(supervisor), check_idleness(supervisor));
        if (supervisor->query->early_end.signal)
            check_stall(supervisor);
        if (supervisor->query->early_end.signal || supervisor->query->early_end.hung_up) {
            spliterator_cancel(supervisor->query->source);
            /* Again and again, as what is emitted at the end may make another stage wait. */
            relays_interrupt(&supervisor->query->run);
            due = vthread_now() + RECHECK;
        }
        struct pollfd watched[] = {{supervisor->signals, POLLIN, 0}, {supervisor->output, 0, 0}};
        vthread_await(watched, COUNT_OF(watched), due);
    }
    check_signals(supervisor);
}

void supervisor_start(struct supervisor *supervisor) {
    supervisor->output = query_watched_output(supervisor->query);
    supervisor->thread = vthread_start(supervisor->query->run.carrier, supervise, supervisor);
}

void supervisor_stop(struct supervisor *supervisor) {
    vthread_cancel(supervisor->thread);
    vthread_join(supervisor->thread);
}
