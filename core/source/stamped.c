#include "core/source/stamped.h"

#include "core/store/stored.h"

/* A note has the rank of the record after it, if there is one. */
static struct rank *rank_notes(struct batch *batch, const struct rank *ranks) {
    struct rewrite old = rewrite_begin(batch);
    struct rank *all = ARENA_ARRAY(&batch->arena, struct rank, old.count + old.note_count);
    struct buffer scratch = {0};
    for (size_t i = 0, note = 0; i <= old.count; i++) {
        for (; note < old.note_count && old.notes[note].position == i; note++) {
            struct record stand_in = record_of_note(&old.notes[note], &scratch);
            all[batch->count] = ranks[i];
            batch_append(batch, record_copy(&batch->arena, &stand_in));
        }
        if (i < old.count) {
            all[batch->count] = ranks[i];
            batch_append(batch, old.records[i]);
        }
    }
    buffer_release(&scratch);
    return all;
}

struct rank *rank_batch(const struct merge_settings *settings, void *local, size_t input,
                        struct batch *batch) {
    struct slice *keys = ARENA_ARRAY(&batch->arena, struct slice, batch->count);
    settings->stamps.keys(local, batch, keys);
    batch_settle(batch);
    struct rank *ranks = ARENA_ARRAY(&batch->arena, struct rank, batch->count + 1);
    struct rank latest = progress_at_start(input).latest;
    for (size_t i = 0; i < batch->count; i++) {
        int64_t stamp = stamp_of_key(keys[i]);
        latest.stamp = stamp > latest.stamp ? stamp : latest.stamp;
        ranks[i] = latest;
        batch->records[i].extra_size = 0; /* what the key maker has left there */
    }
    ranks[batch->count] = latest;
    return batch->note_count > 0 ? rank_notes(batch, ranks) : ranks;
}

void progress_through(struct progress *progress, const struct batch *batch, struct rank *ranks) {
    for (size_t i = 0; i < batch->count && rank_precedes(ranks[i], progress->latest); i++)
        ranks[i] = progress->latest;
    for (size_t i = 0; i < batch->count && !progress->has_records; i++)
        progress->has_records = batch->records[i].origin != NOTE_ORIGIN;
    if (batch->count > 0)
        progress->latest = ranks[batch->count - 1];
}

void progress_end(const struct progress *progress, const struct merge_settings *settings,
                  struct batch *batch) {
    if (progress->latest.stamp != NO_STAMP || !progress->has_records || !settings->unstamped.kind)
        return;
    struct note note = settings->unstamped;
    note.position = batch->count;
    note.origin = progress->latest.tie;
    batch_note(batch, note);
}

/* The heap has the next rank of each stretch, with the stretch's index as its line. */

ALWAYS_INLINE struct rank head_of(const struct stretch *stretches, size_t index) {
    return (struct rank){stretches[index].ranks->stamp, stretches[index].ranks->tie + index};
}

ALWAYS_INLINE void sift_down(struct rank *heap, size_t size, size_t at, struct rank head) {
    for (size_t child = 2 * at + 1; child < size; at = child, child = 2 * at + 1) {
        child += child + 1 < size && rank_precedes(heap[child + 1], heap[child]);
        if (!rank_precedes(heap[child], head))
            break;
        heap[at] = heap[child];
    }
    heap[at] = head;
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

void stretches_merge(struct stretch *stretches, size_t count, struct batch *out) {
    struct rank *heap = ARENA_ARRAY(&out->arena, struct rank, count);
    for (size_t i = count; i-- > 0;)
        sift_down(heap, count, i, head_of(stretches, i));
    while (count > 0) {
        size_t index = origin_line(heap[0].tie);
        struct stretch *first = &stretches[index];
        pass_record(first->records++, out);
        first->ranks++;
        struct rank next = --first->count > 0 ? head_of(stretches, index) : heap[--count];
        sift_down(heap, count, 0, next);
    }
}
