#include <stdio.h>

#include "tests/unit/check.h"

static struct {
    const char *path;
    int (*run)(void);
} files[64];
static size_t file_count;

void unit_file_add(const char *path, int (*run)(void)) {
    if (file_count == COUNT_OF(files))
        abort();
    files[file_count].path = path;
    files[file_count++].run = run;
}

int main(int argc, char **argv) {
    for (size_t i = 0; argc == 2 && i < file_count; i++)
        if (strcmp(argv[1], files[i].path) == 0)
            return files[i].run();
    fputs("usage: units tests/unit/NAME_test.c\n", stderr);
    return 2;
}
