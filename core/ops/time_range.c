/* The time range: the records whose stamps are in a range.
 *
 * The workers judge every record that has a stamp, or follows one in its batch, and drop most of
 * what is out. What they leave open is each run's first records, which the ordered step settles
 * from where that input had got to. */
#include <stdlib.h>

#include "core/base/ascii.h"
#include "core/base/memory.h"
#include "core/ops/strategies.h"
#include "core/stream/per_input.h"

struct time_range_stage {
    struct keyed_stage base;
    struct time_range settings;
};

/* Records of one input, in a row. */
struct stretch {
    size_t input;
    size_t begin, first_stamped, end;
    int64_t last;
};

struct stretches {
    struct stretch *each;
    size_t count;
    const struct slice *keys;
    bool *keep;
};

struct progress {
    bool has_begun;
    int64_t last, latest;
};

struct time_range_sink {
    struct sink sink;
    struct per_input progress;
};

static const struct time_range *settings_of(const struct sink *sink) {
    return &((const struct time_range_stage *)sink->stage)->settings;
}

static bool is_within(struct stamp_range range, int64_t stamp) {
    return stamp != NO_STAMP && stamp >= range.since && stamp < range.until;
}

static enum flow judge(struct sink *sink, struct batch *batch) {
    struct stamp_range range = settings_of(sink)->range;
    struct stretches *all = batch->handover = ARENA_NEW(&batch->arena, struct stretches);
    all->keys = key_each(sink, batch);
    all->keep = arena_allocate(&batch->arena, batch->count);
    for (size_t i = 0; i < batch->count;) {
        struct stretch stretch = {origin_input(batch->records[i].origin), i, i, i, NO_STAMP};
        for (; i < batch->count && origin_input(batch->records[i].origin) == stretch.input; i++) {
            int64_t stamp = stamp_of_key(all->keys[i]);
            stretch.last = stamp == NO_STAMP ? stretch.last : stamp;
            stretch.first_stamped += stretch.last == NO_STAMP;
            all->keep[i] = is_within(range, stretch.last);
        }
        stretch.end = i;
        ARENA_PUSH(&batch->arena, all->each, all->count, stretch);
    }
    return FLOW_CONTINUE;
}

static struct progress *progress_of(struct time_range_sink *sink, size_t input) {
    struct progress *progress = PER_INPUT(&sink->progress, struct progress, input);
    if (!progress->has_begun)
        *progress = (struct progress){true, NO_STAMP, NO_STAMP};
    return progress;
}

static void complain(struct batch *batch, size_t position, struct note note) {
    note.position = position;
    note.origin = batch->records[position].origin;
    note.text = record_text(&batch->records[position]);
    if (ascii_trim(note.text).size > 0)
        batch_note(batch, note);
}

/* Returns how many of the batch's records come before the promise says that no more can be in. */
static size_t check_promise(const struct time_range *settings, struct batch *batch,
                            const struct stretch *stretch, struct progress *progress) {
    const struct stretches *all = batch->handover;
    for (size_t i = stretch->first_stamped; i < stretch->end; i++) {
        int64_t stamp = stamp_of_key(all->keys[i]);
        if (stamp != NO_STAMP && stamp_after(stamp, settings->range.slack) < progress->latest)
            complain(batch, i, settings->stepped_back);
        if (stamp > progress->latest)
            progress->latest = stamp;
        if (progress->latest > stamp_after(settings->range.until, settings->range.slack) &&
            stretch->input == *settings->last_input)
            return i;
    }
    return batch->count;
}

static void drop_outsiders(struct sink *worker, struct batch *batch) {
    (void)worker;
    batch_keep(batch, ((const struct stretches *)batch->handover)->keep);
}

static enum flow settle(struct sink *sink, struct batch *batch) {
    const struct time_range *settings = settings_of(sink);
    const struct stretches *all = batch->handover;
    size_t count = batch->count;
    size_t reached = count;
    for (const struct stretch *stretch = all->each;
         stretch && stretch < all->each + all->count && stretch->end <= reached; stretch++) {
        struct progress *progress = progress_of((struct time_range_sink *)sink, stretch->input);
        for (size_t i = stretch->begin; i < stretch->first_stamped; i++) {
            all->keep[i] = is_within(settings->range, progress->last);
            if (progress->last == NO_STAMP)
                complain(batch, i, settings->unstamped);
        }
        progress->last = stretch->last == NO_STAMP ? progress->last : stretch->last;
        if (settings->range.slack >= 0)
            reached = check_promise(settings, batch, stretch, progress);
    }
    batch_settle(batch);
    if (reached < batch->count)
        batch_truncate(batch, reached, reached);
    batch->chore = drop_outsiders;
    return reached < count ? FLOW_STOP : FLOW_CONTINUE;
}

static void release_progress(struct sink *sink) {
    per_input_release(&((struct time_range_sink *)sink)->progress);
}

struct stage *time_range_stage(struct pipeline *pipeline, struct key_maker stamps,
                               struct time_range settings) {
    static const struct sink_type worker = {.accept = judge};
    static const struct sink_type ordered = {sizeof(struct time_range_sink), .accept = settle,
                                             .release = release_progress};
    static const struct stage_type type = {
        .kind = STAGE_SEQUENTIAL,
        .strategy = "judge in parallel, settle the lines with no time in order",
        .worker = &worker,
        .ordered = &ordered};
    struct time_range_stage *stage =
        pipeline_append(pipeline, &type, sizeof *stage, CLEARS(SIZED), stamps.closure);
    stage->base.keys = stamps.keys;
    stage->settings = settings;
    return &stage->base.stage;
}
