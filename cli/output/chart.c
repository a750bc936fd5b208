#include "cli/output/chart.h"

#include <math.h>

#include "cli/logs/levels.h"
#include "cli/output/colors.h"
#include "cli/values/time_format.h"
#include "cli/values/utf8.h"

enum { AXIS = 7, TALLEST = 14, LOWEST = 3, MOST_SERIES = 12, MOST_WRAPS = 8, WIDEST_COLUMN = 6 };

/* Some series over some periods. */
struct panel {
    const struct chart *chart;
    const struct slice *names;
    struct chart_style style;
    size_t first_series, end_series, first, end;
    size_t rows, column_width;
    double top;
    struct buffer *out;
};

void chart_add_row(struct chart *chart, const struct value *cells, size_t count) {
    struct instant time = value_instant(cells[0]);
    chart->is_unfit |= cells[0].kind != VALUE_TIME || count < 2 || count > MOST_SERIES + 1;
    chart->series = count - 1;
    chart->periods++;
    buffer_write(&chart->times, &time, sizeof time);
    for (size_t i = 1; i < count; i++) {
        struct number number = {.real = NAN};
        chart->is_unfit |= !value_is_absent(cells[i]) &&
                           (!value_read_number(cells[i], &number) || number.real < 0);
        chart->has_fractions |= number.real > floor(number.real);
        buffer_write(&chart->amounts, &number.real, sizeof number.real);
    }
}

void chart_release(struct chart *chart) {
    buffer_release(&chart->times);
    buffer_release(&chart->amounts);
}

static struct instant time_at(const struct chart *chart, size_t period) {
    struct instant time;
    memcpy(&time, chart->times.bytes + period * sizeof time, sizeof time);
    return time;
}

static double amount_at(const struct chart *chart, size_t period, size_t series) {
    double amount = 0;
    memcpy(&amount, chart->amounts.bytes + (period * chart->series + series) * sizeof amount,
           sizeof amount);
    return isnan(amount) ? 0 : amount;
}

static double total_at(const struct panel *panel, size_t period) {
    double total = 0;
    for (size_t series = panel->first_series; series < panel->end_series; series++)
        total += amount_at(panel->chart, period, series);
    return total;
}

static void write_amount(struct buffer *out, double amount, int width) {
    static const char *const units[] = {"", "k", "M", "G", "T", "P"};
    size_t unit = 0;
    for (; amount >= (unit == 0 ? 10000 : 999.5) && unit + 1 < COUNT_OF(units); unit++)
        amount /= 1000;
    buffer_printf(out, amount >= 999.5 ? "%*.4g%s" : "%*.3g%s", width - (width > 0 && unit > 0),
                  amount, units[unit]);
}

/* Without colours, or with more series than those, the shades tell them apart. */
static void write_block(const struct panel *panel, size_t series, size_t eighths, size_t count) {
    static const char *const parts[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const shades[] = {"█", "░", "▓", "▒", "#", "+",
                                         "o", "x", "=", "%", "@", ":"};
    static const char *const letters[] = {"#", "o", "x", "+", "=", "%",
                                          "@", ":", "*", "~", "$", "&"};
    struct slice name = panel->names[1 + series];
    enum level level = level_word_is_plain(name) ? level_of_word(name) : LEVEL_NONE;
    size_t index = series - panel->first_series;
    size_t shade =
        panel->style.color ? (level ? level == LEVEL_FATAL : index / SERIES_COLORS) * 3 : index;
    const char *block = !panel->style.utf8 ? letters[index]
                        : shade > 0        ? shades[shade]
                                           : parts[eighths - 1];
    if (panel->style.color)
        buffer_append(panel->out,
                      slice_of(level ? color_of_level(level == LEVEL_FATAL ? LEVEL_ERROR : level)
                                     : color_of_series(series)));
    buffer_repeat(panel->out, slice_of(block), count);
    buffer_append(panel->out, panel->style.color ? SLICE(COLOR_OFF) : SLICE(""));
}

/* Sets the series of each of a column's cells, from the bottom up, and returns its height in
 * eighths. A series that has anything gets a cell if there is one, the last series first, so that
 * one error among thousands of lines shows. */
static size_t stack(const struct panel *panel, size_t period, size_t *cells) {
    double total = total_at(panel, period);
    size_t eighths =
        total > 0 ? size_max((size_t)lround(total / panel->top * 8 * (double)panel->rows), 1) : 0;
    size_t left = (eighths + 7) / 8;
    size_t waiting = 0;
    for (size_t series = panel->first_series; series < panel->end_series; series++)
        waiting += amount_at(panel->chart, period, series) > 0;
    for (size_t series = panel->end_series; series-- > panel->first_series && left > 0;) {
        double amount = amount_at(panel->chart, period, series);
        if (amount <= 0)
            continue;
        size_t share = --waiting == 0 ? left : (size_t)lround(amount / total * (double)left);
        total -= amount;
        for (share = size_max(size_min(share, left - size_min(waiting, left)), 1); share > 0;
             share--)
            cells[--left] = series;
    }
    return eighths;
}

static bool has_middle_label(const struct panel *panel) {
    return panel->rows > 2 * (size_t)LOWEST && (panel->chart->has_fractions || panel->top > 1);
}

static void write_row(const struct panel *panel, size_t row) {
    bool has_label =
        row + 1 == panel->rows || (has_middle_label(panel) && row + 1 == panel->rows / 2);
    if (has_label)
        write_amount(panel->out, panel->top * (double)(row + 1) / (double)panel->rows, AXIS - 2);
    buffer_printf(panel->out, "%*s%s", has_label ? 1 : AXIS - 1, "",
                  !panel->style.utf8 ? "|"
                  : has_label        ? "┤"
                                     : "│");
    size_t gap = panel->column_width > 2;
    size_t owed = 0;
    for (size_t period = panel->first; period < panel->end; period++, owed += gap) {
        size_t cells[TALLEST] = {0};
        size_t eighths = stack(panel, period, cells);
        if (eighths <= 8 * row) {
            owed += panel->column_width - gap;
            continue;
        }
        buffer_repeat(panel->out, SLICE(" "), owed);
        write_block(panel, cells[row], size_min(eighths - 8 * row, 8), panel->column_width - gap);
        owed = 0;
    }
    buffer_push(panel->out, '\n');
}

static void write_time(const struct panel *panel, size_t period, const char *format) {
    time_write_format(panel->out, time_at(panel->chart, period), slice_of(format),
                      panel->style.calendar);
}

static double period_seconds(const struct chart *chart) {
    return chart->periods < 2
               ? 1
               : (double)(instant_nanos(time_at(chart, 1)) - instant_nanos(time_at(chart, 0))) /
                     NANOS_PER_SECOND;
}

static void write_axis(const struct panel *panel) {
    double length = period_seconds(panel->chart);
    double span = length * (double)panel->chart->periods;
    const char *format = length < 60                       ? "%H:%M:%S"
                         : span <= SECONDS_PER_DAY         ? "%H:%M"
                         : length < SECONDS_PER_DAY - 3600 ? "%m-%d %H:%M"
                                                           : "%Y-%m-%d";
    size_t label = length < 60                       ? 8
                   : span <= SECONDS_PER_DAY         ? 5
                   : length < SECONDS_PER_DAY - 3600 ? 11
                                                     : 10;
    size_t every = (label + 2 + panel->column_width - 1) / panel->column_width;
    size_t width = (panel->end - panel->first) * panel->column_width;
    size_t stride = every * panel->column_width;
    buffer_printf(panel->out, "%*s %s", AXIS - 2, "0", panel->style.utf8 ? "└" : "+");
    for (size_t at = 0; at < width; at++) {
        bool has_tick = at % stride == 0 && AXIS + at + label <= panel->style.width;
        buffer_append(panel->out, slice_of(panel->style.utf8 ? (has_tick ? "┬" : "─")
                                           : has_tick        ? "+"
                                                             : "-"));
    }
    buffer_push(panel->out, '\n');
    for (size_t at = 0; at < width && AXIS + at + label <= panel->style.width; at += stride) {
        buffer_repeat(panel->out, SLICE(" "), at == 0 ? AXIS : stride - label);
        write_time(panel, panel->first + at / panel->column_width, format);
    }
    buffer_push(panel->out, '\n');
}

static void write_legend(const struct panel *panel) {
    struct buffer name = {0};
    size_t used = 0;
    for (size_t series = panel->first_series; series < panel->end_series; series++, name.size = 0) {
        double total = 0;
        for (size_t period = 0; period < panel->chart->periods; period++)
            total += amount_at(panel->chart, period, series);
        utf8_write_harmless(&name, panel->names[1 + series]);
        name.size = utf8_within(buffer_slice(&name), panel->style.width / 2).size;
        if (panel->style.stacks) {
            buffer_push(&name, ' ');
            write_amount(&name, total, 0);
        }
        size_t width = utf8_width(buffer_slice(&name)) + strlen("#    ");
        bool wraps = used > 0 && used + width > panel->style.width;
        buffer_printf(panel->out, "%s%*s", wraps ? "\n" : "", wraps || used == 0 ? AXIS : 3, "");
        used = (wraps || used == 0 ? AXIS : used) + width;
        write_block(panel, series, 8, 1);
        buffer_printf(panel->out, " %.*s", SLICE_ARGS(buffer_slice(&name)));
    }
    buffer_push(panel->out, '\n');
    buffer_release(&name);
}

static void write_title(const struct panel *panel) {
    static const struct {
        double seconds;
        const char *name;
    } units[] = {{SECONDS_PER_DAY, "d"}, {3600, "h"}, {60, "m"}, {1, "s"}, {0.001, "ms"}};
    double length = period_seconds(panel->chart);
    size_t unit = 0;
    while (unit + 1 < COUNT_OF(units) && length < 0.9 * units[unit].seconds)
        unit++;
    buffer_printf(panel->out, "%*s%s", AXIS, "", panel->style.color ? COLOR_DIM : "");
    write_time(panel, panel->first, "from %Y-%m-%d %H:%M:%S %Z");
    if (panel->chart->periods > 1)
        buffer_printf(panel->out, ", every %.3g%s", length / units[unit].seconds, units[unit].name);
    buffer_printf(panel->out, "%s\n", panel->style.color ? COLOR_OFF : "");
}

static void write_panels(struct panel panel, size_t fitting) {
    size_t periods = panel.chart->periods;
    for (size_t period = panel.first; period < periods; period++)
        panel.top = fmax(panel.top, total_at(&panel, period));
    /* Half of the top is a label too, and half a record is none. */
    panel.rows -= panel.rows > 2 * (size_t)LOWEST && panel.rows % 2;
    if (has_middle_label(&panel) && !panel.chart->has_fractions)
        panel.top = 2 * ceil(panel.top / 2);
    for (; panel.first < periods; panel.first = panel.end) {
        panel.end = size_min(panel.first + fitting, periods);
        for (size_t row = panel.rows; row-- > 0;)
            write_row(&panel, row);
        write_axis(&panel);
    }
    write_legend(&panel);
}

bool chart_write(const struct chart *chart, const struct slice *names, struct chart_style style,
                 struct buffer *out) {
    enum { AROUND = 4, NARROWEST = 40 };
    size_t fitting = style.width - AXIS;
    if (chart->is_unfit || chart->periods == 0 || style.width < NARROWEST ||
        (chart->periods > MOST_WRAPS * fitting && !style.only_latest))
        return false;
    size_t first = style.only_latest && chart->periods > fitting ? chart->periods - fitting : 0;
    size_t together = style.stacks ? chart->series : 1;
    size_t panels = chart->series / together * ((chart->periods - first + fitting - 1) / fitting);
    size_t room = (style.height - size_min(style.height, AROUND)) / panels;
    struct panel panel = {
        chart,
        names,
        style,
        .first = first,
        .rows = size_min(size_max(room, LOWEST + AROUND) - AROUND, TALLEST),
        .column_width = size_min(size_max(fitting / (chart->periods - first), 1), WIDEST_COLUMN),
        .out = out};
    write_title(&panel);
    for (; panel.first_series < chart->series; panel.first_series += together) {
        panel.end_series = panel.first_series + together;
        write_panels(panel, fitting);
    }
    return true;
}
