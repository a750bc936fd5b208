/* Merging inputs by their stamps.
 *
 * Each input has the batch that is being merged and a spare. The merge itself runs under the
 * source's lock, and whoever has claimed a batch then fills the spares outside it, so that reading
 * and stamping go on beside merging. An input's lock guards its source and its spare.
 *
 * Inputs that are too many to be open at once are sorted beforehand, and take part as one. */
#include <stdlib.h>

#include "core/base/memory.h"
#include "core/os/descriptors.h"
#include "core/source/sources.h"
#include "core/source/stamped.h"
#include "core/store/stored.h"

struct stamped {
    struct batch *batch;
    int64_t *stamps; /* with none left out */
};

struct merged_input {
    pthread_mutex_t lock;
    struct spliterator *source;
    size_t index; /* or PRESORTED */
    void *local;  /* the key maker's */
    struct stamped spare;
    atomic_bool has_spare, ended;
    struct stamping stamping;

    /* Under the source's lock. */
    struct stamped current;
    size_t next, next_note;
};

#define PRESORTED SIZE_MAX

struct head {
    int64_t stamp;
    uint32_t input; /* of its record */
    uint32_t place; /* among the merge's inputs */
};

struct merge {
    struct spliterator base;
    struct input_list list; /* those that have not been opened */
    struct merge_settings settings;
    const struct run *run;
    size_t claim;

    struct merged_input **inputs;
    size_t count, capacity, started;
    atomic_bool all_started; /* so `inputs` stays as it is */
    struct head *heap;       /* of those that have started and not ended */
    size_t heap_size;
    _Atomic(struct spliterator *) awaited;
};

int64_t *stamp_batch(struct stamping *stamping, const struct merge_settings *settings, void *local,
                     struct batch *batch) {
    struct slice *keys = ARENA_ARRAY(&batch->arena, struct slice, batch->count);
    settings->stamps.keys(local, batch, keys);
    batch_settle(batch);
    int64_t *stamps = ARENA_ARRAY(&batch->arena, int64_t, batch->count);
    int64_t last = stamping->last;
    for (size_t i = 0; i < batch->count; i++) {
        int64_t stamp = stamp_of_key(keys[i]);
        stamps[i] = last = stamp == NO_STAMP ? last : stamp;
    }
    stamping->last = last;
    if (batch->count > 0 && stamping->first_origin == NO_ORIGIN)
        stamping->first_origin = batch->records[0].origin;
    return stamps;
}

void stamp_end(const struct stamping *stamping, const struct merge_settings *settings,
               struct batch *batch) {
    if (stamping->last != NO_STAMP || stamping->first_origin == NO_ORIGIN ||
        !settings->unstamped.kind)
        return;
    struct note note = settings->unstamped;
    note.position = batch->count;
    note.origin = origin_of(origin_input(stamping->first_origin), 0);
    batch_note(batch, note);
}

static int64_t *take_stored_stamps(struct batch *batch) {
    int64_t *stamps = ARENA_ARRAY(&batch->arena, int64_t, batch->count);
    for (size_t i = 0; i < batch->count; i++)
        stamps[i] = stamp_of_key(record_extra(&batch->records[i]));
    return stamps;
}

/* With the input's lock. */
static enum pull fill_spare(const struct merge *merge, struct merged_input *input) {
    while (!input->has_spare) {
        struct lane lane = {.batch = input->spare.batch};
        enum pull pull = input->ended ? PULL_END : spliterator_advance(input->source, &lane);
        input->spare.batch = lane.batch;
        input->ended = pull == PULL_END;
        if (pull != PULL_READY)
            return pull;
        input->spare.stamps =
            input->index == PRESORTED
                ? take_stored_stamps(lane.batch)
                : stamp_batch(&input->stamping, &merge->settings, input->local, lane.batch);
        input->has_spare = lane.batch->count > 0 || lane.batch->note_count > 0;
    }
    return PULL_READY;
}

static void pass_notes(struct merged_input *input, struct batch *out) {
    const struct batch *from = input->current.batch;
    for (; input->next_note < from->note_count &&
           from->notes[input->next_note].position <= input->next;
         input->next_note++) {
        struct note note = from->notes[input->next_note];
        note.position = out->count;
        note.text = arena_copy(&out->arena, note.text);
        batch_note(out, note);
    }
}

/* Gives the input a next record, if it has one. */
static enum pull reach_record(struct merge *merge, size_t index, struct batch *out) {
    struct merged_input *input = merge->inputs[index];
    enum pull pull = PULL_READY;
    while (pull == PULL_READY && input->next == input->current.batch->count) {
        pass_notes(input, out);
        pthread_mutex_lock(&input->lock);
        pull = fill_spare(merge, input);
        if (pull == PULL_READY) {
            struct stamped spent = input->current;
            input->current = input->spare;
            input->spare = spent;
            input->has_spare = false;
            input->next = input->next_note = 0;
        }
        if (pull == PULL_END)
            stamp_end(&input->stamping, &merge->settings, out);
        pthread_mutex_unlock(&input->lock);
    }
    if (pull == PULL_LATER)
        merge->awaited = input->source;
    return pull;
}

ALWAYS_INLINE bool comes_before(struct head a, struct head b) {
    return (a.stamp < b.stamp) | ((a.stamp == b.stamp) & (a.input < b.input));
}

ALWAYS_INLINE void sink_top(struct merge *merge, struct head head) {
    size_t at = 0;
    for (size_t child = 1; child < merge->heap_size; at = child, child = 2 * at + 1) {
        child += child + 1 < merge->heap_size &&
                 comes_before(merge->heap[child + 1], merge->heap[child]);
        if (!comes_before(merge->heap[child], head))
            break;
        merge->heap[at] = merge->heap[child];
    }
    merge->heap[at] = head;
}

static struct head head_of(const struct merge *merge, size_t index) {
    const struct merged_input *input = merge->inputs[index];
    return (struct head){input->current.stamps[input->next],
                         (uint32_t)origin_input(input->current.batch->records[input->next].origin),
                         (uint32_t)index};
}

static void add_input(struct merge *merge, struct spliterator *source, size_t index) {
    struct merged_input *input = memory_allocate(sizeof *input);
    *input = (struct merged_input){.source = source,
                                   .index = index,
                                   .local = closure_open(&merge->settings.stamps.closure),
                                   .spare.batch = batch_create(),
                                   .stamping = {NO_STAMP, NO_ORIGIN},
                                   .current.batch = batch_create()};
    pthread_mutex_init(&input->lock, NULL);
    merge->inputs = memory_reserve(merge->inputs, &merge->capacity, merge->count + 1,
                                   sizeof(struct merged_input *));
    merge->inputs[merge->count++] = input;
}

/* The merge may have half of the budget, and of the descriptors. */
static void open_inputs(struct merge *merge, struct input_span span) {
    enum { ALWAYS_FIT = 8 };
    const struct input_list *list = &merge->list;
    struct budget *budget = merge->run->budget;
    size_t count = merge->count + span.end - span.first;
    size_t memory = budget_limit(budget) / 2;
    size_t cost = merge->claim;
    for (size_t i = span.first; i < span.end; i++)
        cost += list->cost(list->context, i);
    bool fits = count <= ALWAYS_FIT || (cost <= memory && count <= descriptors_raise_limit() / 2);
    budget_claim(budget, &merge->claim, fits ? size_min(cost, memory) : memory);
    for (size_t i = span.first; i < span.end; i++)
        if (fits || list->cost(list->context, i) == 0)
            add_input(merge, input_source(list, i), i);
    if (!fits)
        add_input(merge, presorted_source(list, span, &merge->settings, merge->run, memory),
                  PRESORTED);
    merge->heap = memory_resize(merge->heap, merge->count * sizeof *merge->heap);
}

static void open_members(struct merge *merge, size_t index) {
    struct input_span members = index == PRESORTED
                                    ? (struct input_span){0}
                                    : merge->list.members(merge->list.context, index);
    if (members.first < members.end)
        open_inputs(merge, members);
}

static bool start_inputs(struct merge *merge, struct batch *out) {
    if (merge->count == 0)
        open_inputs(merge, merge->list.span);
    for (; merge->started < merge->count; merge->started++) {
        enum pull pull = reach_record(merge, merge->started, out);
        if (pull == PULL_LATER)
            return false;
        if (pull == PULL_END) {
            open_members(merge, merge->inputs[merge->started]->index);
            continue;
        }
        struct head head = head_of(merge, merge->started);
        size_t at = merge->heap_size++;
        for (; at > 0 && comes_before(head, merge->heap[(at - 1) / 2]); at = (at - 1) / 2)
            merge->heap[at] = merge->heap[(at - 1) / 2];
        merge->heap[at] = head;
    }
    merge->all_started = true;
    return true;
}

ALWAYS_INLINE void pass_record(const struct record *record, struct batch *out) {
    if (record->origin == NOTE_ORIGIN) {
        batch_restore(out, record);
        return;
    }
    char *text = arena_allocate(&out->arena, record->text_size);
    copy_padded(text, record_text(record));
    batch_append(out, record_of((struct slice){text, record->text_size}, record->origin));
}

/* The top of the heap may be an input that has run out, and is put right first. */
static enum pull merge_into(struct merge *merge, struct batch *out) {
    for (size_t bytes = 0; merge->heap_size > 0;) {
        size_t index = merge->heap[0].place;
        struct merged_input *input = merge->inputs[index];
        if (input->next == input->current.batch->count) {
            enum pull pull = reach_record(merge, index, out);
            if (pull == PULL_LATER)
                return PULL_LATER;
            sink_top(merge,
                     pull == PULL_END ? merge->heap[--merge->heap_size] : head_of(merge, index));
            continue;
        }
        if (bytes >= DEFAULT_BLOCK_SIZE || out->count == BATCH_RECORDS)
            return PULL_READY;
        if (input->next_note < input->current.batch->note_count)
            pass_notes(input, out);
        const struct record *record = &input->current.batch->records[input->next++];
        pass_record(record, out);
        bytes += record->text_size;
        if (input->next < input->current.batch->count)
            sink_top(merge, head_of(merge, index));
    }
    return PULL_END;
}

static enum pull claim_merged(struct spliterator *source, struct lane *lane) {
    struct merge *merge = (struct merge *)source;
    struct batch *out = lane->batch;
    enum pull pull = start_inputs(merge, out) ? merge_into(merge, out) : PULL_LATER;
    return out->count > 0 || out->note_count > 0 ? PULL_READY : pull;
}

static void fill_spares(struct spliterator *source, struct lane *lane) {
    (void)lane;
    struct merge *merge = (struct merge *)source;
    for (size_t i = 0; merge->all_started && i < merge->count; i++) {
        struct merged_input *input = merge->inputs[i];
        if (input->has_spare || input->ended || pthread_mutex_trylock(&input->lock) != 0)
            continue;
        fill_spare(merge, input);
        pthread_mutex_unlock(&input->lock);
    }
}

static void await_input(struct spliterator *source) {
    if (!source->ended)
        spliterator_wait(((struct merge *)source)->awaited);
}

static void cancel_awaited(struct spliterator *source) {
    struct spliterator *awaited = ((struct merge *)source)->awaited;
    if (awaited)
        spliterator_cancel(awaited);
}

static void release_merge(struct spliterator *source) {
    struct merge *merge = (struct merge *)source;
    for (size_t i = 0; i < merge->count; i++) {
        struct merged_input *input = merge->inputs[i];
        spliterator_destroy(input->source);
        closure_close(&merge->settings.stamps.closure, input->local);
        batch_destroy(input->current.batch);
        batch_destroy(input->spare.batch);
        pthread_mutex_destroy(&input->lock);
        free(input);
    }
    budget_claim(merge->run->budget, &merge->claim, 0);
    free(merge->inputs);
    free(merge->heap);
}

struct spliterator *merge_source(const struct input_list *list, struct merge_settings settings,
                                 const struct run *run) {
    static const struct spliterator_type type = {.claim = claim_merged,
                                                 .load = fill_spares,
                                                 .wait = await_input,
                                                 .cancel = cancel_awaited,
                                                 .release = release_merge};
    struct merge *merge = spliterator_create(&type, sizeof *merge, SOURCE_ORDERED);
    merge->list = *list;
    merge->settings = settings;
    merge->run = run;
    return &merge->base;
}
