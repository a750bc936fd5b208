/* A survey: what the lines of one input say of its clock. One thread at a time. */
#pragma once

#include "cli/formats/json.h"
#include "cli/logs/entry.h"
#include "core/base/budget.h"
#include "core/source/reader.h"

struct sighting {
    bool is_there;
    bool lacked_zone, lacked_year;
    int64_t seconds;
};

/* The line at which a log's clock went back, at a change of its zone. */
struct step_back {
    int64_t change;
    uint64_t line;
};

struct survey {
    struct calendar calendar;
    struct sighting first, last;
    bool is_w3c;
    uint64_t lines;
    struct buffer steps; /* of step_back */

    int64_t highest;       /* of the times that came twice */
    struct buffer unended; /* the start of a line whose end has not come */
    struct json_scanner json;
    struct arena arena;
    struct recogniser recogniser;
};

/* It must not move. */
void survey_init(struct survey *survey, const struct calendar *calendar);
void survey_release(struct survey *survey);

/* The text that comes next. Few lines are looked at, but near an hour that comes twice. */
void survey_add(struct survey *survey, struct slice text);
void survey_end(struct survey *survey);

/* All that the reader gives. It gives up if the budget is withdrawn. */
void survey_add_all(struct survey *survey, struct reader *text, const struct budget *budget);

/* Only `first` and `last`, from a reader that has read_at. */
void survey_add_ends(struct survey *survey, struct reader *text);

/* The line from which times come after that change, or zero. */
uint64_t survey_step(const struct survey *survey, int64_t change);

bool starts_as_w3c(struct slice text);
