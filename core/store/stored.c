#include "core/store/stored.h"

enum { STORED = SOURCE_ORDERED | SOURCE_SIZED };

/* What is left of an array or a spine, by item number. */
struct stored_source {
    struct spliterator base;
    size_t next, end;
    const struct item_ref *refs;
    const struct spine_chunk *chunk; /* holds item `next`, or ends just before it */
    const char *packed;
};

static uint64_t estimate(const struct spliterator *source) {
    const struct stored_source *stored = (const struct stored_source *)source;
    return stored->end - stored->next;
}

/* Long records make short batches, since what is made from a batch is as large as it is. */
static size_t stride_for(const char *sample) {
    enum { BATCH_BYTES = 256 << 10 };
    struct item item;
    size_t size = (size_t)(item_get(sample, &item) - sample);
    return size_min(BATCH_BYTES / size + 1, BATCH_RECORDS);
}

static enum pull claim_refs(struct spliterator *source, struct lane *lane) {
    struct stored_source *array = (struct stored_source *)source;
    if (array->next == array->end)
        return PULL_END;
    lane->claim.begin = array->next;
    array->next += size_min(stride_for(array->refs[array->next].packed), array->end - array->next);
    lane->claim.end = array->next;
    return PULL_READY;
}

static void load_refs(struct spliterator *source, struct lane *lane) {
    const struct item_ref *refs = ((struct stored_source *)source)->refs + lane->claim.begin;
    size_t count = lane->claim.end - lane->claim.begin;
    struct record *records = batch_reserve(lane->batch, count);
    for (size_t i = 0; i < count; i++) {
        if (i + ITEM_LOOKAHEAD < count)
            item_prefetch(refs[i + ITEM_LOOKAHEAD].packed);
        struct item item;
        item_get(refs[i].packed, &item);
        records[i] = item.record;
    }
    lane->batch->count = count;
}

static struct record next_in_spine(struct stored_source *spine) {
    while (spine->packed == spine->chunk->bytes + spine->chunk->size)
        spine->packed = (++spine->chunk)->bytes;
    struct item item;
    spine->packed = item_get_next(spine->packed, &item);
    spine->next++;
    return item.record;
}

static enum pull claim_from_spine(struct spliterator *source, struct lane *lane) {
    struct stored_source *spine = (struct stored_source *)source;
    while (spine->next < spine->end && lane->batch->count < BATCH_RECORDS)
        batch_append(lane->batch, next_in_spine(spine));
    return lane->batch->count > 0 ? PULL_READY : PULL_END;
}

static void skip_to(struct stored_source *stored, size_t next) {
    while (!stored->refs && stored->next < next)
        next_in_spine(stored);
    stored->next = next;
}

static struct spliterator *split_in_half(struct spliterator *source) {
    struct stored_source *rest = (struct stored_source *)source;
    if (rest->end - rest->next < 2)
        return NULL;
    struct stored_source *prefix = spliterator_create(source->type, sizeof *prefix, STORED);
    prefix->refs = rest->refs;
    prefix->chunk = rest->chunk;
    prefix->packed = rest->packed;
    prefix->next = rest->next;
    prefix->end = rest->next + (rest->end - rest->next) / 2;
    skip_to(rest, prefix->end);
    return &prefix->base;
}

struct spliterator *array_source(const struct item_ref *refs, size_t count) {
    static const struct spliterator_type type = {
        .claim = claim_refs, .load = load_refs, .estimate = estimate, .split = split_in_half};
    struct stored_source *array = spliterator_create(&type, sizeof *array, STORED);
    array->refs = refs;
    array->end = count;
    return &array->base;
}

struct spliterator *spine_source(const struct spine *spine, size_t skipped) {
    static const struct spliterator_type type = {
        .claim = claim_from_spine, .estimate = estimate, .split = split_in_half};
    struct stored_source *source = spliterator_create(&type, sizeof *source, STORED);
    source->chunk = spine->chunks;
    source->packed = spine->chunk_count > 0 ? spine->chunks[0].bytes : empty_slice.bytes;
    source->end = spine->items;
    skip_to(source, skipped);
    return &source->base;
}

struct note_source {
    struct spliterator base;
    const struct note *note;
};

static enum pull claim_note(struct spliterator *source, struct lane *lane) {
    if (source->next_number > 0)
        return PULL_END;
    batch_note(lane->batch, *((struct note_source *)source)->note);
    return PULL_READY;
}

struct spliterator *note_source(const struct note *note) {
    static const struct spliterator_type type = {.claim = claim_note};
    struct note_source *source = spliterator_create(&type, sizeof *source, SOURCE_ORDERED);
    source->note = note;
    return &source->base;
}

struct record record_of_note(const struct note *note, struct buffer *scratch) {
    scratch->size = 0;
    buffer_write(scratch, note, sizeof *note);
    buffer_append(scratch, note->text);
    return record_of(buffer_slice(scratch), NOTE_ORIGIN);
}

void batch_restore(struct batch *batch, const struct record *record) {
    if (record->origin != NOTE_ORIGIN) {
        batch_append(batch, record_copy(&batch->arena, record));
        return;
    }
    struct note note;
    memcpy(&note, record->text, sizeof note);
    note.position = batch->count;
    note.text = arena_copy(&batch->arena, slice_after(record_text(record), sizeof note));
    batch_note(batch, note);
}
