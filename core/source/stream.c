/* The source over a pipe or a decoder. */
#include <poll.h>
#include <unistd.h>

#include "core/os/poller.h"
#include "core/source/sources.h"

struct stream {
    struct spliterator base;
    struct reading *reading;
    struct block_reader blocks;
    struct numbering numbering;
    uint64_t turns;  /* the blocks so far; a batch that is only a flush is none */
    uint64_t offset; /* of the next block */
    bool begun, spent;
    atomic_bool has_spoken, is_silent; /* since its last NOTE_QUIET; and then for long enough */
    int output;
    atomic_int wake; /* a doorbell, made for the first wait */
};

static enum pull claim_block(struct spliterator *source, struct lane *lane) {
    struct stream *stream = (struct stream *)source;
    if (stream->spent)
        return PULL_END;
    struct batch *batch = lane->batch;
    enum pull pull =
        block_reader_next(&stream->blocks, &batch->block, reading_stride(stream->reading));
    bool is_silent = atomic_exchange(&stream->is_silent, false) && pull == PULL_LATER;
    if (pull == PULL_LATER && !is_silent)
        return PULL_LATER;
    stream->has_spoken = !is_silent;
    if (is_silent)
        batch_note(batch, (struct note){0, NOTE_QUIET, false, origin_of(stream->numbering.input, 0),
                                        empty_slice});
    stream->spent = pull == PULL_END;
    bool is_first = !stream->begun && batch->block.size > 0;
    stream->begun |= is_first;
    uint64_t dropped = is_first ? stream->blocks.reader->lines_dropped : 0;
    struct block *block = lane->claim.owner = ARENA_NEW(&batch->arena, struct block);
    *block = (struct block){buffer_slice(&batch->block), is_first && dropped == 0, dropped,
                            stream->blocks.failure, stream->blocks.overflowed};
    if (is_first)
        stream->offset = stream->blocks.reader->bytes_dropped;
    block->offset = stream->offset;
    stream->offset += block->text.size;
    lane->claim.ticket = stream->turns++;
    return PULL_READY;
}

static void load_block(struct spliterator *source, struct lane *lane) {
    struct stream *stream = (struct stream *)source;
    block_load(stream->reading, &stream->numbering, lane->claim.ticket,
               *(struct block *)lane->claim.owner, lane);
}

static void wait_for_bytes(struct spliterator *source) {
    enum { RETRY_MS = 100 };
    struct stream *stream = (struct stream *)source;
    if (stream->wake < 0)
        stream->wake = doorbell_open();
    if (source->ended)
        return;
    struct pollfd watched[] = {{.fd = stream->blocks.reader->descriptor, .events = POLLIN},
                               {.fd = stream->wake, .events = POLLIN},
                               {.fd = stream->output}};
    /* With no descriptor to spare for being woken, look up now and then instead. */
    int silence = stream->has_spoken ? stream->reading->silence_ms : 0;
    int events = poll(watched, COUNT_OF(watched),
                      silence > 0        ? silence
                      : stream->wake < 0 ? RETRY_MS
                                         : -1);
    stream->is_silent = events == 0 && silence > 0;
}

static void wake_waiter(struct spliterator *source) {
    int wake = ((struct stream *)source)->wake;
    if (wake >= 0)
        doorbell_ring(wake);
}

static void release_stream(struct spliterator *source) {
    struct stream *stream = (struct stream *)source;
    stream->blocks.reader->close(stream->blocks.reader);
    if (stream->wake >= 0)
        close(stream->wake);
    buffer_release(&stream->blocks.partial);
    numbering_release(&stream->numbering);
}

struct spliterator *stream_source(struct reading *reading, struct reader *reader, size_t input,
                                  int output) {
    static const struct spliterator_type type = {.claim = claim_block,
                                                 .load = load_block,
                                                 .wait = wait_for_bytes,
                                                 .cancel = wake_waiter,
                                                 .release = release_stream};
    struct stream *stream = spliterator_create(
        &type, sizeof *stream, SOURCE_ORDERED | (reader->descriptor < 0 ? SOURCE_SERIAL : 0));
    stream->reading = reading;
    stream->blocks = (struct block_reader){reader, &reading->splitter};
    stream->output = output;
    stream->wake = -1;
    numbering_init(&stream->numbering, origin_of(input, 1));
    return &stream->base;
}
