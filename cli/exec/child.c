#include "cli/exec/child.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "cli/values/utf8.h"
#include "core/base/ascii.h"
#include "core/os/descriptors.h"
#include "core/os/process.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct child *children;
static atomic_bool refused;

void child_close_stream(struct child *child, int stream) {
    if (child->streams[stream] >= 0)
        close(child->streams[stream]);
    child->streams[stream] = -1;
}

static void close_streams(struct child *child) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        child_close_stream(child, stream);
}

static int make_pipe(int stream, int *ours, int *theirs, posix_spawn_file_actions_t *actions) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return errno;
    *ours = ends[stream == STDIN_FILENO];
    *theirs = ends[stream != STDIN_FILENO];
    fcntl(*ours, F_SETFL, O_NONBLOCK);
    return posix_spawn_file_actions_adddup2(actions, *theirs, stream);
}

/* A child would inherit our ignored SIGPIPE and our blocked signals. */
static int spawn(struct child *child, char *const *arguments,
                 const posix_spawn_file_actions_t *actions) {
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                              POSIX_SPAWN_SETPGROUP);
    pthread_mutex_lock(&lock);
    int error =
        refused ? ECANCELED
                : posix_spawnp(&child->pid, arguments[0], actions, &attributes, arguments, environ);
    if (!error) {
        child->next = children;
        children = child;
    }
    pthread_mutex_unlock(&lock);
    posix_spawnattr_destroy(&attributes);
    return error;
}

int child_start(struct child *child, char *const *arguments, bool with_stdin) {
    *child = (struct child){.streams = {-1, -1, -1}, .exit_alert = -1};
    struct child theirs = *child;
    /* Process 1 of a container may never reap. */
    process_adopt_orphans();
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int error = with_stdin ? 0
                           : posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null",
                                                              O_RDONLY, 0);
    for (int stream = with_stdin ? STDIN_FILENO : STDOUT_FILENO; !error && stream <= STDERR_FILENO;
         stream++)
        error = make_pipe(stream, &child->streams[stream], &theirs.streams[stream], &actions);
    descriptors_lower_limit();
    error = error ? error : spawn(child, arguments, &actions);
    descriptors_restore_limit();
    posix_spawn_file_actions_destroy(&actions);
    close_streams(&theirs);
    if (error)
        close_streams(child);
    else
        child->exit_alert = process_exit_alert(child->pid);
    return error;
}

/* Also takes the orphans of commands, which would stay in their groups as zombies, and the children
 * of other runs. */
static void reap(void) {
    int status = 0;
    pthread_mutex_lock(&lock);
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
        struct child *child = children;
        while (child && (child->pid != pid || child->exited))
            child = child->next;
        if (child && WIFSTOPPED(status)) {
            child->wants_terminal |= WSTOPSIG(status) == SIGTTIN || WSTOPSIG(status) == SIGTTOU;
        } else if (child) {
            child->status = status;
            child->exited = true;
        }
    }
    pthread_mutex_unlock(&lock);
}

bool child_has_exited(struct child *child) {
    reap();
    return child->exited;
}

bool children_can_stop(void) {
    static _Thread_local int terminal = -2;
    if (terminal == -2 && (terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK)) >= 0)
        close(terminal);
    return terminal >= 0;
}

bool child_signal(const struct child *child, int signal) {
    return kill(-child->pid, signal) == 0;
}

void child_release(struct child *child) {
    pthread_mutex_lock(&lock);
    struct child **link = &children;
    while (*link != child)
        link = &(*link)->next;
    *link = child->next;
    pthread_mutex_unlock(&lock);
    close_streams(child);
    if (child->exit_alert >= 0)
        close(child->exit_alert);
}

static bool signal_each(int signal) {
    bool any = false;
    for (const struct child *child = children; child; child = child->next)
        any |= child_signal(child, signal);
    return any;
}

void children_signal(int signal) {
    pthread_mutex_lock(&lock);
    refused = true;
    signal_each(signal);
    pthread_mutex_unlock(&lock);
}

static void await_children(void) {
    for (int64_t waited = 0; waited < CHILD_GRACE && signal_each(0); waited += MILLISECONDS) {
        nanosleep(&(struct timespec){.tv_nsec = MILLISECONDS}, NULL);
        while (waitpid(-1, NULL, WNOHANG) > 0)
            continue;
    }
}

void children_end(int signal) {
    pthread_mutex_lock(&lock);
    signal_each(signal);
    signal_each(SIGCONT);
    await_children();
    signal_each(SIGKILL);
    await_children();
}

bool children_are_refused(void) {
    return refused;
}

static void write_word(struct buffer *out, struct slice word, bool first) {
    bool plain = word.size > 0 && !(first && slice_has(word, '='));
    for (size_t i = 0; i < word.size; i++)
        plain &= ascii_is_word(word.bytes[i]) || ascii_is_one_of(word.bytes[i], "@%+=:,./-");
    if (!plain)
        buffer_push(out, '\'');
    for (size_t i = 0; i < word.size; i++)
        buffer_append(out,
                      word.bytes[i] == '\'' ? SLICE("'\\''") : (struct slice){word.bytes + i, 1});
    if (!plain)
        buffer_push(out, '\'');
}

/* In the quotes of bash, within which an escape means what it spells. */
static bool write_spelled_out(struct buffer *out, struct slice word) {
    size_t begin = out->size;
    utf8_write_harmless(out, word);
    bool needed = out->size - begin != word.size;
    out->size = begin;
    if (!needed)
        return false;
    buffer_append(out, SLICE("$'"));
    for (size_t plain; word.size > 0; word = slice_after(word, plain + 1)) {
        plain = size_min(strcspn(word.bytes, "'\\"), word.size);
        utf8_write_harmless(out, slice_first(word, plain));
        if (plain < word.size)
            buffer_printf(out, "\\%c", word.bytes[plain]);
    }
    buffer_push(out, '\'');
    return true;
}

void command_write(struct buffer *out, struct slice arguments) {
    for (const char *word = arguments.bytes; word < slice_end(arguments);
         word += strlen(word) + 1) {
        if (word > arguments.bytes)
            buffer_push(out, ' ');
        if (!write_spelled_out(out, slice_of(word)))
            write_word(out, slice_of(word), word == arguments.bytes);
    }
}
