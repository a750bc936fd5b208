/* The result of a pipeline, of any size, and a cursor in it.
 *
 * One pass counts it, and only a window of rows around the cursor is kept. To reach other rows, or
 * to search, a helper pass reads it again. The calls come from the explorer's thread. Hold the lock
 * to look at the members after it, but not during a call. */
#pragma once

#include "cli/explore/histogram.h"
#include "cli/explore/pass.h"

enum { WINDOW = 1024 };

/* Rows that were read from the end before the count was known are numbered back from here. */
#define FAR_END (UINT64_C(1) << 62)

struct window {
    uint64_t first;
    size_t count;
    struct row *rows[WINDOW];
};

struct goal {
    enum { GOAL_MATCH, GOAL_ERROR, GOAL_TIME, GOAL_ORIGIN } kind;
    bool is_backward;
    const struct regex *regex; /* borrowed until the search is over or called off */
    int64_t time;
    uint64_t origin;
};

struct result {
    struct sources *sources;
    struct buffer text;
    struct pass *compiled; /* never started, so its program may be looked at */
    struct pass *counting, *helper;
    enum errand { FETCHING, FETCHING_END, SEEKING } errand; /* of the helper */
    uint64_t cursor, top;
    bool is_whole; /* the count is final */
    bool has_tried_end, lacks_lines, has_missed;

    pthread_mutex_t lock;
    uint64_t count;
    bool sticks; /* the cursor goes with the end */
    bool is_preview, wants_preview;
    uint64_t wanted; /* where the window should start */
    struct window window;
    struct histogram histogram;
    struct buffer messages;

    /* The helper's own, while it runs. */
    struct window fetched;
    uint64_t passed, from, to, found;
    struct goal goal;
    struct matcher matcher;
};

/* Nothing is read until the first update. Check `compiled->is_valid`. */
struct result *result_open(struct sources *sources, struct slice text);
void result_close(struct result *result);

/* Takes in what the passes have done, and starts any that the cursor needs. False if the input is
 * not what it was, and the result should be opened again. */
bool result_update(struct result *result);

void result_move(struct result *result, int64_t steps);
void result_go_to_start(struct result *result);
void result_go_to_end(struct result *result);

/* Moves the cursor to the next row that meets the goal, now or in some later update. If there is
 * none, that sets `has_missed`. Times and origins are sought from the start. */
void result_seek(struct result *result, struct goal goal);
void result_stop_seeking(struct result *result);

/* With the lock held. NULL if it is not at hand. */
static inline const struct row *result_row(const struct result *result, uint64_t index) {
    return index - result->window.first < result->window.count
               ? result->window.rows[index - result->window.first]
               : NULL;
}

/* For the caller to free; or NULL. */
struct row *result_copy_row(struct result *result, uint64_t index);

/* Of its records. */
const struct shape *result_shape(const struct result *result);
