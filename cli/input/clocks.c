#include "cli/input/clocks.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "cli/input/decoding.h"
#include "core/base/memory.h"

struct input_clock {
    struct input *input;
    struct calendar calendar; /* its `year` and `now` hold once it `is_dated` */
    int64_t modified;
    atomic_bool is_dated;

    pthread_mutex_t lock;  /* guards the survey */
    struct survey *survey; /* of every line so far, or NULL */
    bool is_watched;
};

void clocks_init(struct clocks *clocks, struct catalog *catalog, const struct scope *scope,
                 struct zone_rules rules) {
    *clocks = (struct clocks){catalog, scope, rules};
    pthread_mutex_init(&clocks->lock, NULL);
}

void clocks_release(struct clocks *clocks) {
    arena_release(&clocks->arena);
    pthread_mutex_destroy(&clocks->lock);
}

/* NULL if it cannot be read again. */
static struct reader *open_bytes(struct input *input) {
    return input->kind && input->kind->is_at_rest
               ? input->kind->open(input, (struct file_options){0})
               : NULL;
}

static bool is_plain(const struct clocks *clocks, struct reader *bytes) {
    return !clocks->catalog->settings.encoding && decoding_is_needless(bytes, NULL);
}

static bool is_w3c(struct input *input) {
    struct reader *bytes = input->kind != &input_unpacked ? open_bytes(input) : NULL;
    struct buffer start = {0};
    if (bytes && bytes->read_at)
        bytes->read_at(bytes, &start, 0, size_min(bytes->size, sizeof "BOM#Version: 1.0"));
    bool holds = starts_as_w3c(buffer_slice(&start));
    if (bytes)
        bytes->close(bytes);
    buffer_release(&start);
    return holds;
}

static bool rule_matches(const struct zone_rule *rule, const char *name) {
    const char *slash = strrchr(name, '/');
    return strcmp(rule->pattern, name) == 0 || fnmatch(rule->pattern, name, 0) == 0 ||
           (slash && fnmatch(rule->pattern, slash + 1, 0) == 0);
}

static void set_calendar(const struct clocks *clocks, struct input_clock *clock) {
    /* Images and some archives give every file a date from before there were such logs. */
    const int64_t year_1990 = 631152000;
    struct input *input = clock->input;
    clock->calendar = clocks->scope->calendar;
    for (size_t i = 0; i < clocks->rules.count; i++)
        if (rule_matches(&clocks->rules.each[i], input->name.bytes))
            calendar_copy_zone(&clock->calendar, &clocks->rules.each[i].calendar);
    if (input->zone_name)
        calendar_assume_zone(&clock->calendar, input->zone_name);
    if (!calendar_is_utc(&clock->calendar) && is_w3c(input))
        calendar_set_zone(&clock->calendar, "UTC");
    clock->modified =
        input->modified.tv_sec > year_1990 && (!input->kind || input->kind->is_at_rest)
            ? input->modified.tv_sec
            : 0;
    clock->calendar.now = clocks->catalog->settings.follows ? 0 : clock->modified;
}

static void release_clock(void *object) {
    struct input_clock *clock = object;
    if (clock->survey)
        survey_release(clock->survey);
    free(clock->survey);
    pthread_mutex_destroy(&clock->lock);
}

static struct input_clock *clock_of(struct clocks *clocks, size_t index) {
    _Atomic(struct input_clock *) *page = clocks->pages[index / CATALOG_PAGE];
    struct input_clock *clock = page ? page[index % CATALOG_PAGE] : NULL;
    if (clock)
        return clock;
    pthread_mutex_lock(&clocks->lock);
    if (!clocks->pages[index / CATALOG_PAGE])
        clocks->pages[index / CATALOG_PAGE] =
            arena_zeroed(&clocks->arena, CATALOG_PAGE * sizeof *page);
    page = clocks->pages[index / CATALOG_PAGE];
    clock = page[index % CATALOG_PAGE];
    if (!clock) {
        clock = ARENA_NEW(&clocks->arena, struct input_clock);
        clock->input = catalog_at(clocks->catalog, index);
        pthread_mutex_init(&clock->lock, NULL);
        arena_defer(&clocks->arena, release_clock, clock);
        set_calendar(clocks, clock);
        page[index % CATALOG_PAGE] = clock;
    }
    pthread_mutex_unlock(&clocks->lock);
    return clock;
}

static void start_survey(struct input_clock *clock) {
    survey_init(clock->survey = memory_allocate(sizeof *clock->survey), &clock->calendar);
}

static void survey_all(const struct clocks *clocks, struct survey *survey, struct reader *bytes) {
    struct reader *text = decoding_reader(bytes, &clocks->catalog->decoding, 0);
    survey_add_all(survey, text, clocks->scope->budget);
    text->close(text);
}

/* With the clock's lock held. */
static struct clock_report find_ends(const struct clocks *clocks, struct input_clock *clock,
                                     bool reads_all) {
    struct clock_report report = {&clock->calendar, clock->modified};
    struct survey survey;
    survey_init(&survey, &clock->calendar);
    struct reader *bytes = clock->is_watched ? NULL : open_bytes(clock->input);
    if (bytes && is_plain(clocks, bytes)) {
        survey_add_ends(&survey, bytes);
    } else if (bytes && reads_all) {
        survey_all(clocks, &survey, bytes);
        bytes = NULL;
    }
    if (bytes)
        bytes->close(bytes);
    report.first = (clock->is_watched ? clock->survey : &survey)->first;
    report.last = (clock->is_watched ? clock->survey : &survey)->last;
    survey_release(&survey);
    return report;
}

struct clock_report clocks_report(struct clocks *clocks, size_t input, bool reads_all) {
    struct input_clock *clock = clock_of(clocks, input);
    pthread_mutex_lock(&clock->lock);
    struct clock_report report = find_ends(clocks, clock, reads_all);
    pthread_mutex_unlock(&clock->lock);
    return report;
}

struct clock_report clocks_recall(struct clocks *clocks, size_t input) {
    const struct input_clock *clock = clock_of(clocks, input);
    return (struct clock_report){&clock->calendar, clock->modified};
}

static const struct calendar *zone_of(void *clocks, size_t input) {
    return &clock_of(clocks, input)->calendar;
}

/* A log that seems to end most of a year before it starts runs across the turn of a year: New Year
 * under --year, or else the date on which its file was copied. */
static void run_across_year(struct calendar *calendar, struct clock_report ends) {
    const int64_t day = SECONDS_PER_DAY;
    if (!ends.first.is_there || !ends.last.is_there || !ends.first.lacked_year ||
        ends.first.seconds - ends.last.seconds < 183 * day)
        return;
    calendar->now = ends.last.seconds + (calendar->year ? 366 * day : 0);
    calendar->year = 0;
}

static void date_of(void *context, size_t input, struct calendar *calendar) {
    const struct clocks *clocks = context;
    struct input_clock *clock = clock_of(context, input);
    if (!clock->is_dated) {
        pthread_mutex_lock(&clock->lock);
        /* How far a watch has got depends on timing. */
        if (!clock->is_dated && !clock->is_watched && !clocks->catalog->settings.follows)
            run_across_year(&clock->calendar, find_ends(clocks, clock, false));
        clock->is_dated = true;
        pthread_mutex_unlock(&clock->lock);
    }
    calendar->year = clock->calendar.year;
    calendar->now = clock->calendar.now;
}

static bool is_repeated(void *context, uint64_t origin, int64_t change, int64_t later) {
    enum { AHEAD = 60 };
    const struct clocks *clocks = context;
    struct input_clock *clock = clock_of(context, origin_input(origin));
    pthread_mutex_lock(&clock->lock);
    if (!clock->survey) {
        start_survey(clock);
        struct reader *bytes = open_bytes(clock->input);
        if (bytes)
            survey_all(clocks, clock->survey, bytes);
    }
    uint64_t step = survey_step(clock->survey, change);
    bool is_fresh = clocks->catalog->settings.follows && origin_line(origin) > clock->survey->lines;
    pthread_mutex_unlock(&clock->lock);
    return is_fresh ? later <= time(NULL) + AHEAD : step > 0 && origin_line(origin) >= step;
}

const struct clock_keeper clocks_keeper = {zone_of, date_of, is_repeated};

struct watch {
    struct reader base;
    struct reader *text;
    struct input_clock *clock;
};

static enum pull read_watched(struct reader *reader, struct buffer *into, size_t most,
                              const char **failure) {
    struct watch *watch = (struct watch *)reader;
    struct input_clock *clock = watch->clock;
    size_t known = into->size;
    enum pull pull = watch->text->read(watch->text, into, most, failure);
    pthread_mutex_lock(&clock->lock);
    bool was_w3c = clock->survey->is_w3c;
    survey_add(clock->survey, slice_after(buffer_slice(into), known));
    if (pull == PULL_END && clock->survey->unended.size > 0)
        survey_end(clock->survey);
    /* No record has been made yet. */
    if (clock->survey->is_w3c && !was_w3c)
        calendar_set_zone(&clock->calendar, "UTC");
    pthread_mutex_unlock(&clock->lock);
    return pull;
}

static void close_watch(struct reader *reader) {
    struct watch *watch = (struct watch *)reader;
    watch->text->close(watch->text);
    free(watch);
}

struct reader *clocks_watch(struct clocks *clocks, size_t input, struct reader *text) {
    struct input_clock *clock = clock_of(clocks, input);
    pthread_mutex_lock(&clock->lock);
    bool is_first = !clock->survey;
    if (is_first)
        start_survey(clock);
    clock->is_watched |= is_first;
    pthread_mutex_unlock(&clock->lock);
    if (!is_first)
        return text;
    struct watch *watch = memory_allocate(sizeof *watch);
    *watch = (struct watch){
        {.read = read_watched, .descriptor = text->descriptor, .close = close_watch}, text, clock};
    return &watch->base;
}
