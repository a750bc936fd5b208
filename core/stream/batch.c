#include "core/stream/batch.h"

#include <stdlib.h>

#include "core/base/memory.h"

static void empty_buffer(struct buffer *buffer) {
    enum { WORTH_KEEPING = 16 << 20 };
    if (buffer->capacity > WORTH_KEEPING)
        buffer_release(buffer);
    buffer->size = 0;
}

void batch_reset(struct batch *batch) {
    batch_await_numbers(batch);
    batch->count = batch->uncut = batch->note_count = batch->settled = 0;
    batch->flush = batch->marked = batch->has_only_hits = false;
    batch->findings = batch->handover = NULL;
    batch->chore = NULL;
    empty_buffer(&batch->block);
    empty_buffer(&batch->bytes);
    arena_reset(&batch->arena);
}

void batch_release(struct batch *batch) {
    batch_await_numbers(batch); /* which frees its ticket */
    free(batch->records);
    free(batch->notes);
    buffer_release(&batch->block);
    buffer_release(&batch->bytes);
    arena_release(&batch->arena);
    *batch = (struct batch){0};
}

struct batch *batch_create(void) {
    return memory_zeroed(1, sizeof(struct batch));
}

void batch_destroy(struct batch *batch) {
    if (batch)
        batch_release(batch);
    free(batch);
}

size_t batch_footprint(const struct batch *batch) {
    return sizeof *batch + batch->capacity * sizeof *batch->records +
           batch->note_capacity * sizeof *batch->notes + batch->block.capacity +
           batch->bytes.capacity + batch->arena.footprint;
}

struct record *batch_reserve(struct batch *batch, size_t more) {
    batch->records = memory_reserve(batch->records, &batch->capacity, batch->count + more,
                                    sizeof *batch->records);
    return batch->records + batch->count;
}

void batch_insert(struct batch *batch, size_t place, const struct record *records, size_t count) {
    batch_reserve(batch, count);
    struct record *at = batch->records + place;
    memmove(at + count, at, (batch->count - place) * sizeof *at);
    memcpy(at, records, count * sizeof *at);
    batch->count += count;
}

struct record record_copy(struct arena *arena, const struct record *record) {
    char *to = arena_allocate(arena, (size_t)record->text_size + record->extra_size);
    return record_copy_to(&to, record);
}

struct record record_copy_to(char **to, const struct record *record) {
    struct record copy = *record;
    copy.text = memcpy(*to, record->text, record->text_size);
    copy.extra = memcpy(*to + record->text_size, record->extra, record->extra_size);
    *to += (size_t)record->text_size + record->extra_size;
    return copy;
}

void batch_note(struct batch *batch, struct note note) {
    batch->notes =
        memory_reserve(batch->notes, &batch->note_capacity, batch->note_count + 1, sizeof note);
    batch->notes[batch->note_count++] = note;
}

void batch_complain(struct batch *batch, uint64_t origin, const char *text) {
    batch_note(batch,
               (struct note){batch->count, NOTE_ERROR, false, origin, slice_of(text), NULL, 0});
}

void batch_fail(struct batch *batch, size_t position, uint64_t origin, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    struct slice text = slice_of(arena_vprintf(&batch->arena, format, arguments));
    va_end(arguments);
    batch_note(batch, (struct note){position, NOTE_ERROR, true, origin, text, NULL, 0});
}

/* At one position the earlier stage's notes come first, as they would for a lone record. */
static void merge_new_notes(struct batch *batch) {
    size_t old = batch->settled;
    size_t fresh = batch->note_count - old;
    struct note *aside = memory_allocate(fresh * sizeof *aside);
    memcpy(aside, batch->notes + old, fresh * sizeof *aside);
    for (size_t to = batch->note_count; fresh > 0;) {
        bool old_is_later = old > 0 && batch->notes[old - 1].position > aside[fresh - 1].position;
        batch->notes[--to] = old_is_later ? batch->notes[--old] : aside[--fresh];
    }
    free(aside);
}

void batch_settle(struct batch *batch) {
    if (batch->settled == batch->note_count)
        return;
    if (batch->settled > 0)
        merge_new_notes(batch);
    for (size_t i = 0; i < batch->note_count; i++) {
        if (batch->notes[i].fatal) {
            batch->count = batch->notes[i].position;
            batch->note_count = i + 1;
        }
    }
    batch->settled = batch->note_count;
}

bool batch_failed(const struct batch *batch) {
    return batch->note_count > 0 && batch->notes[batch->note_count - 1].fatal;
}

void batch_truncate(struct batch *batch, size_t count, size_t reached) {
    while (batch->note_count > 0 && batch->notes[batch->note_count - 1].position >= reached)
        batch->note_count--;
    batch->settled = batch->note_count;
    batch->count = count;
}

void batch_keep(struct batch *batch, const bool *keep) {
    if (!memchr(keep, false, batch->count))
        return;
    struct record *records = batch->records;
    size_t kept = 0;
    size_t next = 0;
    for (size_t n = 0; n <= batch->note_count; n++) {
        size_t until = n < batch->note_count ? batch->notes[n].position : batch->count;
        for (; next < until; next++) {
            records[kept] = records[next];
            kept += keep[next];
        }
        if (n < batch->note_count)
            batch->notes[n].position = kept;
    }
    batch->count = kept;
}

void batch_keep_range(struct batch *batch, size_t begin, size_t end) {
    for (size_t i = 0; i < batch->note_count; i++)
        batch->notes[i].position = size_min(size_max(batch->notes[i].position, begin), end) - begin;
    batch->count = end - begin;
    if (begin > 0)
        memmove(batch->records, batch->records + begin, batch->count * sizeof *batch->records);
}

static void *copy_array(struct arena *arena, const void *array, size_t size) {
    return size > 0 ? memcpy(arena_allocate(arena, size), array, size) : NULL;
}

struct rewrite rewrite_begin(struct batch *batch) {
    struct rewrite rewrite = {
        .batch = batch,
        .records = copy_array(&batch->arena, batch->records, batch->count * sizeof(struct record)),
        .count = batch->count,
        .notes = copy_array(&batch->arena, batch->notes, batch->note_count * sizeof(struct note)),
        .note_count = batch->note_count,
    };
    batch->count = batch->note_count = batch->settled = 0;
    return rewrite;
}

struct record *rewrite_next(struct rewrite *rewrite) {
    struct batch *batch = rewrite->batch;
    for (; rewrite->note_count > 0 && rewrite->notes->position <= rewrite->next;
         rewrite->notes++, rewrite->note_count--) {
        rewrite->notes->position = batch->count;
        batch_note(batch, *rewrite->notes);
    }
    bool more = rewrite->next < rewrite->count && !batch_failed(batch);
    return more ? &rewrite->records[rewrite->next++] : NULL;
}
