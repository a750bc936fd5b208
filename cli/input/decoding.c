#include "cli/input/decoding.h"

#include <stdlib.h>

#include "core/base/memory.h"

enum { FIRST_READ = 1 << 10, READ_SIZE = 128 << 10, LEAST_ROOM = 64 };

struct decoder {
    struct reader base;
    struct reader *inner;

    const struct codec *codec; /* NULL passes the bytes through */
    void *state;
    bool at_rest;
    struct buffer in;
    size_t used;
    bool inner_ended;
    const char *inner_failure;
};

static enum pull refill(struct decoder *decoder) {
    if (decoder->inner_ended)
        return PULL_END;
    buffer_drop_front(&decoder->in, decoder->used);
    decoder->used = 0;

    enum pull pull =
        decoder->inner->read(decoder->inner, &decoder->in, decoder->codec ? READ_SIZE : FIRST_READ,
                             &decoder->inner_failure);
    decoder->inner_ended = pull == PULL_END;
    return decoder->inner_ended ? PULL_READY : pull;
}

static enum pull pass_through(struct decoder *decoder, struct buffer *into, size_t most,
                              const char **failure) {
    struct slice first = slice_first(slice_after(buffer_slice(&decoder->in), decoder->used), most);
    buffer_append(into, first);
    decoder->used += first.size;
    if (first.size > 0)
        return PULL_READY;
    *failure = decoder->inner_failure;
    return decoder->inner_ended ? PULL_END
                                : decoder->inner->read(decoder->inner, into, most, failure);
}

/* NULL if the input has ended well. */
static const char *failure_at_end(const struct decoder *decoder, const char *refusal, bool sound) {
    if (decoder->inner_failure)
        return decoder->inner_failure;
    if (refusal)
        return refusal;
    if (!sound)
        return decoder->codec->wrong;
    return decoder->at_rest ? NULL : decoder->codec->cut_short;
}

static enum pull decode(struct decoder *decoder, struct buffer *into, size_t most,
                        const char **failure) {
    size_t known = into->size;
    for (size_t room = most + LEAST_ROOM; room > LEAST_ROOM;) {
        struct slice in = slice_after(buffer_slice(&decoder->in), decoder->used);
        struct codec_step step = {in, buffer_reserve(into, room), room, decoder->at_rest,
                                  decoder->inner_ended && !decoder->inner_failure};
        bool sound = decoder->codec->step(decoder->state, &step);
        bool moved = step.room < room || step.in.size < in.size;
        decoder->used += in.size - step.in.size;
        decoder->at_rest = step.at_rest;
        into->size += room - step.room;
        room = step.room;
        /* A step with no input lets a codec's threads run dry, so any that has come is fetched. */
        if (sound && moved && step.in.size == 0 && room > LEAST_ROOM)
            refill(decoder);
        enum pull pull = !sound ? PULL_END : moved ? PULL_READY : refill(decoder);
        if (pull == PULL_LATER)
            return into->size > known ? PULL_READY : PULL_LATER;
        if (pull == PULL_END) {
            *failure = failure_at_end(decoder, step.refusal, sound);
            return PULL_END;
        }
    }
    return PULL_READY;
}

static enum pull read_decoded(struct reader *reader, struct buffer *into, size_t most,
                              const char **failure) {
    struct decoder *decoder = (struct decoder *)reader;

    enum pull pull = (decoder->codec ? decode : pass_through)(decoder, into, most, failure);
    reader->unfinished = decoder->codec && !decoder->at_rest ? decoder->codec->cut_short
                                                             : decoder->inner->unfinished;
    return pull;
}

static void close_decoder(struct reader *reader) {
    struct decoder *decoder = (struct decoder *)reader;
    if (decoder->codec)
        decoder->codec->end(decoder->state);
    decoder->inner->close(decoder->inner);
    buffer_release(&decoder->in);
    free(decoder);
}

static struct decoder *decoder_on(struct reader *inner) {
    struct decoder *decoder = memory_allocate(sizeof *decoder);
    *decoder = (struct decoder){
        .base = {.read = read_decoded, .descriptor = inner->descriptor, .close = close_decoder},
        .inner = inner};
    return decoder;
}

static void refuse(struct decoder *decoder, const char *why) {
    decoder->inner_failure = why;
    decoder->inner_ended = true;
    decoder->in.size = 0;
}

static void use_codec(struct decoder *decoder, const struct codec *codec,
                      const struct decoding *decoding) {
    if (codec->library && !library_load(codec->library)) {
        refuse(decoder, codec->library->absence);
        return;
    }
    decoder->codec = codec;
    decoder->state = codec->start(decoding);
}

struct reader *codec_reader(struct reader *inner, const struct codec *codec) {
    struct decoder *decoder = decoder_on(inner);
    use_codec(decoder, codec, NULL);
    return &decoder->base;
}

/* A stack of decoders, of which the top one has no codec until its first bytes have chosen one. */
struct chooser {
    struct reader base;
    const struct decoding *decoding;
    unsigned flags;
    struct decoder *top;
    size_t layers;
    bool has_chosen;
    const struct magic *archive;
};

static void choose(struct chooser *chooser, const struct magic *magic) {
    enum { MOST_LAYERS = 4 };
    struct decoder *top = chooser->top;
    chooser->has_chosen = true;
    if (!magic || magic->is_encoding) {
        if (magic || chooser->decoding->encoding)
            use_codec(top, chooser->decoding->encoding ? &iconv_codec : magic->codec,
                      chooser->decoding);
    } else if (magic->archive && chooser->flags & PASSES_ARCHIVES) {
        chooser->archive = magic;
    } else if (magic->archive) {
        refuse(top, "an archive cannot be read while it is followed");
    } else if (magic->refusal) {
        refuse(top, magic->refusal);
    } else if (chooser->layers++ == MOST_LAYERS) {
        refuse(top, "this is past the limit of 4 compressions, one within the other");
    } else {
        use_codec(top, magic->codec, chooser->decoding);
        chooser->top = decoder_on(&top->base);
        chooser->has_chosen = false;
    }
}

static enum pull read_chosen(struct reader *reader, struct buffer *into, size_t most,
                             const char **failure) {
    struct chooser *chooser = (struct chooser *)reader;
    while (!chooser->has_chosen) {
        struct slice start = buffer_slice(&chooser->top->in);
        bool awaits_line =
            chooser->flags & AWAITS_A_LINE && !slice_has(start, chooser->decoding->terminator);
        bool undecided = false;
        const struct magic *magic = magic_find(start,
                                               chooser->top->inner_ended ? MAGIC_NO_MORE
                                               : awaits_line             ? MAGIC_WHOLE_SPAN
                                                                         : MAGIC_A_FEW,
                                               &undecided);
        if (!undecided)
            choose(chooser, magic);
        else if (refill(chooser->top) == PULL_LATER)
            return PULL_LATER;
    }
    enum pull pull = read_decoded(&chooser->top->base, into, most, failure);
    reader->unfinished = chooser->top->base.unfinished;
    return pull;
}

static void close_chooser(struct reader *reader) {
    close_decoder(&((struct chooser *)reader)->top->base);
    free(reader);
}

struct reader *decoding_reader(struct reader *inner, const struct decoding *decoding,
                               unsigned flags) {
    struct chooser *chooser = memory_allocate(sizeof *chooser);
    *chooser = (struct chooser){
        {.read = read_chosen, .descriptor = inner->descriptor, .close = close_chooser},
        decoding,
        flags,
        decoder_on(inner)};
    return &chooser->base;
}

const struct magic *decoding_archive(const struct reader *reader) {
    return ((const struct chooser *)reader)->archive;
}

bool decoding_is_needless(struct reader *bytes, const struct magic *expected) {
    struct buffer start = {0};
    bool is_needless = bytes->read_at &&
                       !bytes->read_at(bytes, &start, 0, size_min(bytes->size, MAGIC_SPAN)) &&
                       magic_find(buffer_slice(&start), MAGIC_NO_MORE, &(bool){false}) == expected;
    buffer_release(&start);
    return is_needless;
}
