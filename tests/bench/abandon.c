/* abandon PIPELINE FILE MEMORY_MB: the longest that a query takes to wind up, in milliseconds, when
 * it is abandoned at each tenth of a second of its run. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/query/query.h"
#include "core/base/clock.h"

static int take(void *context, const struct batch *batch, struct slice bytes) {
    (void)context, (void)batch, (void)bytes;
    return 0;
}

static void tell(void *context, struct slice lines) {
    (void)context, (void)lines;
}

int main(int argc, char **argv) {
    if (argc != 4)
        return 2;
    struct catalog catalog;
    catalog_init(&catalog, (struct catalog_settings){argv + 2, 1, .terminator = '\n'},
                 &(struct budget){strtoul(argv[3], NULL, 10) << 20, .spill_directory = "."});
    struct query_settings settings = {
        .scope.separator = empty_slice,
        .program = {.optimizes = true, .times.slack = -1, .style = {&output_text, '\n'}},
        .input = {.tail = ALL_RECORDS, .block_size = DEFAULT_BLOCK_SIZE}};
    struct query query;
    bool works = query_compile(&query, slice_of(argv[1]), &settings, &catalog);
    int64_t longest = 0;
    for (unsigned tenths = 1; works && tenths <= 8; tenths++) {
        works = query_start(&query, &(struct receiver){take, tell, .descriptor = -1});
        if (!works)
            break;
        usleep(tenths * 100000);
        int64_t start = clock_now(&monotonic_clock);
        query_abandon(&query);
        query_wait(&query);
        int64_t taken = clock_now(&monotonic_clock) - start;
        longest = taken > longest ? taken : longest;
    }
    printf("%.1f\n", (double)longest / MILLISECONDS);
    query_release(&query);
    catalog_release(&catalog);
    return !works;
}
