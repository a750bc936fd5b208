#include "core/os/process.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/base/slice.h"

int process_exit_alert(pid_t pid) {
    return (int)syscall(SYS_pidfd_open, pid, 0);
}

void process_adopt_orphans(void) {
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

static const int catchable[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGWINCH, SIGTSTP};
enum { FATAL_SIGNALS = 4 };

static int catch_first(size_t count) {
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < count; i++) {
        struct sigaction action;
        if (sigaction(catchable[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&set, catchable[i]);
    }
    int caught = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    if (caught >= 0)
        pthread_sigmask(SIG_BLOCK, &set, NULL);
    return caught;
}

int signals_catch(void) {
    return catch_first(FATAL_SIGNALS);
}

int signals_catch_with_terminal(void) {
    return catch_first(COUNT_OF(catchable));
}

void signals_deliver(int signal) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal);
    raise(signal);
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
}

int signals_take(int caught) {
    struct signalfd_siginfo signal;
    return read(caught, &signal, sizeof signal) == sizeof signal ? (int)signal.ssi_signo : 0;
}

void signals_unblock(void) {
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
}
