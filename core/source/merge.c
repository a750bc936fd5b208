/* Merging inputs by their stamps.
 *
 * Each input has the batch that is being merged and a spare. The merge itself runs under the
 * source's lock, and whoever has claimed a batch then fills the spares outside it, so that reading
 * and stamping go on beside merging. An input's lock guards its source and its spare. */
#include <stdlib.h>

#include "core/base/memory.h"
#include "core/source/sources.h"

struct stamped {
    struct batch *batch;
    int64_t *stamps; /* with none left out */
};

struct merged_input {
    pthread_mutex_t lock;
    struct spliterator *source;
    void *local; /* the key maker's */
    struct stamped spare;
    atomic_bool has_spare, ended;
    int64_t last;
    uint64_t first_origin;

    /* Under the source's lock. */
    struct stamped current;
    size_t next, next_note;
};

struct head {
    int64_t stamp;
    size_t input;
};

struct merge {
    struct spliterator base;
    struct merge_settings settings;
    struct merged_input *inputs;
    size_t count;
    struct head *heap; /* of the inputs that have started and not ended */
    size_t heap_size, started;
    size_t awaited;
};

static void stamp_spare(const struct merge *merge, struct merged_input *input) {
    struct batch *batch = input->spare.batch;
    struct slice *keys = ARENA_ARRAY(&batch->arena, struct slice, batch->count);
    merge->settings.stamps.keys(input->local, batch, keys);
    batch_settle(batch);
    int64_t *stamps = input->spare.stamps = ARENA_ARRAY(&batch->arena, int64_t, batch->count);
    int64_t last = input->last;
    for (size_t i = 0; i < batch->count; i++) {
        int64_t stamp = stamp_of_key(keys[i]);
        stamps[i] = last = stamp == NO_STAMP ? last : stamp;
    }
    input->last = last;
    if (batch->count > 0 && input->first_origin == NO_ORIGIN)
        input->first_origin = batch->records[0].origin;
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
        stamp_spare(merge, input);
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
    struct merged_input *input = &merge->inputs[index];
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
        if (pull == PULL_END && input->last == NO_STAMP && input->first_origin != NO_ORIGIN &&
            merge->settings.unstamped.kind) {
            struct note note = merge->settings.unstamped;
            note.position = out->count;
            note.origin = origin_of(origin_input(input->first_origin), 0);
            batch_note(out, note);
        }
        pthread_mutex_unlock(&input->lock);
    }
    merge->awaited = index;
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
    const struct merged_input *input = &merge->inputs[index];
    return (struct head){input->current.stamps[input->next], index};
}

static bool start_inputs(struct merge *merge, struct batch *out) {
    for (; merge->started < merge->count; merge->started++) {
        enum pull pull = reach_record(merge, merge->started, out);
        if (pull == PULL_LATER)
            return false;
        if (pull == PULL_END)
            continue;
        struct head head = head_of(merge, merge->started);
        size_t at = merge->heap_size++;
        for (; at > 0 && comes_before(head, merge->heap[(at - 1) / 2]); at = (at - 1) / 2)
            merge->heap[at] = merge->heap[(at - 1) / 2];
        merge->heap[at] = head;
    }
    return true;
}

/* The top of the heap may be an input that has run out, and is put right first. */
static enum pull merge_into(struct merge *merge, struct batch *out) {
    for (size_t bytes = 0; merge->heap_size > 0;) {
        size_t index = merge->heap[0].input;
        struct merged_input *input = &merge->inputs[index];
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
        char *text = arena_allocate(&out->arena, record->text_size);
        copy_padded(text, record_text(record));
        batch_append(out, record_of((struct slice){text, record->text_size}, record->origin));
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
    for (struct merged_input *input = merge->inputs; input < merge->inputs + merge->count;
         input++) {
        if (input->has_spare || input->ended || pthread_mutex_trylock(&input->lock) != 0)
            continue;
        fill_spare(merge, input);
        pthread_mutex_unlock(&input->lock);
    }
}

static void await_input(struct spliterator *source) {
    struct merge *merge = (struct merge *)source;
    spliterator_wait(merge->inputs[merge->awaited].source);
}

static void cancel_inputs(struct spliterator *source) {
    struct merge *merge = (struct merge *)source;
    for (size_t i = 0; i < merge->count; i++)
        spliterator_cancel(merge->inputs[i].source);
}

static void release_merge(struct spliterator *source) {
    struct merge *merge = (struct merge *)source;
    for (struct merged_input *input = merge->inputs; input < merge->inputs + merge->count;
         input++) {
        spliterator_destroy(input->source);
        closure_close(&merge->settings.stamps.closure, input->local);
        batch_destroy(input->current.batch);
        batch_destroy(input->spare.batch);
        pthread_mutex_destroy(&input->lock);
    }
    free(merge->inputs);
    free(merge->heap);
}

struct spliterator *merge_source(const struct input_list *list, struct merge_settings settings) {
    static const struct spliterator_type type = {.claim = claim_merged,
                                                 .load = fill_spares,
                                                 .wait = await_input,
                                                 .cancel = cancel_inputs,
                                                 .release = release_merge};
    struct merge *merge = spliterator_create(&type, sizeof *merge, SOURCE_ORDERED);
    merge->settings = settings;
    merge->count = list->end - list->first;
    merge->inputs = memory_zeroed(merge->count, sizeof *merge->inputs);
    merge->heap = memory_zeroed(merge->count, sizeof *merge->heap);
    for (size_t i = 0; i < merge->count; i++) {
        struct merged_input *input = &merge->inputs[i];
        pthread_mutex_init(&input->lock, NULL);
        input->source = input_source(list, list->first + i);
        input->local = closure_open(&settings.stamps.closure);
        input->current.batch = batch_create();
        input->spare.batch = batch_create();
        input->last = NO_STAMP;
        input->first_origin = NO_ORIGIN;
    }
    return &merge->base;
}
