#include "core/source/blocks.h"

#include <semaphore.h>
#include <stdlib.h>

#include "core/base/clock.h"
#include "core/base/memory.h"

enum { FIRST_STRIDE = 32 << 10 };

void reading_add(struct reading *reading, uint64_t bytes, uint64_t lines) {
    reading->bytes += bytes;
    reading->lines += lines;
    if (lines > 0)
        reading->latest = clock_now(&monotonic_clock);
}

size_t reading_stride(const struct reading *reading) {
    size_t stride = reading->stride;
    return size_min(stride > 0 ? stride : FIRST_STRIDE, reading->block_size);
}

size_t reading_stride_within(const struct reading *reading, uint64_t file_size) {
    enum { FEWEST_BLOCKS = 128 };
    size_t share = size_max(file_size, reading->bytes) / FEWEST_BLOCKS;
    size_t stride = reading_stride(reading);
    while (stride > size_max(share, FIRST_STRIDE))
        stride /= 2;
    return stride;
}

void numbering_init(struct numbering *numbering, uint64_t origin) {
    *numbering = (struct numbering){.input = origin_input(origin), .origin = origin};
    pthread_mutex_init(&numbering->lock, NULL);
}

void numbering_release(struct numbering *numbering) {
    pthread_mutex_destroy(&numbering->lock);
}

/* A block's request for its numbers. Whoever brings the turn up to it serves it, so a thread that
 * is asleep holds up nobody. */
struct ticket {
    uint64_t turn;
    uint64_t lines_before, lines;
    bool is_last; /* as the input breaks off after it */
    uint64_t
        first; /* the answer: the origin of the first line, or NO_ORIGIN after the last block */
    sem_t served;
    struct ticket *next;
};

static void serve_next(struct numbering *numbering) {
    struct ticket *ticket = numbering->waiting;
    ticket->first = numbering->broke_off ? NO_ORIGIN : numbering->origin + ticket->lines_before;
    numbering->origin += ticket->lines_before + ticket->lines;
    if (ticket->is_last)
        numbering->broke_off = true;
    numbering->turn++;
    numbering->waiting = ticket->next;
    sem_post(&ticket->served);
}

static void hand_in(struct numbering *numbering, struct ticket *ticket) {
    sem_init(&ticket->served, 0, 0);
    pthread_mutex_lock(&numbering->lock);
    struct ticket **place = &numbering->waiting;
    while (*place && (*place)->turn < ticket->turn)
        place = &(*place)->next;
    ticket->next = *place;
    *place = ticket;
    while (numbering->waiting && numbering->waiting->turn == numbering->turn)
        serve_next(numbering);
    pthread_mutex_unlock(&numbering->lock);
}

/* Frees the ticket, and returns its answer. The wait is for blocks that began earlier, so it is
 * short and worth spinning for. */
static uint64_t redeem(struct ticket *ticket) {
    enum { SPINS = 5000 };
    for (int spins = 0; (spins < SPINS ? sem_trywait : sem_wait)(&ticket->served) != 0;)
        spins++;
    sem_destroy(&ticket->served);
    uint64_t first = ticket->first;
    free(ticket);
    return first;
}

/* NO_ORIGIN has the bit of an offset too. */
static void number_from(struct batch *batch, uint64_t first) {
    if (first == NO_ORIGIN)
        batch->count = batch->uncut = batch->note_count = batch->settled = batch->bytes.size = 0;
    uint64_t line = origin_line(first);
    struct record *records = batch->records;
    for (size_t i = 0, count = batch->count; i < count; i++)
        records[i].origin += records[i].origin & OFFSET_BIT ? 0 : line;
    for (size_t i = 0; i < batch->note_count; i++)
        batch->notes[i].origin += batch->notes[i].origin & OFFSET_BIT ? 0 : line;
}

static void take_numbers(struct batch *batch, bool waits) {
    struct ticket *ticket = batch->ticket;
    int served = 0;
    sem_getvalue(&ticket->served, &served);
    if (!waits && served <= 0)
        return;
    batch->take_numbers = NULL;
    number_from(batch, redeem(ticket));
}

static bool has_lone_crs(const struct splitter *splitter, struct slice text) {
    return splitter->terminator == '\n' && !splitter->raw && !slice_ends(text, SLICE("\n")) &&
           slice_has(slice_first(text, text.size - 1), '\r');
}

/* The next block is likely to be much like this one. */
static void adapt(struct reading *reading, size_t size, const struct batch *batch) {
    size_t fitting = batch->count > 0 ? size * BATCH_RECORDS / batch->count : SIZE_MAX;
    reading->stride = size_min(fitting, 2 * reading_stride(reading));
    if (!reading->splitter.search)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < batch->count; i++)
        kept += batch->records[i].text_size;
    reading->is_sparse = kept < size / 3 && fitting > reading->block_size;
}

void block_load(struct reading *reading, struct numbering *numbering, uint64_t turn,
                struct block block, struct lane *lane) {
    const struct splitter *splitter = &reading->splitter;
    struct batch *batch = lane->batch;
    uint64_t base = origin_of(numbering->input, 0);
    for (size_t i = 0; i < batch->count; i++)
        batch->records[i].origin += base;
    struct slice text = block.starts_input ? splitter_skip_lead(splitter, block.text) : block.text;
    size_t known = batch->count;
    uint64_t lines = block.cut_lines + splitter_cut(splitter, text, base + block.cut_lines, batch);
    splitter_place(splitter, block.text, block.offset, batch, known);
    if (block.starts_input && lines == 1 && has_lone_crs(splitter, text))
        batch_note(batch, (struct note){batch->count, NOTE_CR_ENDED, false, base, empty_slice});
    adapt(reading, block.cut_size + block.text.size, batch);
    reading_add(reading, block.cut_size + block.text.size, lines);

    bool is_last = block.failure || block.overflows;
    struct ticket *ticket = memory_allocate(sizeof *ticket);
    *ticket = (struct ticket){turn, block.lines_before, lines, is_last};
    hand_in(numbering, ticket);
    if (!is_last && lane->awaits_numbers) {
        batch->take_numbers = take_numbers;
        batch->ticket = ticket;
        return;
    }
    uint64_t first = redeem(ticket);
    number_from(batch, first);
    if (block.overflows && first != NO_ORIGIN)
        batch_fail(batch, batch->count, first + lines, LINE_TOO_LONG);
    else if (block.failure && first != NO_ORIGIN)
        batch_complain(batch, base, block.failure);
}

enum pull block_reader_next(struct block_reader *blocks, struct buffer *block, size_t most) {
    enum { WORTH_COPYING = 1 << 10 };
    /* Copying keeps each worker in its own block, but must not be repeated for a long line. */
    if (blocks->partial.size > WORTH_COPYING)
        buffer_swap(block, &blocks->partial);
    else
        buffer_append(block, buffer_slice(&blocks->partial));
    blocks->partial.size = 0;
    for (;;) {
        size_t known = block->size;
        enum pull pull = blocks->reader->read(blocks->reader, block, most, &blocks->failure);
        struct slice text = buffer_slice(block);
        blocks->overflowed =
            text.size > RECORD_LIMIT &&
            splitter_whole(blocks->splitter, slice_first(text, RECORD_LIMIT + 1), known) == 0;
        size_t whole = blocks->overflowed ? 0 : splitter_whole(blocks->splitter, text, known);
        if (pull == PULL_END || blocks->overflowed) {
            if (blocks->failure)
                buffer_append(&blocks->partial, slice_after(text, whole));
            block->size = blocks->failure || blocks->overflowed ? whole : text.size;
            return PULL_END;
        }
        if (whole > 0) {
            buffer_append(&blocks->partial, slice_after(text, whole));
            block->size = whole;
            return PULL_READY;
        }
        /* A reader that drops what it reads must still let a cancellation through. */
        if (pull == PULL_LATER || text.size == 0) {
            buffer_swap(block, &blocks->partial);
            return pull;
        }
    }
}
