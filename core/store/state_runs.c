/* A block is keys and states by turns, each after its size. */
#include "core/store/state_runs.h"

#include <assert.h>
#include <endian.h>
#include <stdlib.h>

#include "core/base/memory.h"
#include "core/base/varint.h"

enum { BLOCK_SIZE = 32 << 10, BLOCKS_WORTH_A_THREAD = 8 };

static uint64_t hash_in(struct slice key) {
    return be64toh(word_at(key.bytes));
}

void state_runs_init(struct state_runs *runs, const struct budget *budget) {
    runs->count = 0;
    spill_init(&runs->spill, budget);
}

void state_runs_release(struct state_runs *runs) {
    for (size_t i = 0; i < runs->count; i++)
        free(runs->each[i].blocks);
    spill_release(&runs->spill);
}

uint64_t state_runs_total(const struct state_runs *runs) {
    uint64_t total = 0;
    for (size_t i = 0; i < runs->count; i++)
        total += runs->each[i].states;
    return total;
}

/* Writing. */

static void add_block(struct state_run *run, struct state_block block) {
    run->blocks = memory_reserve(run->blocks, &run->capacity, run->count + 1, sizeof block);
    run->blocks[run->count++] = block;
    run->size += block.extent.size;
}

static void end_block(struct state_writer *writer, struct spill *spill) {
    struct slice bytes = buffer_slice(&writer->block);
    if (bytes.size > 0)
        add_block(&writer->run,
                  (struct state_block){hash_in(varint_get_sized(&(const char *){bytes.bytes})),
                                       spill_append(spill, bytes)});
    writer->block.size = 0;
}

void state_writer_add(struct state_writer *writer, struct spill *spill, struct slice key,
                      struct slice state) {
    varint_append_sized(&writer->block, key);
    varint_append_sized(&writer->block, state);
    writer->run.states++;
    if (writer->block.size >= BLOCK_SIZE)
        end_block(writer, spill);
}

void state_runs_add(struct state_runs *runs, struct state_writer *writers, size_t count) {
    struct state_run run = {0};
    for (struct state_writer *writer = writers; writer < writers + count; writer++) {
        end_block(writer, &runs->spill);
        for (size_t i = 0; i < writer->run.count; i++)
            add_block(&run, writer->run.blocks[i]);
        run.states += writer->run.states;
        free(writer->run.blocks);
        buffer_release(&writer->block);
        *writer = (struct state_writer){0};
    }
    assert(runs->count < MAX_STATE_RUNS);
    if (run.count > 0)
        runs->each[runs->count++] = run;
}

/* Reading. */

static void advance(struct state_cursor *cursor, const struct state_run *run, struct spill *spill) {
    cursor->key = empty_slice;
    if (cursor->rest.size == 0) {
        if (cursor->next_block == run->count)
            return;
        struct extent extent = run->blocks[cursor->next_block++].extent;
        char *bytes = buffer_reserve(&cursor->block, extent.size);
        if (!spill_read(spill, extent.offset, bytes, extent.size))
            return;
        cursor->rest = (struct slice){bytes, extent.size};
    }
    const char *at = cursor->rest.bytes;
    cursor->key = varint_get_sized(&at);
    cursor->state = varint_get_sized(&at);
    cursor->rest = slice_between(at, slice_end(cursor->rest));
}

/* Their hashes nearly always tell. */
ALWAYS_INLINE int compare_keys(struct slice a, struct slice b) {
    return hash_in(a) != hash_in(b) ? (hash_in(a) < hash_in(b) ? -1 : 1) : slice_compare(a, b);
}

/* Moves on to the first key that is not before this one. */
static void seek(struct state_cursor *cursor, const struct state_run *run, struct spill *spill,
                 struct slice key) {
    size_t later = cursor->next_block;
    while (later < run->count && run->blocks[later].hash < hash_in(key))
        later++;
    if (later > cursor->next_block) {
        cursor->next_block = later - 1;
        cursor->key = cursor->rest = empty_slice;
    }
    if (cursor->key.size == 0)
        advance(cursor, run, spill);
    while (cursor->key.size > 0 && compare_keys(cursor->key, key) < 0)
        advance(cursor, run, spill);
}

struct slice state_find(struct state_finder *finder, struct state_runs *runs, struct slice key) {
    for (size_t i = runs->count; i-- > 0;) {
        struct state_cursor *cursor = &finder->cursors[i];
        seek(cursor, &runs->each[i], &runs->spill, key);
        if (slice_equal(cursor->key, key))
            return cursor->state;
    }
    return empty_slice;
}

void state_finder_release(struct state_finder *finder) {
    for (size_t i = 0; i < MAX_STATE_RUNS; i++)
        buffer_release(&finder->cursors[i].block);
}

/* Merging two runs. Each thread takes an equal stretch of the hashes. */

struct merging {
    struct spill *spill;
    struct state_run older, newer;
    bool is_oldest; /* if not, a dead state may still have to hide one */
    bool (*is_dead)(const void *context, struct slice state);
    const void *context;
    struct state_writer *writers;
    size_t stretches;
};

static void merge_stretch(void *context, size_t index) {
    const struct merging *merging = context;
    uint64_t width = UINT64_MAX / merging->stretches;
    uint64_t first = htobe64(index * width);
    uint64_t last = index + 1 < merging->stretches ? (index + 1) * width - 1 : UINT64_MAX;
    struct state_writer writer = {0};
    struct state_cursor older = {0};
    struct state_cursor newer = {0};
    seek(&older, &merging->older, merging->spill, (struct slice){(char *)&first, sizeof first});
    seek(&newer, &merging->newer, merging->spill, (struct slice){(char *)&first, sizeof first});
    while (older.key.size > 0 || newer.key.size > 0) {
        int order = older.key.size == 0   ? 1
                    : newer.key.size == 0 ? -1
                                          : compare_keys(older.key, newer.key);
        const struct state_cursor *next = order < 0 ? &older : &newer;
        if (hash_in(next->key) > last)
            break;
        if (!merging->is_oldest ||
            (next->state.size > 0 && !merging->is_dead(merging->context, next->state)))
            state_writer_add(&writer, merging->spill, next->key, next->state);
        if (order <= 0)
            advance(&older, &merging->older, merging->spill);
        if (order >= 0)
            advance(&newer, &merging->newer, merging->spill);
    }
    merging->writers[index] = writer;
    buffer_release(&older.block);
    buffer_release(&newer.block);
}

/* Its blocks were written together, with nothing else among them. */
static void discard(struct spill *spill, struct state_run *run) {
    uint64_t begin = UINT64_MAX;
    for (size_t i = 0; i < run->count; i++)
        begin = size_min(begin, run->blocks[i].extent.offset);
    spill_discard(spill, (struct extent){begin, run->size});
    free(run->blocks);
}

void state_runs_merge(struct state_runs *runs, struct pool *pool,
                      bool (*is_dead)(const void *context, struct slice state),
                      const void *context) {
    while (runs->count >= 2 &&
           2 * runs->each[runs->count - 1].size > runs->each[runs->count - 2].size) {
        runs->count -= 2;
        struct merging merging = {&runs->spill,
                                  runs->each[runs->count],
                                  runs->each[runs->count + 1],
                                  runs->count == 0,
                                  is_dead,
                                  context};
        merging.stretches =
            size_min(pool_parallelism(pool), 1 + merging.newer.count / BLOCKS_WORTH_A_THREAD);
        merging.writers = memory_zeroed(merging.stretches, sizeof *merging.writers);
        pool_for_each(pool, merging.stretches, merge_stretch, &merging);
        state_runs_add(runs, merging.writers, merging.stretches);
        free(merging.writers);
        discard(&runs->spill, &merging.older);
        discard(&runs->spill, &merging.newer);
    }
}
