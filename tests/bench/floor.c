/* floor FILE...: the least that a job can do. It reads the files on every processor, a block at a
 * time, and prints how many lines they have. */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/base/memory.h"
#include "core/base/scan.h"
#include "core/sched/pool.h"

enum { BLOCK = 256 << 10, MOST_READERS = 1024 };

static int file;
static atomic_long next_block;
static atomic_size_t lines;

static void *read_blocks(void *unused) {
    char *block = memory_aligned(BLOCK + PADDING);
    for (ssize_t size; (size = pread(file, block, BLOCK, BLOCK * next_block++)) > 0;)
        lines += scan.count_byte((struct slice){block, (size_t)size}, '\n');
    free(block);
    return unused;
}

int main(int argc, char **argv) {
    pthread_t readers[MOST_READERS];
    size_t count = size_min(pool_usable_processors(), MOST_READERS);
    for (int i = 1; i < argc && (file = open(argv[i], O_RDONLY)) >= 0; i++, close(file)) {
        next_block = 0;
        for (size_t reader = 1; reader < count; reader++)
            pthread_create(&readers[reader], NULL, read_blocks, NULL);
        read_blocks(NULL);
        for (size_t reader = 1; reader < count; reader++)
            pthread_join(readers[reader], NULL);
    }
    printf("%zu\n", lines);
    return file < 0;
}
