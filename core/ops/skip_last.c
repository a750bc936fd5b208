/* All but the last N. The workers copy the end of each batch, so the ordered step only has to keep
 * those copies in a queue, and to say which of their records a batch lets go. */
#include <stdlib.h>

#include "core/base/memory.h"
#include "core/ops/strategies.h"

/* The last records of a batch. Their bytes follow them. */
struct ending {
    atomic_size_t users; /* the queue, and the batches that it comes from or goes to */
    struct ending *next;
    size_t count;
    const char *end; /* of the bytes */
    struct record records[];
};

/* Some records of the queue, in a row. */
struct stretch {
    struct ending *ending;
    size_t first; /* within that */
    uint64_t count;
};

struct exchange {
    struct ending *held_back;
    struct stretch let_go;
};

struct holding_sink {
    struct sink sink;
    struct stretch held;
    struct ending *newest;
    size_t size; /* of the bytes of the endings in the queue */
};

static uint64_t count_of(const struct sink *sink) {
    return ((const struct slice_stage *)sink->stage)->count;
}

static void drop(void *object) {
    struct ending *ending = object;
    if (--ending->users == 0)
        free(ending);
}

static void lend(struct ending *ending, struct batch *batch) {
    ending->users++;
    arena_defer(&batch->arena, drop, ending);
}

static struct ending *copy_records(const struct record *records, size_t count) {
    size_t size = sizeof(struct ending) + PADDING;
    for (size_t i = 0; i < count; i++)
        size += sizeof *records + records[i].text_size + records[i].extra_size;
    struct ending *ending = memory_allocate(size);
    *ending = (struct ending){.count = count};
    char *to = (char *)(ending->records + count);
    for (size_t i = 0; i < count; i++)
        ending->records[i] = record_copy_to(&to, &records[i]);
    ending->end = to;
    return ending;
}

static size_t size_from(const struct ending *ending, size_t first) {
    return (size_t)(ending->end - ending->records[first].text);
}

static enum flow copy_ending(struct sink *sink, struct batch *batch) {
    struct exchange *exchange = batch->handover = ARENA_NEW(&batch->arena, struct exchange);
    size_t count = size_min(batch->count, count_of(sink));
    if (count > 0)
        lend(exchange->held_back = copy_records(batch->records + batch->count - count, count),
             batch);
    return FLOW_CONTINUE;
}

static void make_exchange(struct sink *worker, struct batch *batch) {
    (void)worker;
    const struct exchange *exchange = batch->handover;
    struct stretch from = exchange->let_go;
    size_t own = batch->count;
    size_t passed = own - exchange->held_back->count;
    memmove(batch->records + from.count, batch->records, passed * sizeof *batch->records);
    for (size_t i = 0; i < from.count; i++) {
        if (from.first == from.ending->count)
            from = (struct stretch){from.ending->next, 0, from.count};
        batch->records[i] = from.ending->records[from.first++];
    }
    batch->count = from.count + passed;
    batch->has_only_hits = false;
    /* Each record after a note has let one go, so the note comes before those. */
    for (size_t i = 0; i < batch->note_count; i++)
        batch->notes[i].position =
            batch->count - size_min(own - batch->notes[i].position, batch->count);
}

static void drop_oldest(struct holding_sink *holding) {
    struct ending *oldest = holding->held.ending;
    holding->held.ending = oldest->next;
    holding->held.first = 0;
    holding->size -= size_from(oldest, 0);
    drop(oldest);
}

static enum flow hold_back(struct sink *sink, struct batch *batch) {
    struct holding_sink *holding = (struct holding_sink *)sink;
    struct exchange *exchange = batch->handover;
    struct stretch *held = &holding->held;
    if (!exchange->held_back)
        return FLOW_CONTINUE;
    *(held->ending ? &holding->newest->next : &held->ending) = exchange->held_back;
    holding->newest = exchange->held_back;
    holding->newest->users++;
    holding->size += size_from(holding->newest, 0);
    held->count += holding->newest->count;

    exchange->let_go = *held;
    exchange->let_go.count = held->count - size_min(held->count, count_of(sink));
    while (held->count > count_of(sink)) {
        size_t count = size_min(held->count - count_of(sink), held->ending->count - held->first);
        lend(held->ending, batch);
        held->count -= count;
        held->first += count;
        if (held->first == held->ending->count)
            drop_oldest(holding);
    }
    batch->chore = make_exchange;
    /* By the records alone, so that it is the same however they came in batches. */
    size_t size = holding->size - size_from(held->ending, 0) + size_from(held->ending, held->first);
    sink_claim(sink, size + held->count * sizeof(struct record), batch);
    return FLOW_CONTINUE;
}

static void release_held(struct sink *sink) {
    struct holding_sink *holding = (struct holding_sink *)sink;
    while (holding->held.ending)
        drop_oldest(holding);
}

struct stage *skip_last_stage(struct pipeline *pipeline, uint64_t count) {
    static const struct sink_type worker = {.accept = copy_ending};
    static const struct sink_type ordered = {
        .size = sizeof(struct holding_sink), .accept = hold_back, .release = release_held};
    static const struct stage_type type = {STAGE_SEQUENTIAL, "hold the latest back",
                                           .worker = &worker, .ordered = &ordered};
    struct slice_stage *stage =
        pipeline_append(pipeline, &type, sizeof *stage, CLEARS(SIZED), (struct closure){0});
    stage->count = count;
    return &stage->stage;
}
