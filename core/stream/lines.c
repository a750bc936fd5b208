#include "core/stream/lines.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "core/base/file.h"
#include "core/base/memory.h"
#include "core/base/scan.h"

enum { FIRST_STRIDE = 32 << 10, OVERREAD = 1 << 10, CLAIMS_PER_OUTPUT_CHECK = 16 };

struct input {
    struct reader *reader;
    size_t index;
    atomic_size_t users;   /* the source while it is current, and each claim until it is loaded */
    atomic_bool broke_off; /* so that of its many ranges only one says so */
    uint64_t lines;        /* in the blocks numbered so far */
};

struct line_source {
    struct spliterator base;
    struct line_inputs inputs;
    size_t next_input;
    struct input *current;
    uint64_t offset;       /* how much of it has been claimed */
    struct buffer partial; /* the start of a line whose end has not been read */
    atomic_size_t stride;  /* bytes to a block: fewer when lines are short */
    uint64_t tickets;
    atomic_int wake; /* an eventfd, made for the first wait */

    pthread_mutex_t turn_lock;
    pthread_cond_t turn_moved;
    atomic_uint_least64_t turn; /* the ticket of the block to be numbered next */
};

bool lines_can_search(const struct line_format *format, const struct needles *needles) {
    return !needles_have_byte(needles, format->terminator) && !needles_have_byte(needles, '\r');
}

uint64_t lines_cut(const struct line_format *format, struct slice text, bool starts_input,
                   uint64_t first, struct batch *batch) {
    enum { SAMPLE_SIZE = 1 << 10 };
    if (starts_input && !format->raw)
        slice_take(&text, SLICE("\xef\xbb\xbf"));
    struct line_scan walk = {.block = text, .terminator = format->terminator};
    struct needles needles;
    if (format->needles && lines_can_search(format, format->needles)) {
        needles = *format->needles;
        needles_tune(&needles, slice_first(text, SAMPLE_SIZE));
        walk.needles = &needles;
    }
    bool strips_cr = !format->raw && format->terminator == '\n';
    struct line_span spans[SCAN_SPANS];
    for (size_t found; (found = scan.lines(&walk, spans)) > 0; batch->count += found) {
        struct record *records = batch_reserve(batch, found);
        for (size_t i = 0; i < found; i++) {
            struct slice line = {text.bytes + spans[i].begin, spans[i].end - spans[i].begin};
            line.size -= strips_cr && line.size > 0 && line.bytes[line.size - 1] == '\r';
            records[i] = record_of(line, first + spans[i].index);
        }
    }
    struct slice unended = slice_after(text, walk.line_begin);
    if (unended.size > 0 && (!walk.needles || walk.wanted))
        batch_append(batch, record_of(unended, first + walk.lines));
    return (uint64_t)walk.lines + (unended.size > 0);
}

struct slice lines_whole(struct slice text, char terminator) {
    const char *last = memrchr(text.bytes, terminator, text.size);
    return slice_between(text.bytes, last ? last + 1 : text.bytes);
}

uint64_t lines_count(struct slice padded, char terminator) {
    struct line_scan walk = {.block = padded, .terminator = terminator};
    struct line_span spans[SCAN_SPANS];
    while (scan.lines(&walk, spans) > 0)
        continue;
    return (uint64_t)walk.lines + (walk.line_begin < padded.size);
}

void line_totals_add(struct line_totals *totals, uint64_t bytes, uint64_t lines) {
    totals->bytes += bytes;
    totals->lines += lines;
    if (lines > 0)
        totals->latest = clock_now(&monotonic_clock);
}

static void drop_input(struct input *input) {
    if (atomic_fetch_sub(&input->users, 1) > 1)
        return;
    input->reader->close(input->reader);
    free(input);
}

static void leave_input(struct line_source *source) {
    drop_input(source->current);
    source->current = NULL;
}

static void note_failure(struct batch *batch, size_t input, const char *failure) {
    batch_note(batch, (struct note){.kind = NOTE_ERROR,
                                    .origin = origin_of(input, 0),
                                    .text = slice_of(failure)});
}

/* Drops the line at `begin`, which must be the block's last. load_block fills in where it was. */
static void refuse_line(struct batch *batch, size_t begin) {
    batch->block.size = begin;
    batch_fail(batch, 0, NO_ORIGIN, "a line is longer than " RECORD_LIMIT_TEXT);
}

static void swap_buffers(struct buffer *a, struct buffer *b) {
    struct buffer held = *a;
    *a = *b;
    *b = held;
}

/* Fills the batch's block with whole lines. Sets `*spent` at the input's end. */
static enum pull read_block(struct line_source *source, struct batch *batch, bool *spent) {
    struct reader *reader = source->current->reader;
    struct buffer *block = &batch->block;
    char terminator = source->inputs.format.terminator;
    /* Copying keeps each worker in its own block, but must not be repeated for a long line. */
    if (source->partial.size > OVERREAD)
        swap_buffers(block, &source->partial);
    else
        buffer_append(block, buffer_slice(&source->partial));
    source->partial.size = 0;
    for (;;) {
        size_t known = block->size;
        const char *failure = NULL;
        enum pull pull = reader->read(reader, block, source->stride, &failure);
        struct slice fresh = slice_after(buffer_slice(block), known);
        if (block->size > RECORD_LIMIT &&
            !slice_has(slice_first(fresh, RECORD_LIMIT + 1 - known), terminator)) {
            refuse_line(batch, 0);
            *spent = true;
            return PULL_READY;
        }
        if (pull == PULL_END) {
            if (failure) {
                note_failure(batch, source->current->index, failure);
                block->size = lines_whole(buffer_slice(block), terminator).size;
            }
            *spent = true;
            return PULL_READY;
        }
        const char *last = memrchr(fresh.bytes, terminator, fresh.size);
        if (last) {
            buffer_append(&source->partial, slice_between(last + 1, slice_end(fresh)));
            block->size -= source->partial.size;
            return PULL_READY;
        }
        if (pull == PULL_LATER) {
            swap_buffers(block, &source->partial);
            return PULL_LATER;
        }
    }
}

static void open_next(struct line_source *source, struct batch *batch) {
    size_t index = source->next_input++;
    const char *failure = NULL;
    struct reader *reader = source->inputs.open(source->inputs.context, index, &failure);
    if (failure)
        note_failure(batch, index, failure);
    if (!reader)
        return;
    source->current = memory_allocate(sizeof *source->current);
    *source->current = (struct input){.reader = reader, .index = index, .users = 1};
    source->offset = 0;
}

static enum pull claim_block(struct spliterator *base, struct lane *lane) {
    struct line_source *source = (struct line_source *)base;
    lane->claim.owner = NULL;
    if (!source->current && source->next_input == source->inputs.count)
        return PULL_END;
    bool check_due = base->streak % CLAIMS_PER_OUTPUT_CHECK == 0 && base->next_number > 0;
    if (check_due && file_hung_up(source->inputs.output)) {
        batch_note(lane->batch,
                   (struct note){0, NOTE_ABANDONED, true, NO_ORIGIN, empty_slice, NULL, 0});
        return PULL_READY;
    }
    if (!source->current)
        open_next(source, lane->batch);
    struct input *input = source->current;
    if (!input)
        return PULL_READY;

    bool spent = false;
    lane->claim.begin = source->offset;
    if (input->reader->read_at) {
        source->offset += size_min(source->stride, input->reader->size - source->offset);
        spent = source->offset == input->reader->size || input->broke_off;
    } else {
        if (read_block(source, lane->batch, &spent) == PULL_LATER)
            return PULL_LATER;
        source->offset += lane->batch->block.size;
    }
    lane->claim.end = source->offset;
    lane->claim.ticket = source->tickets++;
    lane->claim.owner = input;
    input->users++;
    if (spent)
        leave_input(source);
    return PULL_READY;
}

/* Reads `count` more bytes of the block that starts at `from`; false if there were none. */
static bool extend_block(struct input *input, struct batch *batch, uint64_t from, size_t count) {
    struct reader *reader = input->reader;
    size_t known = batch->block.size;
    count = size_min(count, reader->size - (from + known));
    const char *failure = reader->read_at(reader, &batch->block, from + known, count);
    if (failure && !atomic_exchange(&input->broke_off, true))
        note_failure(batch, input->index, failure);
    return batch->block.size > known;
}

/* Reads the lines that start within the claimed range, the last of them to its end. */
static struct slice read_range(struct input *input, struct lane *lane, char terminator) {
    struct batch *batch = lane->batch;
    uint64_t from = lane->claim.begin - (lane->claim.begin > 0);
    size_t last_byte = lane->claim.end - from - 1;
    extend_block(input, batch, from, last_byte + OVERREAD);

    struct slice owned = slice_first(buffer_slice(&batch->block), last_byte);
    const char *first_end = memchr(owned.bytes, terminator, owned.size);
    if (lane->claim.begin > 0 && !first_end)
        return empty_slice;
    size_t begin = lane->claim.begin > 0 ? (size_t)(first_end - owned.bytes) + 1 : 0;
    const char *last_end = memrchr(owned.bytes, terminator, owned.size);
    size_t last_line = last_end ? (size_t)(last_end - owned.bytes) + 1 : 0;

    for (size_t searched = owned.size;;) {
        struct slice fresh = slice_after(buffer_slice(&batch->block), searched);
        const char *end = memchr(fresh.bytes, terminator, fresh.size);
        searched += end ? (size_t)(end - fresh.bytes) : fresh.size;
        size_t length = searched - last_line;
        if (length > RECORD_LIMIT)
            refuse_line(batch, last_line);
        else if (end)
            batch->block.size = searched + 1;
        else if (extend_block(input, batch, from, size_min(length + OVERREAD, MAX_BLOCK_SIZE)))
            continue;
        return slice_after(buffer_slice(&batch->block), begin);
    }
}

/* Blocks take turns to add their lines to the input's. The wait is for the previous block to be
 * read and cut, which began earlier than this one, so it is short and worth spinning for. */
static uint64_t number_block(struct line_source *source, const struct lane *lane, uint64_t lines) {
    enum { SPINS = 20000 };
    struct input *input = lane->claim.owner;
    for (int spins = 0; spins < SPINS && source->turn != lane->claim.ticket; spins++)
        continue;
    pthread_mutex_lock(&source->turn_lock);
    while (source->turn != lane->claim.ticket)
        pthread_cond_wait(&source->turn_moved, &source->turn_lock);
    uint64_t first = origin_of(input->index, input->lines + 1);
    input->lines += lines;
    source->turn++;
    pthread_cond_broadcast(&source->turn_moved);
    pthread_mutex_unlock(&source->turn_lock);
    return first;
}

static void load_block(struct spliterator *base, struct lane *lane) {
    struct line_source *source = (struct line_source *)base;
    const struct line_inputs *inputs = &source->inputs;
    struct input *input = lane->claim.owner;
    struct batch *batch = lane->batch;
    if (!input)
        return;
    struct slice text = input->reader->read_at ? read_range(input, lane, inputs->format.terminator)
                                               : buffer_slice(&batch->block);
    uint64_t lines = lines_cut(&inputs->format, text, lane->claim.begin == 0, 0, batch);
    uint64_t first = number_block(source, lane, lines);
    for (size_t i = 0; i < batch->count; i++)
        batch->records[i].origin += first;
    for (size_t i = 0; i < batch->note_count; i++) {
        batch->notes[i].position = batch->count;
        if (batch->notes[i].fatal)
            batch->notes[i].origin = first + lines;
    }
    size_t fitting = batch->count > 0 ? text.size * BATCH_RECORDS / batch->count : SIZE_MAX;
    source->stride = size_min(size_min(fitting, 2 * source->stride), inputs->block_size);
    line_totals_add(inputs->totals, text.size, lines);
    drop_input(input);
}

static void wait_for_input(struct spliterator *base) {
    enum { RETRY_MS = 100 };
    struct line_source *source = (struct line_source *)base;
    if (source->wake < 0)
        source->wake = eventfd(0, EFD_CLOEXEC);
    if (base->ended)
        return;
    struct pollfd watched[] = {{.fd = source->current->reader->descriptor, .events = POLLIN},
                               {.fd = source->wake, .events = POLLIN},
                               {.fd = source->inputs.output}};
    /* With no descriptor to spare for being woken, look up now and then instead. */
    poll(watched, COUNT_OF(watched), source->wake < 0 ? RETRY_MS : -1);
}

static void wake_waiter(struct spliterator *base) {
    int wake = ((struct line_source *)base)->wake;
    if (wake >= 0)
        eventfd_write(wake, 1);
}

static void release_source(struct spliterator *base) {
    struct line_source *source = (struct line_source *)base;
    if (source->current)
        leave_input(source);
    if (source->wake >= 0)
        close(source->wake);
    buffer_release(&source->partial);
    pthread_mutex_destroy(&source->turn_lock);
    pthread_cond_destroy(&source->turn_moved);
}

struct spliterator *line_source(const struct line_inputs *inputs) {
    static const struct spliterator_type type = {.claim = claim_block,
                                                 .load = load_block,
                                                 .wait = wait_for_input,
                                                 .cancel = wake_waiter,
                                                 .release = release_source};
    struct line_source *source = spliterator_create(&type, sizeof *source, SOURCE_ORDERED);
    source->inputs = *inputs;
    source->stride = size_min(FIRST_STRIDE, inputs->block_size);
    source->wake = -1;
    pthread_mutex_init(&source->turn_lock, NULL);
    pthread_cond_init(&source->turn_moved, NULL);
    return &source->base;
}
