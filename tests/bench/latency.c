/* latency FILE < (runnel --follow ... FILE): appends lines to FILE one at a time, and prints the
 * median milliseconds until each comes back on stdin. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/bench/timing.h"

int main(int argc, char **argv) {
    enum { LINES = 500 };
    int file = argc == 2 ? open(argv[1], O_WRONLY | O_APPEND) : -1;
    int64_t times[LINES];
    for (size_t i = 0; i < LINES; i++) {
        char line[2];
        usleep(2000); /* so that the follower is asleep again */
        int64_t started = now();
        if (write(file, "x\n", sizeof line) != sizeof line ||
            read(STDIN_FILENO, line, sizeof line) != sizeof line)
            return 1;
        times[i] = now() - started;
    }
    printf("%.3f\n", (double)median(times, LINES) / 1e6);
    return 0;
}
