/* What the fuzz targets share. Each defines `fuzz`, and aborts if a property does not hold. */
#pragma once

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/query/query.h"
#include "cli/report/messages.h"
#include "core/os/file.h"

/* The input is padded, and the arena lasts for the call. */
static void fuzz(struct slice input, struct arena *arena);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    struct arena arena = {0};
    fuzz((struct slice){arena_string(&arena, (struct slice){(const char *)bytes, size}), size},
         &arena);
    arena_release(&arena);
    return 0;
}

static inline void require(bool property) {
    if (!property)
        abort();
}

static inline int keep_bytes(void *kept, const struct batch *batch, struct slice bytes) {
    (void)batch;
    buffer_append(kept, bytes);
    return 0;
}

static inline void drop_message(void *context, struct slice lines) {
    (void)context, (void)lines;
}

/* Runs no command, and no pipeline that would wait or read a side file. Returns the results, in the
 * arena, or no bytes at all if the script has a mistake. */
static inline struct slice run_with(struct slice script, struct query_settings settings,
                                    struct slice input, struct arena *arena) {
    int file = memfd_create("input", MFD_CLOEXEC);
    require(file_write_all(file, input));
    char *name = arena_printf(arena, "/proc/self/fd/%d", file);
    struct catalog catalog;
    catalog_init(&catalog, (struct catalog_settings){&name, 1, .terminator = '\n'},
                 &(struct budget){1 << 26, .spill_directory = "/tmp"});
    settings.scope.separator = empty_slice;
    settings.program.optimizes = settings.program.dry_run = true;
    settings.program.threads = 1;
    settings.program.times.slack = -1;
    settings.program.style.terminator = '\n';
    settings.input.tail = ALL_RECORDS;
    settings.input.block_size =
        settings.input.block_size ? settings.input.block_size : 1 + input.size % 500;
    struct query *query = ARENA_NEW(arena, struct query);
    struct buffer results = {0};
    bool is_compiled = query_compile(query, script, &settings, &catalog);
    if (!is_compiled)
        message_write_mistake(&results, &query->program.script, true);
    else if (query->is_fresh && !query->program.has_relays)
        query_run(query, &(struct receiver){keep_bytes, drop_message, .context = &results,
                                            .descriptor = -1});
    struct slice copy = is_compiled ? arena_copy(arena, buffer_slice(&results)) : (struct slice){0};
    buffer_release(&results);
    query_release(query);
    catalog_release(&catalog);
    close(file);
    return copy;
}

static inline bool run_pipeline(struct slice script, enum program_mode mode,
                                const struct output_format *format, struct slice lines,
                                struct arena *arena) {
    struct query_settings settings = {
        .program = {mode, .style = {format, .color = true, .terminal_width = 80}}};
    return run_with(script, settings, lines, arena).bytes != NULL;
}

static inline void run_on(struct slice input, const char *script,
                          const struct output_format *format, struct arena *arena) {
    require(run_pipeline(slice_of(script), MODE_WHOLE, format, input, arena));
}
