#include "core/source/tail.h"

#include <stdlib.h>

#include "core/base/memory.h"
#include "core/base/scan.h"
#include "core/base/serial.h"

/* Walks back over `*ends` terminators, and returns the offset after the last of them. Zero, with
 * some still to go, if `text` has too few. */
static size_t pass_ends(struct slice text, char terminator, uint64_t *ends) {
    for (const char *end; *ends > 0 && (end = memrchr(text.bytes, terminator, text.size));) {
        text = slice_between(text.bytes, end);
        if (--*ends == 0)
            return text.size + 1;
    }
    return 0;
}

/* How many terminators lie from that before the tail to the end of the input, of which `text` is
 * the last. */
static uint64_t ends_to_pass(struct tail tail, struct slice text) {
    /* After a value come the ends of its lines, which are no record. */
    while (tail.splitter->cut && slice_ends(text, SLICE("\n")))
        text.size--;
    return tail.count +
           (tail.growing || slice_ends(text, (struct slice){&tail.splitter->terminator, 1}));
}

uint64_t tail_offset(struct reader *reader, struct tail tail) {
    enum { FIRST_STEP = 8 << 10 };
    struct buffer block = {0};
    uint64_t offset = reader->size;
    uint64_t ends = 1;
    serial_enter();
    for (size_t step = FIRST_STEP; offset > 0 && ends > 0;
         step = size_min(2 * step, DEFAULT_BLOCK_SIZE)) {
        size_t count = size_min(step, offset);
        block.size = 0;
        if (reader->read_at(reader, &block, offset - count, count)) {
            offset = 0;
            break;
        }
        if (offset == reader->size)
            ends = ends_to_pass(tail, buffer_slice(&block));
        uint64_t all = scan.count_byte(buffer_slice(&block), tail.splitter->terminator);
        if (ends > all) {
            ends -= all;
            offset -= count;
        } else if (ends > 0) {
            offset -= count - pass_ends(buffer_slice(&block), tail.splitter->terminator, &ends);
        }
    }
    serial_leave();
    buffer_release(&block);
    return offset;
}

struct tail_reader {
    struct reader base;
    struct reader *inner;
    struct tail tail;
    struct budget *budget;
    size_t claim;
    struct buffer kept;
    size_t trimmed_size, given;
    bool found, inner_ended;
    const char *failure;
};

static void trim(struct tail_reader *reader, struct tail tail) {
    struct slice text = buffer_slice(&reader->kept);
    uint64_t ends = ends_to_pass(tail, text);
    size_t dropped = ends > 0 ? pass_ends(text, tail.splitter->terminator, &ends) : text.size;
    reader->base.lines_dropped += splitter_count_lines(tail.splitter, slice_first(text, dropped));
    reader->base.bytes_dropped += dropped;
    buffer_drop_front(&reader->kept, dropped);
    reader->trimmed_size = reader->kept.size;
}

static enum pull look_for_tail(struct tail_reader *reader, size_t most) {
    struct tail tail = reader->tail;
    enum pull pull = reader->inner->read(reader->inner, &reader->kept, most, &reader->failure);
    reader->inner_ended = pull == PULL_END;
    reader->found = reader->inner_ended || (pull == PULL_LATER && tail.growing);
    tail.growing |= !reader->inner_ended || reader->failure;
    if (reader->found || reader->kept.size >= 2 * reader->trimmed_size)
        trim(reader, tail);
    if (!budget_claim(reader->budget, &reader->claim, reader->trimmed_size)) {
        reader->failure = "its last lines need more than the memory budget; --memory raises that";
        reader->found = reader->inner_ended = true;
        reader->kept.size = 0;
    }
    return pull;
}

static enum pull read_tail(struct reader *base, struct buffer *into, size_t most,
                           const char **failure) {
    struct tail_reader *reader = (struct tail_reader *)base;
    if (!reader->found)
        return look_for_tail(reader, most) == PULL_LATER && !reader->found ? PULL_LATER
                                                                           : PULL_READY;
    struct slice next = slice_first(slice_after(buffer_slice(&reader->kept), reader->given), most);
    buffer_append(into, next);
    reader->given += next.size;
    if (next.size > 0)
        return PULL_READY;
    buffer_release(&reader->kept);
    budget_claim(reader->budget, &reader->claim, 0);
    *failure = reader->failure;
    return reader->inner_ended ? PULL_END : reader->inner->read(reader->inner, into, most, failure);
}

static void close_tail(struct reader *base) {
    struct tail_reader *reader = (struct tail_reader *)base;
    reader->inner->close(reader->inner);
    buffer_release(&reader->kept);
    budget_claim(reader->budget, &reader->claim, 0);
    free(reader);
}

struct reader *tail_reader(struct reader *inner, struct tail tail, struct budget *budget) {
    struct tail_reader *reader = memory_allocate(sizeof *reader);
    *reader = (struct tail_reader){
        {.read = read_tail, .descriptor = inner->descriptor, .close = close_tail},
        inner,
        tail,
        budget};
    return &reader->base;
}
