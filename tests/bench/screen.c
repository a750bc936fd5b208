/* screen COMMAND [KEYS TEXT]...: runs the command in a terminal of 100 by 24. For each pair it
 * types the keys, and prints the milliseconds until the text is written. Ctrl-L is typed again at
 * each pause, so that a text which changes in parts is written whole. Last comes the peak of memory
 * in MB. */
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/buffer.h"
#include "tests/bench/timing.h"

static bool await_text(int terminal, const char *text, bool redraws) {
    enum { READ_SIZE = 1 << 16 };
    struct buffer seen = {0};
    ssize_t size = 1;
    while (size > 0 && !memmem(buffer_string(&seen), seen.size, text, strlen(text))) {
        if (redraws && poll(&(struct pollfd){terminal, POLLIN}, 1, 5) == 0 &&
            write(terminal, "\f", 1) < 0)
            break;
        size = read(terminal, buffer_reserve(&seen, READ_SIZE), READ_SIZE);
        seen.size += size > 0 ? (size_t)size : 0;
    }
    buffer_release(&seen);
    return size > 0;
}

int main(int argc, char **argv) {
    enum { PATIENCE = 60 };
    int terminal = -1;
    int64_t started = now();
    pid_t child = argc < 2 ? -1 : forkpty(&terminal, NULL, NULL, &(struct winsize){24, 100});
    if (child == 0)
        execlp("bash", "bash", "-c", argv[1], NULL);
    if (child <= 0)
        return 1;
    alarm(PATIENCE);
    for (int i = 2; i + 1 < argc; i += 2, started = now()) {
        if (write(terminal, argv[i], strlen(argv[i])) < 0 ||
            !await_text(terminal, argv[i + 1], argv[i][0] == '\f'))
            return 1;
        printf("%.0f ", (double)(now() - started) / 1e6);
    }
    struct rusage usage;
    kill(child, SIGKILL);
    wait4(child, NULL, 0, &usage);
    printf("%ld\n", usage.ru_maxrss / 1024);
    return 0;
}
