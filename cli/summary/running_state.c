/* Without over=, a state is just the totals: a count, and a slot for each aggregate.
 *
 * With it, old records have to leave, and no aggregate can take a record back. So the state is a
 * queue in two halves. Each record of the older half has the packed totals from itself to that
 * half's end, and the newer half has one set of totals for all of it. The result merges two such
 * totals. When the older half runs out, the newer becomes it, which costs one merge a record.
 * A count alone needs no totals: it is the queue's length. */
#include "cli/summary/running_state.h"
#include "cli/values/instant.h"

#include <assert.h>
#include <stdlib.h>

static const struct running_code *running_of(const struct frame *frame) {
    return (const struct running_code *)frame->code;
}

static void pack_totals(struct frame *frame, void *totals, struct buffer *packed) {
    const struct group_code *code = &running_of(frame)->group;
    varint_append(packed, *(const uint64_t *)totals);
    for (const struct aggregate *each = code->aggregates;
         each < code->aggregates + code->aggregate_count; each++)
        if (each->aggregator)
            each->aggregator->pack(group_slot(totals, each), packed, &(struct aggregation){frame});
}

static void merge_totals(struct frame *frame, void *totals, struct slice packed,
                         struct arena *heap) {
    const struct group_code *code = &running_of(frame)->group;
    struct unpacker from = {packed};
    *(uint64_t *)totals += unpack_varint(&from);
    for (const struct aggregate *each = code->aggregates;
         each < code->aggregates + code->aggregate_count; each++)
        if (each->aggregator)
            each->aggregator->merge(group_slot(totals, each), &from,
                                    &(struct aggregation){frame, heap});
}

ALWAYS_INLINE void add_to_totals(struct aggregation with, void *totals,
                                 struct sample *const *samples) {
    const struct group_code *code = &running_of(with.frame)->group;
    ++*(uint64_t *)totals;
    for (const struct aggregate *each = code->aggregates;
         each < code->aggregates + code->aggregate_count; each++) {
        const struct sample *sample =
            each->aggregator ? &samples[each->argument][with.frame->position] : NULL;
        if (sample && (each->is_previous || group_accepts(each->aggregator, sample)))
            each->aggregator->add(group_slot(totals, each), sample, &with);
    }
}

/* Those of `prev`, which come before the record is added, or else the others. */
ALWAYS_INLINE void give_results(struct frame *frame, void *totals, bool are_previous,
                                struct value *results) {
    const struct group_code *code = &running_of(frame)->group;
    for (size_t i = 0; i < code->aggregate_count; i++) {
        const struct aggregate *each = &code->aggregates[i];
        if (each->is_previous != are_previous)
            continue;
        results[i] = each->aggregator ? each->aggregator->result(group_slot(totals, each),
                                                                 &(struct aggregation){frame})
                                      : value_of_integer(*(const int64_t *)totals);
        /* The slot's bytes are about to be used again. */
        if (each->aggregator && each->aggregator->input == TAKES_VALUE)
            results[i] = value_of_spelled(value_spelling(results[i]),
                                          arena_copy(frame->arena, frame_text(frame, results[i])),
                                          frame->arena);
    }
}

/* The queue. */

struct member {
    int64_t time;
    struct slice packed; /* its own totals; in the older half, also those after it */
};

/* The newer half's totals follow it. */
struct queue {
    uint64_t arrivals;
    struct member *members;
    size_t first, newer, end, capacity;
};

static void *blank_totals(struct frame *frame) {
    return arena_zeroed(frame->arena, running_of(frame)->totals_size);
}

static struct slice packed_copy(struct frame *frame, void *totals, struct arena *arena) {
    frame->keys.size = 0;
    pack_totals(frame, totals, &frame->keys);
    struct slice packed = arena_copy(arena, buffer_slice(&frame->keys));
    frame->keys.size = 0;
    return packed;
}

static void enqueue(struct queue *queue, struct member member, struct arena *heap) {
    assert(queue->first <= queue->newer && queue->newer <= queue->end);
    if (queue->end == queue->capacity) {
        size_t count = queue->end - queue->first;
        bool has_room = 2 * count < queue->capacity;
        queue->capacity = has_room ? queue->capacity : 2 * count + 2;
        struct member *members =
            has_room ? queue->members : ARENA_ARRAY(heap, struct member, queue->capacity);
        if (count > 0)
            memmove(members, queue->members + queue->first, count * sizeof *members);
        *queue = (struct queue){queue->arrivals, members,        0, queue->newer - queue->first,
                                count,           queue->capacity};
    }
    queue->members[queue->end++] = member;
}

/* No aggregate has a slot behind the count. */
static bool only_counts(const struct frame *frame) {
    return running_of(frame)->totals_size == sizeof(uint64_t);
}

static void drop_until(struct frame *frame, struct queue *queue, int64_t time, struct arena *heap) {
    while (queue->first < queue->end && queue->members[queue->first].time <= time)
        queue->first++;
    if (queue->first <= queue->newer)
        return;
    void *totals = blank_totals(frame);
    for (size_t i = queue->end; !only_counts(frame) && i-- > queue->first;) {
        merge_totals(frame, totals, queue->members[i].packed, frame->arena);
        queue->members[i].packed = packed_copy(frame, totals, heap);
    }
    queue->newer = queue->end;
    memset(queue + 1, 0, running_of(frame)->totals_size);
}

/* A record that is a little early counts as no earlier than the one before it. */
static int64_t place_in_time(struct frame *frame, const struct queue *queue, int64_t time,
                             bool *starts_over) {
    int64_t latest = queue->first < queue->end ? queue->members[queue->end - 1].time : time;
    *starts_over = latest - running_of(frame)->span >= time;
    if (*starts_over)
        frame_trouble(frame, TROUBLE_OUT_OF_ORDER, record_text(frame->record));
    return *starts_over || time > latest ? time : latest;
}

__attribute__((noinline)) static void add_to_queue(struct frame *frame, struct queue *queue,
                                                   struct sample *const *samples,
                                                   struct value *results, struct arena *heap) {
    const struct running_code *running = running_of(frame);
    struct value stamp = samples[running->time][frame->position].value;
    if (stamp.kind != VALUE_TIME || llabs(stamp.integer) >= INT64_MAX / NANOS_PER_SECOND / 2) {
        memset(results, 0, running->group.aggregate_count * sizeof *results);
        return;
    }
    bool starts_over = false;
    int64_t time =
        place_in_time(frame, queue, (int64_t)instant_nanos(value_instant(stamp)), &starts_over);
    drop_until(frame, queue, starts_over ? INT64_MAX : time - running->span, heap);
    if (only_counts(frame)) {
        enqueue(queue, (struct member){time, empty_slice}, heap);
        give_results(frame, &(uint64_t){queue->end - queue->first}, false, results);
        return;
    }

    void *all = blank_totals(frame);
    if (queue->first < queue->newer)
        merge_totals(frame, all, queue->members[queue->first].packed, frame->arena);
    merge_totals(frame, all, packed_copy(frame, queue + 1, frame->arena), frame->arena);
    give_results(frame, all, true, results);
    struct aggregation with = {frame, frame->arena, queue->arrivals++};
    add_to_totals(with, all, samples);
    give_results(frame, all, false, results);

    void *own = blank_totals(frame);
    add_to_totals(with, own, samples);
    with.heap = heap;
    add_to_totals(with, queue + 1, samples);
    enqueue(queue, (struct member){time, packed_copy(frame, own, heap)}, heap);
}

void running_add(struct frame *frame, void *state, struct sample *const *samples,
                 struct value *results, struct arena *heap) {
    if (running_of(frame)->span > 0) {
        add_to_queue(frame, state, samples, results, heap);
        return;
    }
    give_results(frame, state, true, results);
    add_to_totals((struct aggregation){frame, heap, *(const uint64_t *)state}, state, samples);
    give_results(frame, state, false, results);
}

/* The rules. */

static void pack_state(void *local, void *state, struct buffer *packed, struct batch *scratch) {
    struct frame *frame = group_frame(local, scratch);
    bool has_queue = running_of(frame)->span > 0;
    struct queue *queue = state;
    if (has_queue) {
        varint_append(packed, queue->arrivals);
        varint_append(packed, queue->newer - queue->first);
        varint_append(packed, queue->end - queue->first);
        for (size_t i = queue->first; i < queue->end; i++) {
            varint_append(packed, (uint64_t)queue->members[i].time);
            varint_append_sized(packed, queue->members[i].packed);
        }
    }
    pack_totals(frame, has_queue ? queue + 1 : state, packed);
}

static void unpack_state(void *local, void *state, struct slice packed, struct arena *heap,
                         struct batch *scratch) {
    struct frame *frame = group_frame(local, scratch);
    bool has_queue = running_of(frame)->span > 0;
    struct queue *queue = state;
    struct unpacker from = {packed};
    if (has_queue) {
        queue->arrivals = unpack_varint(&from);
        queue->newer = unpack_varint(&from);
        queue->end = queue->capacity = unpack_varint(&from);
        queue->members = ARENA_ARRAY(heap, struct member, queue->capacity);
        for (size_t i = 0; i < queue->end; i++) {
            queue->members[i].time = (int64_t)unpack_varint(&from);
            queue->members[i].packed = arena_copy(heap, unpack_sized(&from));
        }
    }
    merge_totals(frame, has_queue ? queue + 1 : state, from.rest, heap);
}

void running_lay_out(struct running_code *running) {
    const struct group_code *code = &running->group;
    running->totals_size = sizeof(uint64_t);
    for (struct aggregate *each = code->aggregates; each < code->aggregates + code->aggregate_count;
         each++) {
        each->offset = running->totals_size;
        running->totals_size += each->aggregator ? each->aggregator->size : 0;
    }
    running->rules.size = running->totals_size + (running->span > 0 ? sizeof(struct queue) : 0);
    running->rules.pack = pack_state;
    running->rules.unpack = unpack_state;
}
