/* In a run each item follows its size, so that it can be passed on without being unpacked. */
#include "core/store/runs.h"

#include <stdlib.h>

#include "core/base/memory.h"
#include "core/store/item_sort.h"

enum { SMALLEST_READ = 4 << 10, LARGEST_TRANSFER = 128 << 10 };

struct run_writer run_writer_start(struct spill *spill, uint64_t size_bound) {
    return (struct run_writer){.spill = spill,
                               .extent = {spill_reserve(spill, size_bound).offset, 0}};
}

static void write_out(struct run_writer *writer) {
    spill_write(writer->spill, extent_end(writer->extent) - writer->unwritten.size,
                buffer_slice(&writer->unwritten));
    writer->unwritten.size = 0;
}

void run_writer_add(struct run_writer *writer, struct slice packed) {
    uint32_t size = (uint32_t)packed.size;
    buffer_write(&writer->unwritten, &size, sizeof size);
    buffer_append(&writer->unwritten, packed);
    writer->extent.size += sizeof size + size;
    if (writer->unwritten.size >= LARGEST_TRANSFER)
        write_out(writer);
}

struct extent run_writer_finish(struct run_writer *writer) {
    write_out(writer);
    buffer_release(&writer->unwritten);

    return writer->extent;
}

struct run_reader run_reader_start(struct spill *spill, struct extent run, size_t read_size) {
    return (struct run_reader){.spill = spill, .unread = run, .read_size = read_size};
}

void run_reader_release(struct run_reader *reader) {
    buffer_release(&reader->buffer);
}

static bool refill(struct run_reader *reader, size_t needed) {
    buffer_drop_front(&reader->buffer, reader->at);
    reader->at = 0;
    size_t size =
        size_min(size_max(needed, reader->read_size) - reader->buffer.size, reader->unread.size);
    if (!spill_read(reader->spill, reader->unread.offset, buffer_reserve(&reader->buffer, size),
                    size))
        return false;
    reader->buffer.size += size;
    reader->unread = (struct extent){reader->unread.offset + size, reader->unread.size - size};
    return reader->buffer.size >= needed;
}

static inline bool have(struct run_reader *reader, size_t needed) {
    return reader->buffer.size - reader->at >= needed || refill(reader, needed);
}

struct slice run_reader_next(struct run_reader *reader) {
    uint32_t size = 0;
    if (!have(reader, sizeof size))
        return empty_slice;
    memcpy(&size, reader->buffer.bytes + reader->at, sizeof size);
    if (!have(reader, sizeof size + size))
        return empty_slice;
    reader->at += sizeof size + size;
    /* A merge reads more runs at once than the processor's own prefetcher can follow. */
    item_prefetch(reader->buffer.bytes + size_min(reader->at + size, reader->buffer.size));
    return (struct slice){reader->buffer.bytes + reader->at - size, size};
}

/* A run's place in the tournament, with two words of its next key. */
struct contender {
    uint64_t high, low;
    uint64_t run;
};

ALWAYS_INLINE unsigned __int128 prefix_in(struct contender contender) {
    return (unsigned __int128)contender.high << 64 | contender.low;
}

#define EXHAUSTED (~(unsigned __int128)0)

struct merge_input {
    struct run_reader reader;
    struct slice packed;
};

/* A tree of losers: node i plays the winners of nodes 2i and 2i+1, and run r is leaf count+r. */
struct merge {
    struct merge_plan plan;
    unsigned __int128 last_prefix; /* anything lower is within the bounds */
    bool started;
    struct merge_input *inputs;
    struct contender *losers;
    struct contender winner;
};

ALWAYS_INLINE unsigned __int128 prefix_of(struct slice key, size_t depth) {
    return (unsigned __int128)key_prefix(key, depth) << 64 |
           key_prefix(key, size_min(depth + PREFIX_BYTES, key.size));
}

ALWAYS_INLINE struct contender head_of(const struct merge *merge, size_t run) {
    struct slice packed = merge->inputs[run].packed;
    unsigned __int128 prefix =
        packed.size > 0 ? prefix_of(item_key(packed.bytes), merge->plan.depth) : EXHAUSTED;
    return (struct contender){(uint64_t)(prefix >> 64), (uint64_t)prefix, run};
}

ALWAYS_INLINE void advance(struct merge_input *input) {
    input->packed = run_reader_next(&input->reader);
}

/* Whether the run's head comes before the bound. */
static bool precedes(const struct merge *merge, size_t run, const struct merge_bound *bound) {
    const struct merge_input *input = &merge->inputs[run];
    int order = slice_compare(item_key(input->packed.bytes), bound->key);
    if (order != 0)
        return order < 0;
    uint64_t sequence = item_sequence(input->packed.bytes);
    if (sequence != bound->sequence)
        return sequence < bound->sequence;
    uint64_t end = input->reader.unread.offset - (input->reader.buffer.size - input->reader.at);
    return run != bound->run ? run < bound->run : end <= bound->offset;
}

static bool wins_tie(const struct merge *merge, size_t run, size_t other_run) {
    const char *a = merge->inputs[run].packed.bytes;
    const char *b = merge->inputs[other_run].packed.bytes;
    int order = slice_compare(item_key(a), item_key(b));
    if (order != 0)
        return order < 0;
    return item_sequence(a) != item_sequence(b) ? item_sequence(a) < item_sequence(b)
                                                : run < other_run;
}

/* No branch could predict this. */
ALWAYS_INLINE void swap_if(bool is_due, uint64_t *a, uint64_t *b) {
    uint64_t difference = (*a ^ *b) & -(uint64_t)is_due;
    *a ^= difference;
    *b ^= difference;
}

/* Leaves the loser at the node, and returns the winner. */
ALWAYS_INLINE struct contender play(struct merge *merge, size_t node, struct contender arriving) {
    struct contender staying = merge->losers[node];
    bool displaced = prefix_in(staying) < prefix_in(arriving);
    if (prefix_in(staying) == prefix_in(arriving) && prefix_in(arriving) != EXHAUSTED)
        displaced = wins_tie(merge, staying.run, arriving.run);
    swap_if(displaced, &staying.high, &arriving.high);
    swap_if(displaced, &staying.low, &arriving.low);
    swap_if(displaced, &staying.run, &arriving.run);
    merge->losers[node] = staying;
    return arriving;
}

static struct contender start_run(struct merge *merge, size_t run) {
    struct merge_input *input = &merge->inputs[run];
    do
        advance(input);
    while (input->packed.size > 0 && merge->plan.from.key.bytes &&
           precedes(merge, run, &merge->plan.from));
    return head_of(merge, run);
}

static struct contender build(struct merge *merge, size_t node) {
    if (node >= merge->plan.count)
        return start_run(merge, node - merge->plan.count);
    merge->losers[node] = build(merge, 2 * node);
    return play(merge, node, build(merge, 2 * node + 1));
}

struct slice merge_next(struct merge *merge) {
    if (merge->started) {
        advance(&merge->inputs[merge->winner.run]);
        struct contender winner = head_of(merge, merge->winner.run);
        for (size_t node = (merge->plan.count + winner.run) / 2; node > 0; node /= 2)
            winner = play(merge, node, winner);
        merge->winner = winner;
    } else if (merge->plan.count > 0) {
        merge->winner = build(merge, 1);
        merge->started = true;
    }
    bool is_within = prefix_in(merge->winner) < merge->last_prefix ||
                     (prefix_in(merge->winner) != EXHAUSTED &&
                      precedes(merge, merge->winner.run, &merge->plan.to));
    return is_within ? merge->inputs[merge->winner.run].packed : empty_slice;
}

size_t merge_last_run(const struct merge *merge) {
    return merge->winner.run;
}

struct slice merge_head(const struct merge *merge, size_t run) {
    return merge->inputs[run].packed;
}

struct merge *merge_open(struct merge_plan plan) {
    struct merge *merge = memory_allocate(sizeof *merge);
    *merge =
        (struct merge){plan, plan.to.key.bytes ? prefix_of(plan.to.key, plan.depth) : EXHAUSTED,
                       .inputs = memory_zeroed(plan.count, sizeof *merge->inputs),
                       .losers = memory_zeroed(plan.count, sizeof *merge->losers),
                       .winner = {UINT64_MAX, UINT64_MAX}};
    for (size_t i = 0; i < plan.count; i++)
        merge->inputs[i].reader = run_reader_start(
            plan.spill, plan.runs[i],
            size_min(size_max(plan.memory / plan.count, SMALLEST_READ), LARGEST_TRANSFER));
    return merge;
}

void merge_destroy(struct merge *merge) {
    for (size_t i = 0; i < merge->plan.count; i++)
        run_reader_release(&merge->inputs[i].reader);
    free(merge->inputs);
    free(merge->losers);
    free(merge);
}
