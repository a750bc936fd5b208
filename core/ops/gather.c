/* gather: lines that continue a record are joined to it.
 *
 * The workers do that within each run of one input's lines. What they cannot know is left at the
 * run's seam: whether its first lines continue an earlier record, and whether later ones continue
 * its last. The ordered step holds that last record, and has only the seams to look at. */
#include <assert.h>
#include <stdlib.h>

#include "core/base/memory.h"
#include "core/ops/strategies.h"

struct gather_stage {
    struct predicate_stage base;
    bool interleaved;
};

struct seam {
    size_t input;
    bool is_quiet;      /* it stands for a NOTE_QUIET, and has no lines */
    size_t slot;        /* in the batch, for the record that was held before it */
    struct record head; /* its lines before the first start; no text if there are none */
    struct record last; /* from its last start on; likewise. If it has one, the next slot is kept
                         * for the record that the head completes. */
};

struct seams {
    struct seam *each;
    size_t count;
    bool *keep; /* false for the slots */
};

static void refuse_size(const struct sink *sink, struct batch *batch, size_t position,
                        uint64_t origin) {
    batch_fail(batch, position, origin, "'%s' joined more than " RECORD_LIMIT_TEXT,
               sink->stage->label);
}

/* Lines that lie in a row in their block, as most do, are one record as they stand. */
static bool join_lines(const struct record *lines, size_t count, struct arena *arena,
                       struct record *joined) {
    size_t size = lines[0].text_size;
    bool in_a_row = true;
    for (size_t i = 1; i < count; i++) {
        in_a_row =
            in_a_row && lines[i].text == lines[0].text + size + 1 && lines[i].text[-1] == '\n';
        size += 1 + lines[i].text_size;
    }
    if (size > RECORD_LIMIT)
        return false;
    char *to = in_a_row ? NULL : arena_allocate(arena, size + 1);
    *joined = lines[0];
    record_set_text(joined, (struct slice){to ? to : lines[0].text, size});
    for (size_t i = 0; to && i < count; i++) {
        to = mempcpy(to, lines[i].text, lines[i].text_size);
        *to++ = '\n';
    }
    return true;
}

static size_t add_slot(struct batch *batch, struct seams *seams) {
    seams->keep[batch->count] = false;
    batch_append(batch, record_of(empty_slice, NO_ORIGIN));
    return batch->count - 1;
}

static struct seam *add_seam(struct batch *batch, struct seams *seams, uint64_t origin) {
    struct seam seam = {origin_input(origin), .slot = add_slot(batch, seams)};
    ARENA_PUSH(&batch->arena, seams->each, seams->count, seam);
    return &seams->each[seams->count - 1];
}

/* The worker's walk over a batch's lines and notes. */
struct walk {
    struct rewrite old;
    const bool *starts;
    struct seams *seams;
    struct seam *seam; /* of the present run, or NULL */
    size_t begin;      /* the first line of the record that is open */
};

/* Closes the open record before the next line. */
static void close_record(const struct sink *sink, struct walk *walk, bool ends_run) {
    struct batch *batch = walk->old.batch;
    const struct record *lines = walk->old.records + walk->begin;
    bool is_head = !walk->starts[walk->begin];
    struct record record = *lines;
    if (!join_lines(lines, walk->old.next - walk->begin, &batch->arena, &record))
        refuse_size(sink, batch, batch->count, lines->origin);
    else if (is_head || ends_run)
        *(is_head ? &walk->seam->head : &walk->seam->last) = record;
    else
        batch_append(batch, record);
    if (ends_run)
        walk->seam = NULL;
    else if (is_head)
        add_slot(batch, walk->seams);
    walk->begin = walk->old.next;
}

static void pass_notes(const struct sink *sink, struct walk *walk) {
    struct rewrite *old = &walk->old;
    for (; old->note_count > 0 && old->notes->position <= old->next;
         old->notes++, old->note_count--) {
        if (old->notes->kind != NOTE_QUIET) {
            old->notes->position = old->batch->count;
            batch_note(old->batch, *old->notes);
            continue;
        }
        if (walk->seam)
            close_record(sink, walk, true);
        add_seam(old->batch, walk->seams, old->notes->origin)->is_quiet = true;
    }
}

static enum flow join_runs(struct sink *sink, struct batch *batch) {
    const bool *starts = test_each(sink, batch);
    struct seams *seams = batch->handover = ARENA_NEW(&batch->arena, struct seams);
    size_t most = 2 * batch->count + batch->note_count;
    seams->keep = memset(arena_allocate(&batch->arena, most), true, most);
    struct walk walk = {rewrite_begin(batch), starts, seams};
    for (pass_notes(sink, &walk); walk.old.next < walk.old.count; pass_notes(sink, &walk)) {
        uint64_t origin = walk.old.records[walk.old.next].origin;
        bool ends_run = walk.seam && origin_input(origin) != walk.seam->input;
        if (walk.seam && (ends_run || starts[walk.old.next]))
            close_record(sink, &walk, ends_run);
        if (!walk.seam) {
            walk.seam = add_seam(batch, seams, origin);
            if (starts[walk.old.next])
                add_slot(batch, seams);
        }
        walk.old.next++;
    }
    if (walk.seam)
        close_record(sink, &walk, true);
    return FLOW_CONTINUE;
}

struct held {
    uint64_t origin;
    struct buffer text, extra;
};

struct gather_sink {
    struct sink sink;
    struct held *held; /* at most one, unless the inputs are interleaved */
    size_t count, capacity;
};

static struct held *held_of(const struct gather_sink *gather, size_t input) {
    for (size_t i = 0; i < gather->count; i++)
        if (origin_input(gather->held[i].origin) == input)
            return &gather->held[i];
    return NULL;
}

static void hold(struct gather_sink *gather, const struct record *record) {
    gather->held =
        memory_reserve(gather->held, &gather->capacity, gather->count + 1, sizeof *gather->held);
    struct held *held = &gather->held[gather->count++];
    *held = (struct held){.origin = record->origin};
    buffer_append(&held->text, record_text(record));
    buffer_append(&held->extra, record_extra(record));
}

static struct record let_go(struct gather_sink *gather, struct held *held, struct arena *arena) {
    struct record record = record_of(arena_copy(arena, buffer_slice(&held->text)), held->origin);

    record_set_extra(&record, arena_copy(arena, buffer_slice(&held->extra)));
    buffer_release(&held->text);
    buffer_release(&held->extra);
    memmove(held, held + 1, (size_t)(gather->held + --gather->count - held) * sizeof *held);
    return record;
}

static void fill_slot(struct gather_sink *gather, struct held *held, struct batch *batch,
                      size_t slot) {
    if (!held)
        return;
    batch->records[slot] = let_go(gather, held, &batch->arena);
    ((struct seams *)batch->handover)->keep[slot] = true;
}

static void close_seam(struct gather_sink *gather, const struct seam *seam, struct batch *batch) {
    bool interleaved = ((const struct gather_stage *)gather->sink.stage)->interleaved;
    struct held *held = held_of(gather, seam->input);
    if (seam->is_quiet)
        fill_slot(gather, held, batch, seam->slot);
    else if (!held && !interleaved && gather->count > 0)
        fill_slot(gather, gather->held, batch, seam->slot);
    assert(interleaved || gather->count <= 1);
    if (seam->head.text && !held) {
        hold(gather, &seam->head);
    } else if (seam->head.text && held->text.size + seam->head.text_size >= RECORD_LIMIT) {
        refuse_size(&gather->sink, batch, seam->slot, held->origin);
        return;
    } else if (seam->head.text) {
        buffer_push(&held->text, '\n');
        buffer_append(&held->text, record_text(&seam->head));
    }
    if (seam->last.text && seam->slot + 1 < batch->count) {
        fill_slot(gather, held_of(gather, seam->input), batch, seam->slot + 1);
        hold(gather, &seam->last);
    }
}

static enum flow close_seams(struct sink *sink, struct batch *batch) {
    const struct seams *seams = batch->handover;
    for (size_t i = 0; i < seams->count && seams->each[i].slot < batch->count; i++) {
        close_seam((struct gather_sink *)sink, &seams->each[i], batch);
        batch_settle(batch);
    }
    batch_keep(batch, seams->keep);
    return FLOW_CONTINUE;
}

static enum flow let_all_go(struct sink *sink, struct batch *batch) {
    struct gather_sink *gather = (struct gather_sink *)sink;
    while (gather->count > 0)
        batch_append(batch, let_go(gather, gather->held, &batch->arena));
    return FLOW_CONTINUE;
}

static void release_held(struct sink *sink) {
    struct gather_sink *gather = (struct gather_sink *)sink;
    for (size_t i = 0; i < gather->count; i++) {
        buffer_release(&gather->held[i].text);
        buffer_release(&gather->held[i].extra);
    }
    free(gather->held);
}

struct stage *gather_stage(struct pipeline *pipeline, struct predicate starts) {
    static const struct sink_type worker = {.accept = join_runs};
    static const struct sink_type ordered = {.size = sizeof(struct gather_sink),
                                             .accept = close_seams,
                                             .end = let_all_go,
                                             .release = release_held};
    static const struct stage_type type = {.kind = STAGE_SEQUENTIAL,
                                           .strategy = "join in parallel, close the seams in order",
                                           .worker = &worker,
                                           .ordered = &ordered};
    /* A merge keeps the lines of an entry together. */
    bool interleaved = pipeline_is_interleaved(pipeline) && !pipeline->merged;
    struct gather_stage *stage =
        predicate_stage_append(pipeline, &type, sizeof *stage, CLEARS_CONTENT, starts);
    stage->interleaved = interleaved;
    return &stage->base.stage;
}
