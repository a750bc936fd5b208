/* race ROUNDS COMMAND...: runs the commands in turn, each with its output to the file out.N, and
 * prints for each the median seconds and the peak resident megabytes. A command is run by sh, or
 * directly if it has line ends between its words. One that runs in an interpreter leaves its own
 * seconds in the file `elapsed`, so that starting the interpreter does not count. */
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/os/file.h"
#include "tests/bench/timing.h"

struct runner {
    char **words;
    const char *output;
    int64_t *times;
    long peak_kib;
};

static char **words_of(char *command, struct arena *arena) {
    char **words = NULL;
    size_t count = 0;
    if (!strchr(command, '\n')) {
        ARENA_PUSH(arena, words, count, "sh");
        ARENA_PUSH(arena, words, count, "-c");
    }
    while (command)
        ARENA_PUSH(arena, words, count, strsep(&command, "\n"));
    ARENA_PUSH(arena, words, count, NULL);
    return words;
}

static int64_t own_time_or(int64_t measured) {
    struct arena arena = {0};
    struct slice text;
    if (file_read_whole("elapsed", 100, &arena, &text) && unlink("elapsed") == 0)
        measured = (int64_t)(1e9 * strtod(arena_string(&arena, text), NULL));
    arena_release(&arena);
    return measured;
}

static int64_t run_once(struct runner *runner) {
    unlink(runner->output);
    int output = open(runner->output, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    pid_t child = 0;
    int status = 0;
    struct rusage usage;
    int64_t started = now();
    if (output < 0 ||
        posix_spawnp(&child, runner->words[0], &actions, NULL, runner->words, environ) != 0 ||
        wait4(child, &status, 0, &usage) < 0 || status != 0) {
        fprintf(stderr, "race: the command for %s failed\n", runner->output);
        exit(1);
    }
    int64_t took = now() - started;
    runner->peak_kib = usage.ru_maxrss > runner->peak_kib ? usage.ru_maxrss : runner->peak_kib;
    posix_spawn_file_actions_destroy(&actions);
    close(output);
    return own_time_or(took);
}

int main(int argc, char **argv) {
    struct arena arena = {0};
    size_t rounds = argc > 2 ? strtoul(argv[1], NULL, 10) : 0;
    if (rounds == 0)
        return 2;
    size_t count = (size_t)argc - 2;
    struct runner *runners = ARENA_ARRAY(&arena, struct runner, count);
    for (size_t i = 0; i < count; i++)
        runners[i] =
            (struct runner){words_of(argv[i + 2], &arena), arena_printf(&arena, "out.%zu", i),
                            ARENA_ARRAY(&arena, int64_t, rounds), 0};
    for (size_t round = 0; round < rounds; round++)
        for (size_t i = 0; i < count; i++)
            runners[i].times[round] = run_once(&runners[i]);
    for (size_t i = 0; i < count; i++)
        printf("%.6f %.1f\n", (double)median(runners[i].times, rounds) / 1e9,
               (double)runners[i].peak_kib * 1024 / 1e6);
    arena_release(&arena);
    return 0;
}
