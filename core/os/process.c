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

int signals_catch(void) {
    static const int fatal[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(fatal); i++) {
        struct sigaction action;
        if (sigaction(fatal[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&set, fatal[i]);
    }
    int caught = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    if (caught >= 0)
        pthread_sigmask(SIG_BLOCK, &set, NULL);
    return caught;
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
