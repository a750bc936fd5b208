/* What the fuzz targets share. Each defines `fuzz`, and aborts if a property does not hold. */
#pragma once

#include <stdlib.h>

#include "cli/input/decoding.h"
#include "cli/input/json_values.h"
#include "cli/report/report.h"
#include "core/sched/pool.h"
#include "core/stream/evaluate.h"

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

struct text_reader {
    struct reader base;
    struct slice rest;
};

static inline enum pull read_text(struct reader *reader, struct buffer *into, size_t most,
                                  const char **failure) {
    (void)failure;
    struct slice *rest = &((struct text_reader *)reader)->rest;
    if (rest->size == 0)
        return PULL_END;
    buffer_append(into, slice_first(*rest, most));
    *rest = slice_after(*rest, most);
    return PULL_READY;
}

static inline void leave_open(struct reader *reader) {
    (void)reader;
}

static inline void evaluate_over(struct program *program, struct splitter splitter,
                                 struct slice input) {
    struct scheduler *scheduler = scheduler_create(&monotonic_clock);
    struct report report;
    report_init(&report, &program->scope, scheduler, false);
    struct text_reader text = {{.read = read_text, .close = leave_open}, input};
    struct reading reading = {splitter, 1 + input.size % 500};
    reading.splitter.search = program->pushdown.search;
    struct spliterator *source = stream_source(
        &reading, splitter.cut ? codec_reader(&text.base, &json_values_codec) : &text.base, 0, -1);
    struct run run = {.pool = pool_create(1),
                      .memory = 1 << 26,
                      .spill_directory = "/tmp",
                      .report = report_notes,
                      .context = &report};
    evaluate(&program->plan, source, &run);
    report_trouble(&report, true);
    spliterator_destroy(source);
    pool_destroy(run.pool);
    report_release(&report);
    scheduler_destroy(scheduler);
}

static inline size_t little_memory(void) {
    return 1 << 26;
}

/* Runs no command, and no pipeline that would wait. `script` is padded, and has a NUL after it. */
static inline bool run_with(struct slice script, struct program_settings settings,
                            struct slice lines, struct arena *arena) {
    struct catalog catalog;
    catalog_init(&catalog);
    catalog_add(&catalog, (struct input){SLICE("-")}, &(size_t){0});
    catalog.listed = 1;
    struct program program = {
        .script = {.text = script, .arena = arena},
        .scope = {.separator = empty_slice, .input_name = catalog_name, .inputs = &catalog},
        .catalog = &catalog};
    settings.optimizes = settings.dry_run = true;
    settings.memory = little_memory;
    bool built = program_build(&program, &settings);
    if (!built)
        complain_of_mistake(&program.script);
    else if (!program.has_relays)
        evaluate_over(&program, settings.splitter, lines);
    catalog_release(&catalog);
    return built;
}

static inline bool run_pipeline(struct slice script, enum program_mode mode,
                                enum output_format format, struct slice lines,
                                struct arena *arena) {
    return run_with(script,
                    (struct program_settings){mode, .splitter = {'\n'},
                                              .style = {format, '\n', true, .terminal_width = 80}},
                    lines, arena);
}

static inline void run_on(struct slice input, const char *script, enum output_format format,
                          struct arena *arena) {
    require(run_pipeline(slice_of(arena_printf(arena, "%s", script)), MODE_WHOLE, format, input,
                         arena));
}
