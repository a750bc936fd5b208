/* The keys on disk are in a few runs, each at least twice the size of the next, ordered by hash.
 * Settling sorts the waiting records the same way and walks the runs once. Each run has a sparse
 * index, so that settling a few records, as a live input asks for, reads only a few blocks. */
#include "core/store/backlog.h"

#include <endian.h>
#include <stdlib.h>

#include "core/base/memory.h"
#include "core/store/runs.h"
#include "core/store/sorter.h"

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

struct backlog {
    struct sorter_options options;
    struct sorter *waiting; /* by hash and key */
    struct sorter *leaving; /* by arrival; an item with a longer key than that is a note */
    uint64_t most;          /* a key is on disk once for each record that has left */
    uint64_t arrivals;
    uint64_t settled_arrivals;
    uint64_t key_bytes; /* of the waiting records */
    struct buffer key;
    struct key_run runs[MAX_RUNS];
    size_t run_count;
    uint64_t keys_on_disk;
};

struct backlog *backlog_create(struct spill *spill, struct pool *pool, size_t memory,
                               uint64_t most) {
    struct backlog *backlog = memory_zeroed(1, sizeof *backlog);
    backlog->most = most;
    backlog->options = (struct sorter_options){
        .pool = pool, .lanes = 1, .memory = memory / 2, .spill = spill, .limit = ALL_RECORDS};
    backlog->waiting = sorter_create(backlog->options);
    backlog->leaving = sorter_create(backlog->options);
    return backlog;
}

void backlog_destroy(struct backlog *backlog) {
    sorter_destroy(backlog->waiting);
    sorter_destroy(backlog->leaving);
    for (size_t i = 0; i < backlog->run_count; i++)
        free(backlog->runs[i].index);
    buffer_release(&backlog->key);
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

static uint64_t number_in(struct slice key) {
    uint64_t number = 0;
    memcpy(&number, key.bytes, sizeof number);
    return be64toh(number);
}

static void add_leaving(struct backlog *backlog, uint64_t arrival, const struct record *record) {
    sorter_add(backlog->leaving, 0,
               &(struct item){numbered_key(backlog, arrival, empty_slice), 0, *record});
}

static void add_record(struct backlog *backlog, const struct record *record,
                       struct backlog_entry entry) {
    uint64_t arrival = backlog->arrivals++;
    if (entry.verdict == BACKLOG_NEW) {
        add_leaving(backlog, arrival, record);
        return;
    }
    struct item item = {numbered_key(backlog, entry.hash, entry.key), arrival, *record};
    backlog->key_bytes += item.key.size + ITEM_OVERHEAD;
    sorter_add(backlog->waiting, 0, &item);
}

static void add_note(struct backlog *backlog, const struct note *note) {
    numbered_key(backlog, backlog->arrivals++, (struct slice){(const char *)note, sizeof *note});
    buffer_append(&backlog->key, note->text);
    sorter_add(backlog->leaving, 0,
               &(struct item){buffer_slice(&backlog->key), 0, record_of(empty_slice, NO_ORIGIN)});
}

void backlog_take(struct backlog *backlog, struct batch *batch,
                  const struct backlog_entry *entries) {
    for (size_t i = 0, note = 0; i <= batch->count; i++) {
        while (note < batch->note_count && batch->notes[note].position == i)
            add_note(backlog, &batch->notes[note++]);
        if (i < batch->count && entries[i].verdict != BACKLOG_REPEAT)
            add_record(backlog, &batch->records[i], entries[i]);
    }
    batch_truncate(batch, 0, 0);
}

/* A pass reads all the keys on disk, so it waits for as many records. That keeps the cost linear.
 */
bool backlog_is_due(const struct backlog *backlog) {
    uint64_t waiting = backlog->arrivals - backlog->settled_arrivals;
    return waiting >= FEWEST_WORTH_SETTLING && waiting >= 2 * backlog->keys_on_disk;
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

/* Keys must be asked for in ascending order. */
static uint64_t count_in_run(struct key_run *run, struct spill *spill, struct slice key) {
    size_t passed = run->next_landmark;
    while (run->next_landmark < run->index_count &&
           run->index[run->next_landmark].hash < number_in(key))
        run->next_landmark++;
    if (!run->reader.spill || run->next_landmark > passed + 1)
        seek(run, spill, run->next_landmark > 0 ? run->index[run->next_landmark - 1].offset : 0);
    uint64_t count = 0;
    for (int order;
         run->packed.size > 0 && (order = slice_compare(item_key(run->packed.bytes), key)) <= 0;
         run->packed = run_reader_next(&run->reader))
        count += order == 0;
    return count;
}

static uint64_t count_on_disk(struct backlog *backlog, struct slice key) {
    uint64_t count = 0;
    for (size_t i = 0; i < backlog->run_count && count < backlog->most; i++)
        count += count_in_run(&backlog->runs[i], backlog->options.spill, key);
    return count;
}

static void merge_last_two_runs(struct backlog *backlog) {
    struct spill *spill = backlog->options.spill;
    struct key_run *pair = &backlog->runs[--backlog->run_count - 1];
    struct extent extents[] = {pair[0].extent, pair[1].extent};
    struct merge *merge =
        merge_open((struct merge_plan){spill, extents, 2, 0, backlog->options.memory});
    struct run_writer writer = run_writer_start(spill, extents[0].size + extents[1].size);
    struct key_run merged = {0};
    for (struct slice packed; (packed = merge_next(merge)).size > 0;)
        add_key(&merged, &writer, packed);
    merged.extent = run_writer_finish(&writer);
    merge_destroy(merge);
    for (size_t i = 0; i < 2; i++) {
        spill_discard(spill, extents[i]);
        free(pair[i].index);
    }
    pair[0] = merged;
}

static struct key_run admit_new_keys(struct backlog *backlog) {
    struct key_run fresh = {0};
    struct run_writer writer = run_writer_start(backlog->options.spill, backlog->key_bytes);
    struct buffer previous = {0};
    struct buffer packed = {0};
    uint64_t count = 0;
    for (struct item item; sorter_next(backlog->waiting, &item);) {
        if (!slice_equal(item.key, buffer_slice(&previous))) {
            previous.size = 0;
            buffer_append(&previous, item.key);
            count = count_on_disk(backlog, item.key);
        }
        if (count++ >= backlog->most)
            continue;
        add_leaving(backlog, item.sequence, &item.record);
        struct item bare = {item.key, 0, record_of(item.key, NO_ORIGIN)};
        char *begin = buffer_reserve(&packed, item_size_bound(&bare));
        add_key(&fresh, &writer, slice_between(begin, item_put(begin, &bare)));
        backlog->keys_on_disk++;
    }
    fresh.extent = run_writer_finish(&writer);
    buffer_release(&previous);
    buffer_release(&packed);
    return fresh;
}

void backlog_settle(struct backlog *backlog) {
    while (backlog->run_count >= 2 && 2 * backlog->runs[backlog->run_count - 1].extent.size >
                                          backlog->runs[backlog->run_count - 2].extent.size)
        merge_last_two_runs(backlog);
    sorter_finish(backlog->waiting);
    struct key_run fresh = admit_new_keys(backlog);
    restart(backlog, &backlog->waiting);
    for (struct key_run *run = backlog->runs; run < backlog->runs + backlog->run_count; run++) {
        run_reader_release(&run->reader);
        run->reader = (struct run_reader){0};
        run->next_landmark = 0;
    }
    if (fresh.extent.size > 0)
        backlog->runs[backlog->run_count++] = fresh;
    backlog->key_bytes = 0;
    backlog->settled_arrivals = backlog->arrivals;
    sorter_finish(backlog->leaving);
}

bool backlog_drain(struct backlog *backlog, struct batch *batch) {
    enum { BATCH_BYTES = 256 << 10 };
    for (size_t size = 0; size < BATCH_BYTES;) {
        struct item item;
        if (!sorter_next(backlog->leaving, &item)) {
            restart(backlog, &backlog->leaving);
            return false;
        }
        size += item_size_bound(&item);
        struct slice rest = slice_after(item.key, sizeof(uint64_t));
        if (rest.size == 0) {
            batch_append(batch, record_copy(&batch->arena, &item.record));
            continue;
        }
        struct note note;
        memcpy(&note, rest.bytes, sizeof note);
        note.position = batch->count;
        note.text = arena_copy(&batch->arena, slice_after(rest, sizeof note));
        batch_note(batch, note);
    }
    return true;
}
