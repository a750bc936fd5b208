#include "cli/input/survey.h"

#include <string.h>

#include "cli/logs/known_times.h"
#include "cli/logs/recogniser.h"
#include "core/base/scan.h"

enum { LONGEST_LINE = 16 << 10, PIECE = 64 << 10, MOST_TRIED = 200, HOUR = 3600 };

void survey_init(struct survey *survey, const struct calendar *calendar) {
    *survey = (struct survey){*calendar};
    survey->recogniser = (struct recogniser){&survey->calendar, &survey->json, &survey->arena};
}

void survey_release(struct survey *survey) {
    buffer_release(&survey->steps);
    buffer_release(&survey->unended);
    json_scanner_release(&survey->json);
    recogniser_release(&survey->recogniser);
    arena_release(&survey->arena);
}

bool starts_as_w3c(struct slice text) {
    slice_take(&text, SLICE("\xef\xbb\xbf"));
    return slice_starts(text, SLICE("#Software:")) || slice_starts(text, SLICE("#Version: 1.")) ||
           slice_starts(text, SLICE("#Fields:"));
}

static struct sighting sight(struct survey *survey, struct slice line) {
    struct entry entry;
    struct arena mark = survey->arena;
    recogniser_forget_times(&survey->recogniser);
    entry_read(&survey->recogniser, ascii_trim(line), PART_TIME, &entry);
    arena_rewind(&survey->arena, &mark);
    const struct calendar *calendar = &survey->calendar;
    return (struct sighting){entry.time_fit == TIME_FITS, calendar->lacked_zone,
                             calendar->lacked_year, entry.time.seconds};
}

static struct sighting sight_first(struct survey *survey, struct slice lines) {
    struct sighting seen = {0};
    for (int tried = 0; tried < MOST_TRIED && lines.size > 0 && !seen.is_there; tried++)
        seen = sight(survey, take_until(&lines, '\n'));
    return seen;
}

static struct sighting sight_last(struct survey *survey, struct slice lines) {
    struct sighting seen = {0};
    for (int tried = 0; tried < MOST_TRIED && lines.size > 0 && !seen.is_there; tried++) {
        const char *end = memrchr(lines.bytes, '\n', lines.size - 1);
        struct slice line = slice_between(end ? end + 1 : lines.bytes, slice_end(lines));
        seen = sight(survey, line);
        lines.size -= line.size;
    }
    return seen;
}

uint64_t survey_step(const struct survey *survey, int64_t change) {
    for (size_t at = 0; at < survey->steps.size; at += sizeof(struct step_back)) {
        struct step_back step;
        memcpy(&step, survey->steps.bytes + at, sizeof step);
        if (step.change == change)
            return step.line;
    }
    return 0;
}

static void find_step(struct survey *survey, struct slice lines) {
    enum { JITTER = 60 }; /* by which threads may write out of turn */
    for (uint64_t line = survey->lines + 1; lines.size > 0; line++) {
        struct sighting seen = sight(survey, take_until(&lines, '\n'));
        if (!seen.is_there || !survey->calendar.comes_twice)
            continue;
        int64_t change = survey->calendar.change;
        if (survey->highest < change && seen.seconds < survey->highest - JITTER &&
            !survey_step(survey, change))
            buffer_write(&survey->steps, &(struct step_back){change, line},
                         sizeof(struct step_back));
        if (seen.seconds > survey->highest || survey->highest >= change)
            survey->highest = seen.seconds;
    }
}

static bool may_hold_change(struct survey *survey, struct sighting from, struct sighting to) {
    int64_t earlier = from.seconds < to.seconds ? from.seconds : to.seconds;
    int64_t later = from.seconds < to.seconds ? to.seconds : from.seconds;
    return to.is_there && to.lacked_zone &&
           calendar_period(&survey->calendar, earlier).until <= later + 3 * HOUR;
}

static void add_lines(struct survey *survey, struct slice lines) {
    if (survey->lines == 0)
        survey->is_w3c = starts_as_w3c(lines);
    if (!survey->first.is_there)
        survey->first = survey->last = sight_first(survey, lines);
    struct sighting last = sight_last(survey, lines);
    if (may_hold_change(survey, survey->last, last))
        find_step(survey, lines);
    if (last.is_there)
        survey->last = last;
    survey->lines += scan.count_byte(lines, '\n');
}

static void keep_unended(struct survey *survey, struct slice text) {
    buffer_append(&survey->unended, slice_first(text, LONGEST_LINE - survey->unended.size));
}

void survey_end(struct survey *survey) {
    buffer_push(&survey->unended, '\n');
    add_lines(survey, buffer_slice(&survey->unended));
    survey->unended.size = 0;
}

void survey_add(struct survey *survey, struct slice text) {
    const char *end = text.size > 0 ? memrchr(text.bytes, '\n', text.size) : NULL;
    if (end) {
        struct slice lines = slice_between(text.bytes, end + 1);
        text = slice_after(text, lines.size);
        if (survey->unended.size > 0) {
            keep_unended(survey, take_until(&lines, '\n'));
            survey_end(survey);
        }
        add_lines(survey, lines);
    }
    keep_unended(survey, text);
}

void survey_add_all(struct survey *survey, struct reader *text, const struct budget *budget) {
    struct buffer piece = {0};
    const char *failure = NULL;
    for (bool more = true; more && !budget->is_withdrawn; piece.size = 0) {
        more = reader_fill(text, &piece, PIECE, &failure);
        survey_add(survey, buffer_slice(&piece));
    }
    if (survey->unended.size > 0)
        survey_end(survey);
    buffer_release(&piece);
}

void survey_add_ends(struct survey *survey, struct reader *text) {
    struct buffer piece = {0};
    size_t size = size_min(text->size, PIECE);
    text->read_at(text, &piece, 0, size);
    survey->first = sight_first(survey, buffer_slice(&piece));
    if (text->size > size) {
        piece.size = 0;
        text->read_at(text, &piece, text->size - size, size);
    }
    struct slice lines = buffer_slice(&piece);
    if (text->size > size)
        take_until(&lines, '\n');
    survey->last = sight_last(survey, lines);
    buffer_release(&piece);
}
