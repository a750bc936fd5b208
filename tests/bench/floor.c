/* floor FILE [KEYS]: the least that a job can do. It reads the file on every processor, a block at
 * a time, and prints how many lines it has.
 *
 * With KEYS it does the least that counting so many keys can: each line's first word is hashed to a
 * cache line of one table, and copied and counted there. No key is compared, no lock is taken, and
 * the table never grows, so the counts are of no use. */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/base/hash.h"
#include "core/base/memory.h"
#include "core/base/scan.h"
#include "core/base/short_key.h"
#include "core/sched/pool.h"

enum { BLOCK = 256 << 10, MOST_READERS = 1024 };

static int file;
static atomic_long next_block;
static atomic_size_t lines;

static struct cell {
    _Alignas(CACHE_LINE) char key[SHORT_KEY_SIZE];
    uint64_t count;
} * cells;
static size_t cell_count;

static struct cell *cell_for(uint64_t hash) {
    return &cells[(hash >> 32) * cell_count >> 32];
}

static size_t count_keys(struct slice block) {
    enum { AHEAD = 16 };
    struct line_scan walk = {block, '\n'};
    struct line_span spans[SCAN_SPANS];
    struct slice keys[SCAN_SPANS];
    uint64_t hashes[SCAN_SPANS];
    for (size_t count; (count = scan.lines(&walk, spans)) > 0;) {
        for (size_t i = 0; i < count; i++)
            keys[i] = scan.word(slice_after(slice_first(block, spans[i].end), spans[i].begin), 0);
        hash_each(keys, count, hashes);
        for (size_t i = 0; i < count + AHEAD; i++) {
            if (i < count)
                __builtin_prefetch(cell_for(hashes[i]));
            if (i < AHEAD)
                continue;
            struct cell *cell = cell_for(hashes[i - AHEAD]);
            memcpy(cell->key, keys[i - AHEAD].bytes, sizeof cell->key);
            cell->count++;
        }
    }
    return walk.lines;
}

static void *read_blocks(void *unused) {
    char *block = memory_aligned(BLOCK + PADDING);
    for (ssize_t size; (size = pread(file, block, BLOCK, BLOCK * next_block++)) > 0;) {
        struct slice text = {block, (size_t)size};
        lines += cells ? count_keys(text) : scan.count_byte(text, '\n');
    }
    free(block);
    return unused;
}

int main(int argc, char **argv) {
    if (argc < 2 || (file = open(argv[1], O_RDONLY)) < 0)
        return 1;
    cell_count = argc > 2 ? strtoul(argv[2], NULL, 10) : 0;
    cells = cell_count > 0 ? memory_pages(cell_count * sizeof *cells) : NULL;
    pthread_t readers[MOST_READERS];
    size_t count = size_min(pool_usable_processors(), MOST_READERS);
    for (size_t reader = 1; reader < count; reader++)
        pthread_create(&readers[reader], NULL, read_blocks, NULL);
    read_blocks(NULL);
    for (size_t reader = 1; reader < count; reader++)
        pthread_join(readers[reader], NULL);
    printf("%zu\n", lines);
    return 0;
}
