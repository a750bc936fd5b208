#include "cli/explore/result.h"

#include "cli/plan/node.h"
#include "core/os/poller.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>

#define NOWHERE UINT64_MAX

enum {
    NEAR = WINDOW / 8, /* rows this close to the cursor have to be at hand */
    MOST_MESSAGES = 64 << 10
};

static uint64_t less(uint64_t amount, uint64_t by) {
    return amount > by ? amount - by : 0;
}

static uint64_t window_end(const struct window *window) {
    return window->first + window->count;
}

static void window_drop(struct window *window, size_t count) {
    assert(count <= window->count);
    for (size_t i = 0; i < count; i++)
        free(window->rows[i]);
    window->first += count;
    window->count -= count;
    memmove((void *)window->rows, (void *)(window->rows + count),
            window->count * sizeof(struct row *));
}

/* Adds those of a batch's records that are numbered from `begin` to `end`. */
static void window_take(struct window *window, const struct batch *batch, uint64_t first,
                        uint64_t begin, uint64_t end) {
    begin = size_max(begin, first);
    end = size_min(end, first + batch->count);
    if (begin >= end)
        return;
    assert(end - begin <= WINDOW);
    window_drop(window, begin == window_end(window) ? less(window->count + (end - begin), WINDOW)
                                                    : window->count);
    window->first = begin - window->count;
    for (uint64_t index = begin; index < end; index++)
        window->rows[window->count++] = row_of_offer(batch, index - first);
}

/* The counting pass. */

static int count_rows(void *context, const struct batch *batch, struct slice bytes) {
    (void)bytes;
    struct result *result = ((struct pass *)context)->owner;
    const struct rows_offer *offer = batch->handover;
    pthread_mutex_lock(&result->lock);
    if (offer->is_first && result->is_preview) {
        window_drop(&result->window, result->window.count);
        result->window.first = result->count = 0;
    }
    result->is_preview = offer->is_preview;
    uint64_t first = result->count;
    result->count += batch->count;
    bool is_far = result->window.first > FAR_END / 2;
    if (result->sticks && !is_far)
        window_take(&result->window, batch, first,
                    less(result->count, offer->is_preview ? WINDOW : NEAR), NOWHERE);
    else if (!is_far && (first == window_end(&result->window) || first <= result->wanted))
        window_take(&result->window, batch, first, result->wanted, result->wanted + WINDOW);
    if (!rows_sum_up(result_shape(result)))
        histogram_add(&result->histogram, offer->marks, batch->count);
    pthread_mutex_unlock(&result->lock);
    doorbell_ring(result->sources->doorbell);
    return 0;
}

static void keep_message(void *context, struct slice lines) {
    struct result *result = ((struct pass *)context)->owner;
    pthread_mutex_lock(&result->lock);
    if (result->messages.size < MOST_MESSAGES)
        buffer_append(&result->messages, slice_first(lines, MOST_MESSAGES));
    pthread_mutex_unlock(&result->lock);
    doorbell_ring(result->sources->doorbell);
}

static bool wants_preview(void *context, bool has_changed) {
    struct result *result = ((struct pass *)context)->owner;
    pthread_mutex_lock(&result->lock);
    bool is_wanted =
        has_changed || result->wants_preview || result_shape(result)->chart != CHART_NONE;
    result->wants_preview = false;
    pthread_mutex_unlock(&result->lock);
    return is_wanted;
}

static void give_up_previews(void *context) {
    keep_message(context,
                 SLICE("the groups are past --memory, so they are shown only at the end\n"));
}

static void start_counting(struct result *result) {
    struct pass *pass = result->counting =
        pass_open(result->sources, buffer_slice(&result->text), PASS_AS_IT_GROWS, result);
    pass->previews = (struct previews){200 * MILLISECONDS, wants_preview, give_up_previews, pass};
    pass_start(pass, (struct receiver){count_rows, keep_message});
}

/* The helper. */

static bool meets_goal(struct result *result, struct slice text, struct mark mark,
                       uint64_t origin) {
    switch (result->goal.kind) {
    case GOAL_MATCH:
        return matcher_test(&result->matcher, result->goal.regex, text);
    case GOAL_ERROR:
        return mark.level >= LEVEL_ERROR;
    case GOAL_TIME:
        return mark.time != NO_TIME && mark.time >= result->goal.time;
    default:
        return origin == result->goal.origin;
    }
}

static bool seek_in_batch(struct result *result, const struct batch *batch, uint64_t first) {
    const struct rows_offer *offer = batch->handover;
    for (size_t i = less(result->from, first); i < batch->count && first + i < result->to; i++) {
        if (!meets_goal(result, record_text(&batch->records[i]), offer->marks[i],
                        batch->records[i].origin))
            continue;
        result->found = first + i;
        if (!result->goal.is_backward)
            return true;
    }
    return false;
}

static int run_errand(void *context, const struct batch *batch, struct slice bytes) {
    (void)bytes;
    struct result *result = ((struct pass *)context)->owner;
    uint64_t first = result->passed;
    result->passed += batch->count;
    if (result->errand == SEEKING && seek_in_batch(result, batch, first))
        return EPIPE;
    if (result->errand == FETCHING)
        window_take(&result->fetched, batch, first, result->from, result->to);
    /* The first of the last lines may be the middle of an entry. */
    if (result->errand == FETCHING_END)
        window_take(&result->fetched, batch, first,
                    size_max(less(result->passed, 2 * (size_t)NEAR), 1), NOWHERE);
    return result->passed >= result->to ? EPIPE : 0;
}

static void stop_helper(struct result *result) {
    pass_drop(result->helper);
    result->helper = NULL;
    window_drop(&result->fetched, result->fetched.count);
}

static void start_helper(struct result *result, enum errand errand, uint64_t from, uint64_t to) {
    stop_helper(result);
    result->errand = errand;
    result->passed = 0;
    result->from = from;
    result->to = to;
    result->found = NOWHERE;
    result->helper = pass_open(result->sources, buffer_slice(&result->text),
                               errand == FETCHING_END ? PASS_LAST_LINES : PASS_AS_IT_IS, result);
    pass_start(result->helper, (struct receiver){run_errand});
}

/* With the lock held, like the next three. */
static void place_cursor(struct result *result, uint64_t index) {
    if (index < FAR_END / 2 && result->window.first > FAR_END / 2) {
        window_drop(&result->window, result->window.count);
        result->window.first = 0;
    }
    result->cursor = index;
    result->sticks = false;
}

static bool take_errand(struct result *result) {
    bool is_of_end = result->errand == FETCHING_END;
    if (result->errand == SEEKING) {
        result->has_missed = result->found == NOWHERE;
        if (!result->has_missed)
            place_cursor(result, result->found);
    } else if (result->fetched.count > 0 && (!is_of_end || (result->sticks && !result->is_whole))) {
        window_drop(&result->window, result->window.count);
        result->window = result->fetched;
        result->fetched.count = 0;
        if (is_of_end)
            result->window.first = FAR_END - result->window.count;
        result->lacks_lines = is_of_end;
    }
    return result->errand != FETCHING || result->passed >= result->to;
}

static void settle_cursor(struct result *result) {
    if (result->is_whole && result->window.first > FAR_END / 2) {
        window_drop(&result->window, less(result->window.count, result->count));
        result->window.first -= FAR_END - result->count;
        result->cursor = less(result->cursor, FAR_END - result->count);
        result->top = less(result->top, FAR_END - result->count);
    }
    if (result->sticks)
        result->cursor = less(result->window.first > FAR_END / 2 ? FAR_END : result->count, 1);
    if (result->is_whole || result->is_preview)
        result->cursor = size_min(result->cursor, less(result->count, 1));
    result->wanted = less(result->cursor, WINDOW / 2);
}

static bool lacks_rows(const struct result *result) {
    uint64_t begin = less(result->cursor, NEAR - 1);
    uint64_t end = size_min(result->cursor + NEAR, result->count);
    return begin < end && (result->lacks_lines || begin < result->window.first ||
                           end > window_end(&result->window));
}

/* The last lines of the input give the last rows only if each record is judged alone. */
static bool can_read_end(const struct result *result) {
    const struct program *program = &result->compiled->query.program;
    const struct sources *sources = result->sources;
    bool can = !sources->has_stream && !sources->follows && !program->scope.reads_lineno &&
               (program->written_count == 0 || sources->catalog->listed == 1);
    for (size_t i = 0; i < program->written_count; i++)
        can &= !(program->written[i].traits & (ACROSS_RECORDS | READS_HEADER));
    return can;
}

bool result_update(struct result *result) {
    if (!result->counting)
        start_counting(result);
    result->is_whole = result->counting->has_ended;
    bool is_done = result->helper && result->helper->has_ended;
    pthread_mutex_lock(&result->lock);
    bool is_intact = !is_done || take_errand(result);
    settle_cursor(result);
    bool lacks = lacks_rows(result) && (result->is_whole || !result->sticks);
    bool is_preview = result->is_preview;
    result->wants_preview |= lacks && is_preview;
    uint64_t end = size_min(result->wanted + WINDOW, result->count);
    pthread_mutex_unlock(&result->lock);

    bool is_astray = result->errand == FETCHING &&
                     (result->cursor < result->from || result->cursor >= result->from + WINDOW);
    if (is_done || is_astray)
        stop_helper(result);
    if (!result->helper && lacks && !is_preview && is_intact) {
        start_helper(result, FETCHING, result->wanted, end);
    } else if (!result->helper && result->sticks && !result->is_whole && !result->has_tried_end &&
               can_read_end(result)) {
        result->has_tried_end = true;
        start_helper(result, FETCHING_END, 0, NOWHERE);
    }
    return is_intact;
}

void result_move(struct result *result, int64_t steps) {
    pthread_mutex_lock(&result->lock);
    bool is_far = result->cursor > FAR_END / 2;
    uint64_t last = size_max(less(is_far ? FAR_END : result->count, 1), result->cursor);
    uint64_t index = steps < 0 ? less(result->cursor, (uint64_t)-steps)
                               : size_min(result->cursor + (uint64_t)steps, last);
    if (steps < 0 || !result->sticks)
        place_cursor(result, is_far ? size_max(index, result->window.first) : index);
    pthread_mutex_unlock(&result->lock);
}

void result_go_to_start(struct result *result) {
    pthread_mutex_lock(&result->lock);
    place_cursor(result, 0);
    pthread_mutex_unlock(&result->lock);
}

void result_go_to_end(struct result *result) {
    pthread_mutex_lock(&result->lock);
    result->sticks = true;
    result->has_tried_end = result->window.first > FAR_END / 2;
    pthread_mutex_unlock(&result->lock);
}

/* Among the rows from `from` to `to`. It stops at the first that is not at hand. */
static bool seek_in_window(struct result *result, uint64_t from, uint64_t to) {
    for (uint64_t step = 0; step < less(to, from); step++) {
        uint64_t index = result->goal.is_backward ? to - 1 - step : from + step;
        const struct row *row = result_row(result, index);
        if (!row) {
            result->has_missed = index >= FAR_END || (index >= result->count &&
                                                      (result->is_whole || result->is_preview));
            return result->has_missed;
        }
        if (meets_goal(result, row->text, row->mark, row->origin)) {
            place_cursor(result, index);
            return true;
        }
    }
    return result->has_missed = true;
}

void result_seek(struct result *result, struct goal goal) {
    stop_helper(result);
    result->goal = goal;
    bool is_from_start = goal.is_backward || goal.kind == GOAL_TIME || goal.kind == GOAL_ORIGIN;
    uint64_t from = is_from_start ? 0 : result->cursor + 1;
    uint64_t to = goal.is_backward ? result->cursor : NOWHERE;
    pthread_mutex_lock(&result->lock);
    bool is_settled = seek_in_window(result, from, to);

    pthread_mutex_unlock(&result->lock);
    if (!is_settled)
        start_helper(result, SEEKING, from, to);
}

void result_stop_seeking(struct result *result) {
    if (result->errand == SEEKING)
        stop_helper(result);
}

struct row *result_copy_row(struct result *result, uint64_t index) {
    pthread_mutex_lock(&result->lock);
    const struct row *row = result_row(result, index);
    struct row *copy = row ? row_copy(row) : NULL;
    pthread_mutex_unlock(&result->lock);
    return copy;
}

const struct shape *result_shape(const struct result *result) {
    return result->compiled->query.program.shape;
}

struct result *result_open(struct sources *sources, struct slice text) {
    struct result *result = memory_zeroed(1, sizeof *result);
    result->sources = sources;
    buffer_append(&result->text, text);
    pthread_mutex_init(&result->lock, NULL);
    result->compiled = pass_open(sources, text, PASS_AS_IT_GROWS, result);
    return result;
}

void result_close(struct result *result) {
    pass_drop(result->counting);
    stop_helper(result);
    pass_drop(result->compiled);
    window_drop(&result->window, result->window.count);
    histogram_release(&result->histogram);
    matcher_release(&result->matcher);
    buffer_release(&result->messages);
    buffer_release(&result->text);
    pthread_mutex_destroy(&result->lock);
    free(result);
}
