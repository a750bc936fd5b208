#include "cli/explore/histogram.h"

#include "cli/output/colors.h"
#include "cli/values/time_format.h"

#include <math.h>

enum { LABEL = 6, NARROWEST = 50, LOWEST = 14 };

static size_t strip_of(enum level level) {
    return level >= LEVEL_ERROR ? STRIP_ERRORS : level == LEVEL_WARN ? STRIP_WARNINGS : STRIP_REST;
}

/* Neighbours mostly fall in one bin, so they are added together. */
void histogram_add(struct histogram *histogram, const struct mark *marks, size_t count) {
    struct {
        int64_t time;
        uint64_t count;
    } held[STRIPS] = {{0}};
    for (const struct mark *mark = marks; mark < marks + count; mark++) {
        if (mark->time == NO_TIME)
            continue;
        histogram->first =
            !histogram->has_times || mark->time < histogram->first ? mark->time : histogram->first;
        histogram->last =
            !histogram->has_times || mark->time > histogram->last ? mark->time : histogram->last;
        histogram->has_times = true;
        size_t strip = strip_of(mark->level);
        struct trend *trend = &histogram->strips[strip];
        if (held[strip].count > 0 &&
            held[strip].time >> trend->shift != mark->time >> trend->shift) {
            trend_add(trend, held[strip].time, held[strip].count, &histogram->arena);
            held[strip].count = 0;
        }
        held[strip].time = mark->time;
        held[strip].count++;
    }
    for (size_t strip = 0; strip < STRIPS; strip++)
        if (held[strip].count > 0)
            trend_add(&histogram->strips[strip], held[strip].time, held[strip].count,
                      &histogram->arena);
}

/* Each strip has its own scale, so that a few errors show beside a flood of the rest. */
static void write_strip(struct buffer *out, const struct series *series, size_t width, bool utf8) {
    double top = 0;
    for (size_t bin = 0; bin < series->size; bin++)
        top = fmax(top, series->counts[bin]);
    static const char *const blocks[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇"};
    for (size_t column = 0; column < width; column++) {
        size_t bin = column * series->size / width;
        double count = series->counts[bin];
        while (++bin < (column + 1) * series->size / width)
            count = fmax(count, series->counts[bin]);
        size_t height = (size_t)ceil(count / top * 7);
        buffer_append(out,
                      utf8 ? slice_of(blocks[height]) : (struct slice){&" ._-=+*#"[height], 1});
    }
}

static void write_time(struct buffer *out, int64_t time, bool with_date,
                       struct calendar *calendar) {
    time_write_format(out, (struct instant){time / 1000},
                      with_date ? SLICE("%Y-%m-%d %H:%M") : SLICE("%H:%M:%S"), calendar);
}

/* The times at its ends give way to the cursor. */
static void write_axis(struct buffer *out, const struct histogram *histogram, size_t width,
                       size_t cursor, bool utf8, struct calendar *calendar) {
    bool with_date = histogram->last - histogram->first >= INT64_C(86400000);
    struct buffer ends[2] = {{0}};
    write_time(&ends[0], histogram->first, with_date, calendar);
    write_time(&ends[1], histogram->last, with_date, calendar);
    size_t first = cursor < ends[0].size ? cursor + 1 : 0;
    size_t last =
        (cursor < width && cursor >= width - ends[1].size ? cursor : width) - ends[1].size;
    buffer_printf(out, "%*s" COLOR_DIM, LABEL, "");
    for (size_t column = 0; column < width;) {
        const struct buffer *end = column == first ? &ends[0] : column == last ? &ends[1] : NULL;
        if (column == cursor)
            buffer_printf(out, COLOR_OFF COLOR_HEADER "%s" COLOR_OFF COLOR_DIM, utf8 ? "▲" : "^");
        else
            buffer_append(out, end ? buffer_slice(end) : utf8 ? SLICE("─") : SLICE("-"));
        column += end ? end->size : 1;
    }
    buffer_release(&ends[0]);
    buffer_release(&ends[1]);
}

void histogram_draw(const struct histogram *histogram, struct canvas *canvas, int64_t cursor,
                    struct calendar calendar) {
    static const char *const labels[STRIPS] = {"error", "warn", "other"};
    if (!histogram->has_times || canvas->width < LABEL + NARROWEST + 16 || canvas->height < LOWEST)
        return;
    const char *const colors[STRIPS] = {color_of_level(LEVEL_ERROR), color_of_level(LEVEL_WARN),
                                        COLOR_BAR};
    bool has_levels =
        histogram->strips[STRIP_ERRORS].timed + histogram->strips[STRIP_WARNINGS].timed > 0;
    size_t width = canvas->width - LABEL;
    struct buffer line = {0};
    struct series series = {0};
    for (size_t strip = 0; strip < STRIPS; strip++, line.size = 0) {
        if (histogram->strips[strip].timed == 0)
            continue;
        series_of(&histogram->strips[strip], histogram->first, histogram->last, &series);
        buffer_printf(&line, COLOR_DIM "%-*s" COLOR_OFF "%s", LABEL,
                      has_levels ? labels[strip] : "", colors[strip]);
        write_strip(&line, &series, width, canvas->utf8);
        canvas_add(canvas, buffer_slice(&line), (struct fitting){0});
    }
    bool has_cursor = series.size > 0 && cursor >= histogram->first && cursor <= histogram->last;
    size_t column =
        has_cursor
            ? (size_t)((double)(cursor - series.begin) / (double)series.width * (double)width) /
                  series.size
            : SIZE_MAX;
    write_axis(&line, histogram, width, column, canvas->utf8, &calendar);
    canvas_add(canvas, buffer_slice(&line), (struct fitting){0});
    buffer_release(&line);
}

void histogram_release(struct histogram *histogram) {
    arena_release(&histogram->arena);
}
