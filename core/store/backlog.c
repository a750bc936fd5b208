/* The states on disk are in a few runs, each at least twice the size of the next, ordered by hash.
 * Settling sorts the waiting records the same way, walks the runs once, and writes the states that
 * have changed as a new run. So of several states for one key, that in the newest run counts. Each
 * run has a sparse index, so that settling a few records, as a live input asks for, reads only a
 * few blocks. */
#include "core/store/backlog.h"

#include <endian.h>
#include <stdlib.h>

#include "core/base/hash.h"
#include "core/base/memory.h"
#include "core/store/runs.h"
#include "core/store/sorter.h"
#include "core/store/stored.h"

enum { INDEX_STEP = 32 << 10, MAX_RUNS = 64, FEWEST_WORTH_SETTLING = 64 << 10 };

struct landmark {
    uint64_t hash;
    uint64_t offset; /* within the run */
};

struct key_run {
    struct extent extent;
    struct landmark *index;
    size_t index_count, index_capacity;

    /* While settling. */
    struct run_reader reader;
    size_t next_landmark;
    struct slice packed;
};

/* The time at which a batch came, and the arrival of its first record. */
struct moment {
    uint64_t arrival;
    int64_t time;
};

struct backlog {
    struct keyed_store *store;
    const struct sink *sink;
    backlog_step_fn *step;
    void *context;

    struct spill record_file;
    struct sorter_options options;
    struct sorter
        *waiting; /* by hash, key and arrival; at arrival zero is a state of the store's */
    struct sorter *leaving; /* by arrival */
    uint64_t arrivals, settled_arrivals;
    struct moment *moments; /* of those that wait, if states can expire */
    size_t moment_count, moment_capacity;
    int64_t latest;
    uint64_t in_hand, notes_before; /* the arrival of the record in a step, and its notes so far */
    struct buffer key, packed;

    struct spill state_file; /* has one writer at a time, so a run need not know its size */
    struct key_run runs[MAX_RUNS];
    size_t run_count;
    uint64_t states_on_disk;
};

bool backlog_keep_first(void *context, void *state, struct record *record, struct arena *heap) {
    (void)record, (void)heap;
    bool is_kept = *(uint64_t *)state < *(const uint64_t *)context;
    *(uint64_t *)state += is_kept;
    return is_kept;
}

void backlog_destroy(struct backlog *backlog) {
    if (!backlog)
        return;
    sorter_destroy(backlog->waiting);
    sorter_destroy(backlog->leaving);
    for (size_t i = 0; i < backlog->run_count; i++)
        free(backlog->runs[i].index);
    free(backlog->moments);
    buffer_release(&backlog->key);
    buffer_release(&backlog->packed);
    spill_release(&backlog->record_file);
    spill_release(&backlog->state_file);
    free(backlog);
}

static void restart(const struct backlog *backlog, struct sorter **sorter) {
    sorter_destroy(*sorter);
    *sorter = sorter_create(backlog->options);
}

/* A key that starts with `number`, so as to sort by it. Lasts until the next one. */
static struct slice numbered_key(struct backlog *backlog, uint64_t number, struct slice rest) {
    number = htobe64(number);
    backlog->key.size = 0;
    buffer_write(&backlog->key, &number, sizeof number);
    buffer_append(&backlog->key, rest);
    return buffer_slice(&backlog->key);
}

static void add_leaving(struct backlog *backlog, uint64_t arrival, const struct record *record) {
    sorter_add(backlog->leaving, 0,
               &(struct item){numbered_key(backlog, arrival, empty_slice), backlog->notes_before,
                              *record});
}

void backlog_note(struct backlog *backlog, const struct note *note) {
    struct record stand_in = record_of_note(note, &backlog->packed);
    add_leaving(backlog, backlog->in_hand, &stand_in);
    backlog->notes_before++;
}

static uint64_t number_in(struct slice key) {
    return be64toh(word_at(key.bytes));
}

struct backlog *backlog_create(struct keyed_store *store, const struct sink *sink,
                               backlog_step_fn *step, void *context) {
    const struct run *run = sink->run;
    struct backlog *backlog = memory_allocate(sizeof *backlog);
    *backlog = (struct backlog){store,   sink,          step,
                                context, .arrivals = 1, .latest = clock_now(run->clock)};
    spill_init(&backlog->record_file, run->budget);
    spill_init(&backlog->state_file, run->budget);
    backlog->options = (struct sorter_options){.pool = run->pool,
                                               .lanes = 1,
                                               .memory = run->memory_share / 4,
                                               .spill = &backlog->record_file,
                                               .limit = ALL_RECORDS};
    backlog->waiting = sorter_create(backlog->options);
    backlog->leaving = sorter_create(backlog->options);
    size_t cursor = 0;
    for (void *state;
         !budget_is_withdrawn(run->budget) && (state = hash_map_next(&store->map, &cursor));) {
        struct slice key = hash_map_key(&store->map, state);
        keyed_store_pack(store, state, backlog->latest, &backlog->packed);
        if (backlog->packed.size > 0)
            sorter_add(backlog->waiting, 0,
                       &(struct item){numbered_key(backlog, hash_bytes(key), key), 0,
                                      record_of(buffer_slice(&backlog->packed), NO_ORIGIN)});
    }
    keyed_store_release(store);
    return backlog;
}

static void add_key(struct key_run *run, struct run_writer *writer, struct slice packed) {
    if (writer->extent.size >= run->index_count * INDEX_STEP) {
        run->index = memory_reserve(run->index, &run->index_capacity, run->index_count + 1,
                                    sizeof *run->index);
        run->index[run->index_count++] =
            (struct landmark){number_in(item_key(packed.bytes)), writer->extent.size};
    }
    run_writer_add(writer, packed);
}

static void seek(struct key_run *run, struct spill *spill, uint64_t offset) {
    run_reader_release(&run->reader);
    struct extent rest = {run->extent.offset + offset, run->extent.size - offset};
    run->reader = run_reader_start(spill, rest, INDEX_STEP);
    run->packed = run_reader_next(&run->reader);
}

/* The key's packed state, or nothing. Keys must be asked for in ascending order. */
static struct slice find_in_run(struct key_run *run, struct spill *spill, struct slice key) {
    size_t passed = run->next_landmark;
    while (run->next_landmark < run->index_count &&
           run->index[run->next_landmark].hash < number_in(key))
        run->next_landmark++;
    if (!run->reader.spill || run->next_landmark > passed + 1)
        seek(run, spill, run->next_landmark > 0 ? run->index[run->next_landmark - 1].offset : 0);
    int order = 1;
    while (run->packed.size > 0 && (order = slice_compare(item_key(run->packed.bytes), key)) < 0)
        run->packed = run_reader_next(&run->reader);
    if (order != 0)
        return empty_slice;
    struct item item;
    item_get(run->packed.bytes, &item);
    return record_text(&item.record);
}

static struct slice find_on_disk(struct backlog *backlog, struct slice key) {
    struct slice packed = empty_slice;
    for (size_t i = backlog->run_count; i-- > 0 && packed.size == 0;)
        packed = find_in_run(&backlog->runs[i], &backlog->state_file, key);
    return packed;
}

static void merge_last_two_runs(struct backlog *backlog) {
    struct spill *spill = &backlog->state_file;
    struct key_run *pair = &backlog->runs[--backlog->run_count - 1];
    struct extent newer_first[] = {pair[1].extent, pair[0].extent};
    struct merge *merge =
        merge_open((struct merge_plan){spill, newer_first, 2, 0, backlog->options.memory});
    struct run_writer writer = run_writer_start(spill, RUN_AT_END);
    struct key_run merged = {0};
    int64_t settled_at = backlog->moment_count > 0 ? backlog->moments[0].time : 0;
    backlog->key.size = 0;
    for (struct slice packed; (packed = merge_next(merge)).size > 0;) {
        struct item item;
        item_get(packed.bytes, &item);
        if (slice_equal(item.key, buffer_slice(&backlog->key)) ||
            keyed_store_has_expired(backlog->store, record_text(&item.record), settled_at))
            backlog->states_on_disk--;
        else
            add_key(&merged, &writer, packed);
        buffer_replace(&backlog->key, item.key);
    }
    merged.extent = run_writer_finish(&writer);
    merge_destroy(merge);
    for (size_t i = 0; i < 2; i++) {
        spill_discard(spill, pair[i].extent);
        free(pair[i].index);
    }
    pair[0] = merged;
}

static int64_t time_of(const struct backlog *backlog, uint64_t arrival) {
    size_t low = 0;
    for (size_t high = backlog->moment_count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        *(backlog->moments[middle].arrival <= arrival ? &low : &high) = middle;
    }
    return backlog->moments[low].time;
}

/* The key whose records are meeting their state. */
struct meeting {
    struct buffer key;
    struct slice on_disk; /* its packed state there */
    void *state;
    struct arena heap;
    struct key_run changed;
    struct run_writer writer;
    struct buffer item;
};

static void begin_key(struct backlog *backlog, struct meeting *meeting, const struct item *first) {
    buffer_replace(&meeting->key, first->key);
    memset(meeting->state, 0, backlog->store->map.value_size);
    if (meeting->heap.footprint > 0)
        arena_reset(&meeting->heap);
    meeting->on_disk = find_on_disk(backlog, first->key);
    struct slice packed = first->sequence == 0 ? record_text(&first->record) : meeting->on_disk;
    if (packed.size > 0)
        keyed_store_unpack(backlog->store, meeting->state, packed, &meeting->heap);
}

static void end_key(struct backlog *backlog, struct meeting *meeting) {
    keyed_store_pack(backlog->store, meeting->state, backlog->latest, &backlog->packed);
    if (backlog->packed.size == 0 || slice_equal(buffer_slice(&backlog->packed), meeting->on_disk))
        return;
    struct item item = {buffer_slice(&meeting->key), 0,
                        record_of(buffer_slice(&backlog->packed), NO_ORIGIN)};
    char *begin = buffer_reserve(&meeting->item, item_size_bound(&item));
    add_key(&meeting->changed, &meeting->writer, slice_between(begin, item_put(begin, &item)));
    backlog->states_on_disk++;
}

/* Returns the run of the states that have changed. */
static struct key_run meet_states(struct backlog *backlog) {
    struct meeting meeting = {.state = memory_allocate(backlog->store->map.value_size),
                              .writer = run_writer_start(&backlog->state_file, RUN_AT_END)};
    struct item item;
    for (bool more = sorter_next(backlog->waiting, &item); more; end_key(backlog, &meeting)) {
        begin_key(backlog, &meeting, &item);
        do {
            if (item.sequence == 0)
                continue;
            if (backlog->moment_count > 0)
                keyed_store_touch(backlog->store, meeting.state, time_of(backlog, item.sequence));
            backlog->in_hand = item.sequence;
            if (backlog->step(backlog->context, meeting.state, &item.record, &meeting.heap))
                add_leaving(backlog, item.sequence, &item.record);
            backlog->notes_before = 0;
        } while ((more = sorter_next(backlog->waiting, &item)) &&
                 slice_equal(item.key, buffer_slice(&meeting.key)));
    }
    meeting.changed.extent = run_writer_finish(&meeting.writer);
    buffer_release(&meeting.key);
    buffer_release(&meeting.item);
    arena_release(&meeting.heap);
    free(meeting.state);
    return meeting.changed;
}

static bool is_sound(struct backlog *backlog, struct batch *batch) {
    return spill_is_sound(&backlog->record_file, backlog->sink->stage, batch) &&
           spill_is_sound(&backlog->state_file, backlog->sink->stage, batch);
}

enum flow backlog_drain(struct backlog *backlog, struct batch *batch) {
    enum { BATCH_BYTES = 256 << 10 };
    size_t size = 0;
    for (struct item item; size < BATCH_BYTES && sorter_next(backlog->leaving, &item);
         size += item_size_bound(&item))
        batch_restore(batch, &item.record);
    if (size < BATCH_BYTES)
        restart(backlog, &backlog->leaving);
    is_sound(backlog, batch);
    return size < BATCH_BYTES ? FLOW_CONTINUE : FLOW_MORE;
}

enum flow backlog_settle(struct backlog *backlog, struct batch *batch) {
    while (backlog->run_count >= 2 && 2 * backlog->runs[backlog->run_count - 1].extent.size >
                                          backlog->runs[backlog->run_count - 2].extent.size)
        merge_last_two_runs(backlog);
    sorter_finish(backlog->waiting);
    struct key_run fresh = meet_states(backlog);
    restart(backlog, &backlog->waiting);
    for (struct key_run *run = backlog->runs; run < backlog->runs + backlog->run_count; run++) {
        run_reader_release(&run->reader);
        run->reader = (struct run_reader){0};
        run->next_landmark = 0;
    }
    if (fresh.extent.size > 0)
        backlog->runs[backlog->run_count++] = fresh;
    backlog->moment_count = 0;
    backlog->settled_arrivals = backlog->arrivals;
    sorter_finish(backlog->leaving);
    return backlog_drain(backlog, batch);
}

static void note_time(struct backlog *backlog) {
    backlog->latest = clock_now(backlog->sink->run->clock);
    backlog->moments = memory_reserve(backlog->moments, &backlog->moment_capacity,
                                      backlog->moment_count + 1, sizeof *backlog->moments);
    backlog->moments[backlog->moment_count++] = (struct moment){backlog->arrivals, backlog->latest};
}

/* A pass reads all the states on disk, so it waits for as many records. That keeps the cost linear.
 */
static bool is_worth_settling(const struct backlog *backlog) {
    uint64_t waiting = backlog->arrivals - backlog->settled_arrivals;
    return waiting >= FEWEST_WORTH_SETTLING && waiting >= 2 * backlog->states_on_disk;
}

enum flow backlog_accept(struct backlog *backlog, struct batch *batch, const struct slice *keys,
                         const uint64_t *hashes, const enum backlog_verdict *verdicts) {
    if (backlog->store->rules.span != NEVER && batch->count > 0)
        note_time(backlog);
    for (size_t i = 0, note = 0; i <= batch->count; i++) {
        for (; note < batch->note_count && batch->notes[note].position == i; note++) {
            struct record stand_in = record_of_note(&batch->notes[note], &backlog->packed);
            add_leaving(backlog, backlog->arrivals++, &stand_in);
        }
        enum backlog_verdict verdict = i == batch->count ? BACKLOG_DROP
                                       : verdicts        ? verdicts[i]
                                                         : BACKLOG_UNKNOWN;
        if (verdict == BACKLOG_KEEP)
            add_leaving(backlog, backlog->arrivals++, &batch->records[i]);
        else if (verdict == BACKLOG_UNKNOWN)
            sorter_add(backlog->waiting, 0,
                       &(struct item){numbered_key(backlog, hashes[i], keys[i]),
                                      backlog->arrivals++, batch->records[i]});
    }
    bool is_due = batch_failed(batch) || batch->flush || is_worth_settling(backlog);
    batch_truncate(batch, 0, 0);
    if (!is_sound(backlog, batch))
        return FLOW_STOP;
    return is_due ? backlog_settle(backlog, batch) : FLOW_CONTINUE;
}

bool backlog_is_spent(const struct backlog *backlog, int64_t now) {
    return backlog->arrivals == backlog->settled_arrivals &&
           now >= time_after(backlog->latest, backlog->store->rules.span);
}
