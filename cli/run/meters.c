#include "cli/run/meters.h"

#include <inttypes.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/output/grid.h"
#include "cli/output/terminal.h"
#include "cli/run/console.h"
#include "cli/values/utf8.h"
#include "core/base/serial.h"

static double seconds_so_far(const struct meters *meters) {
    return (double)(clock_now(meters->query->run.clock) - meters->started + 1) / (double)SECONDS;
}

static void write_bytes(struct buffer *out, double bytes) {
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB"};
    size_t unit = 0;
    for (; bytes >= 1000 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= 1000;
    buffer_printf(out, "%.*f %s", unit > 0, bytes, units[unit]);
}

static void write_progress(struct buffer *out, const struct meters *meters) {
    enum { BAR_WIDTH = 24 };
    uint64_t size = meters->query->catalog->size;
    bool has_size = size != UNKNOWN_SIZE && size > 0;
    double done = (double)(has_size ? size_min(meters->query->inputs.consumed, size)
                                    : meters->query->inputs.reading.bytes);
    double rate = done / seconds_so_far(meters);
    if (has_size) {
        size_t filled = (size_t)(done / (double)size * BAR_WIDTH);
        buffer_push(out, '[');
        buffer_repeat(out, SLICE("#"), filled);
        buffer_repeat(out, SLICE("-"), BAR_WIDTH - filled);
        buffer_printf(out, "] %3d%%  ", (int)(100 * done / (double)size));
    }
    write_bytes(out, done);
    buffer_printf(out, "  ");
    write_bytes(out, rate);
    buffer_printf(out, "/s");
    if (has_size && done > 0) {
        int64_t left = (int64_t)(((double)size - done) / rate + 0.5);
        buffer_printf(out, "  %" PRId64 ":%02d left", left / 60, (int)(left % 60));
    } else if (!has_size) {
        buffer_printf(out, "  %" PRIu64 " lines", (uint64_t)meters->query->inputs.reading.lines);
    }
}

static void show_progress(const struct meters *meters, bool to_stay) {
    struct buffer text = {0};
    write_progress(&text, meters);
    size_t width = terminal_width(STDERR_FILENO);
    if (width == 0 || to_stay) {
        buffer_push(&text, '\n');
        console.tell(NULL, buffer_slice(&text));
    } else if (meters->asked_for || tcgetpgrp(STDERR_FILENO) == getpgrp()) {
        terminal_show_status(slice_first(buffer_slice(&text), width - 1));
    }
    buffer_release(&text);
}

static void redraw(struct job *job) {
    show_progress((struct meters *)job, false);
}

/* What reads a pipe may be a pager, which has the screen. */
static bool has_screen_to_itself(void) {
    struct stat output;
    return isatty(STDERR_FILENO) && fstat(STDOUT_FILENO, &output) == 0 && !S_ISFIFO(output.st_mode);
}

void meters_start_progress(struct meters *meters, bool may_come_unasked) {
    enum { READ_AT_ONCE = 1 << 20 };
    uint64_t size = meters->query->catalog->size;
    /* A pipe may be live, and a bar would only be in the way of its lines. */
    bool worthwhile = size == UNKNOWN_SIZE ? !isatty(STDOUT_FILENO) && !isatty(STDIN_FILENO)
                                           : size > READ_AT_ONCE;
    if (!meters->asked_for && !(may_come_unasked && has_screen_to_itself() && worthwhile))
        return;
    terminal_expect_status();
    int64_t period = isatty(STDERR_FILENO) ? 200 * MILLISECONDS : SECONDS;
    meters->redraw.run = redraw;
    if (scheduler_start(meters->query->scheduler))
        scheduler_fixed_rate(meters->query->scheduler, &meters->redraw,
                             meters->started + (meters->asked_for ? period : SECONDS), period);
}

void meters_stop_progress(struct meters *meters) {
    scheduler_cancel(meters->query->scheduler, &meters->redraw);
    terminal_show_status(empty_slice);
    if (meters->asked_for)
        show_progress(meters, true);
}

/* How many records came to the first stage from `stage` on that looks at them. */
static struct value count_reaching(const struct stage *stage,
                                   const atomic_uint_least64_t *received) {
    while (stage && (stage->removed || (!stage->type->worker && !stage->type->ordered)))
        stage = stage->downstream;
    return stage ? value_of_integer((int64_t)received[stage->index]) : MISSING;
}

void meters_write_stats(const struct meters *meters) {
    const struct program *program = &meters->query->program;
    const atomic_uint_least64_t *received = meters->query->run.received;
    struct grid grid = {0};
    const struct slice names[] = {SLICE("stage"), SLICE("in"), SLICE("out")};
    struct value in = value_of_integer((int64_t)meters->query->inputs.reading.lines);
    for (const struct stage *stage = program->pipeline.first; stage; stage = stage->downstream) {
        struct value out = count_reaching(stage->downstream, received);
        struct value row[] = {
            value_of_text(arena_copy(program->script.arena, slice_of(stage->label))), in, out};
        grid_add_row(&grid, names, row, COUNT_OF(row));
        in = out;
    }
    struct buffer text = {0};
    grid_write(&grid, names, (struct grid_style){0}, &text);
    double seconds = seconds_so_far(meters);
    buffer_printf(&text, "%" PRIu64 " lines, %" PRIu64 " bytes in %.3f s (",
                  (uint64_t)meters->query->inputs.reading.lines,
                  (uint64_t)meters->query->inputs.reading.bytes, seconds);
    write_bytes(&text, (double)meters->query->inputs.reading.bytes / seconds);
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    buffer_printf(&text, "/s), peak memory ");
    write_bytes(&text, 1024 * (double)usage.ru_maxrss);
    double cpu = (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                 (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
    buffer_printf(&text, "\n%.3f s of CPU time, %.1f%% of it serial\n", cpu, 100 * serial_share());
    console.tell(NULL, buffer_slice(&text));
    buffer_release(&text);
    grid_release(&grid);
}
