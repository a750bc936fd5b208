/* Framing a file of JSON values on many threads.
 *
 * A range owns the text from the first end of a value after its start, to the first after its own
 * end. Only all that came before can tell where that is. So a worker guesses, and frames from
 * there. In its turn it learns where the range before it really stopped, and if the guess was wrong
 * it frames again. Guesses are only made between two objects. */
#include "cli/input/json_framer.h"
#include "cli/input/json_values.h"
#include "cli/values/cursor.h"
#include "core/base/scan.h"
#include "core/ops/turns.h"

enum { OVERREAD = 2 << 10, LARGEST_GUESSED_VALUE = 4 << 20 };

#define NOWHERE UINT64_MAX

/* A place in the file, and what the framer knows there. */
struct position {
    uint64_t offset;
    struct json_framer framer;
};

struct json_range {
    struct spliterator base;
    struct reading *reading;
    struct reader *reader;
    struct numbering numbering;
    uint64_t next;        /* the first byte that has not been claimed */
    atomic_bool in_array; /* these two are as they were lately, to guess by */
    atomic_size_t indent;

    struct turns turns; /* for the rest */
    struct position reached;
    uint64_t framed; /* the size of the blocks so far */
};

/* One range's work. The batch's `bytes` are some of the file, and its `block` is what is framed. */
struct framing {
    struct json_range *all;
    struct batch *batch;
    uint64_t end;         /* NOWHERE for the last */
    uint64_t view_offset; /* of those bytes */
    struct position at;
    struct block block;
};

/* Some of the file from the position on. Nothing at its end, or if it cannot be read. */
static struct slice view(struct framing *framing) {
    struct reader *reader = framing->all->reader;
    struct buffer *bytes = &framing->batch->bytes;
    uint64_t offset = framing->at.offset;
    if (offset < framing->view_offset || offset >= framing->view_offset + bytes->size) {
        size_t wanted = offset < framing->end
                            ? size_min(framing->end, reader->size) - offset
                            : size_min(offset - framing->end, MAX_BLOCK_SIZE / 16);
        size_t count = size_min(wanted + OVERREAD, reader->size - offset);
        framing->view_offset = offset;
        bytes->size = 0;
        if (count > 0)
            framing->block.failure = reader->read_at(reader, bytes, offset, count);
    }
    return slice_after(buffer_slice(bytes), offset - framing->view_offset);
}

static void frame_view(struct framing *framing, struct slice text) {
    struct json_framer *framer = &framing->at.framer;
    struct buffer *out = &framing->batch->block;
    framer->out = buffer_reserve(out, MOST_FRAMED_FOR_EACH * (text.size + 1));
    if (text.size > 0)
        framing->at.offset +=
            json_frame(framer, text, framing->end - size_min(framing->at.offset, framing->end));
    else if (!framing->block.failure)
        json_frame_end(framer);
    out->size = (size_t)(framer->out - out->bytes);
}

static bool is_over(const struct framing *framing) {
    const struct json_framer *framer = &framing->at.framer;
    return (framer->has_faulted && framer->stops_at_fault) ||
           (framing->at.offset > framing->end &&
            (framer->place == BETWEEN_VALUES || framer->place == IN_WRECK));
}

/* Makes the block, unless a value is larger than `limit`. */
static void frame_from(struct framing *framing, const struct position *start, size_t limit) {
    struct buffer *out = &framing->batch->block;
    struct block *block = &framing->block;
    *block = (struct block){0};
    framing->at = *start;
    out->size = 0;
    size_t whole = 0;
    for (bool more = true; more && !is_over(framing) && !block->overflows;) {
        struct slice text = view(framing);
        size_t known = out->size;
        more = text.size > 0;
        frame_view(framing, text);
        struct slice framed = buffer_slice(out);
        block->overflows =
            known - whole + scan.nth_byte(slice_after(framed, known), VALUE_END, 0) > limit;
        if (!block->overflows)
            whole = size_max(whole, splitter_whole(&json_values_splitter, framed, known));
    }
    bool breaks_off = block->failure || block->overflows;
    block->text = slice_first(buffer_slice(out), breaks_off ? whole : out->size);
    if (breaks_off)
        framing->at.offset = NOWHERE;
}

static struct slice after_blanks(struct slice text) {
    while (ascii_is_one_of(byte_at(text, 0), " \t\r\n\x1e"))
        text = slice_after(text, 1);
    return text;
}

/* The first place in the rest of the range that looks as if it were between two values. */
static bool find_guess(struct framing *framing, struct position *guess) {
    struct slice text = framing->at.offset < framing->end ? view(framing) : empty_slice;
    bool in_array = framing->all->in_array;
    for (struct slice rest = text; rest.size > 0;) {
        take_until(&rest, '}');
        struct slice next = after_blanks(rest);
        if (take_char(&next, ',') != in_array || byte_at(after_blanks(next), 0) != '{')
            continue;
        size_t before = (size_t)(rest.bytes - text.bytes);
        const char *line = memrchr(text.bytes, '\n', before);
        *guess =
            (struct position){framing->at.offset + before,
                              {.stops_at_fault = true,
                               .in_array = in_array,
                               .previous = '}',
                               .indent = line ? strspn(line + 1, " \t\r") : framing->all->indent}};
        return true;
    }
    return false;
}

/* A guess within a value soon meets a fault, and the next is made after that. */
static bool frame_by_guess(struct framing *framing, struct position *guess) {
    while (find_guess(framing, guess)) {
        frame_from(framing, guess, LARGEST_GUESSED_VALUE);
        if (!framing->at.framer.has_faulted)
            return framing->at.offset != NOWHERE;
    }
    return false;
}

static bool is_borne_out(const struct position *guess, const struct position *truth) {
    const struct json_framer *framer = &truth->framer;
    return truth->offset == guess->offset && framer->place == BETWEEN_VALUES &&
           framer->previous == '}' && framer->in_array == guess->framer.in_array &&
           framer->indent == guess->framer.indent;
}

static void take_turn(struct framing *framing, const struct position *guess) {
    struct json_range *all = framing->all;
    if (all->reached.offset == NOWHERE) {
        framing->block = (struct block){empty_slice};
        return;
    }
    if (!guess || !is_borne_out(guess, &all->reached))
        frame_from(framing, &all->reached, RECORD_LIMIT);
    all->reached = framing->at;
    all->reached.framer.stops_at_fault = false;
    all->in_array = all->reached.framer.in_array;
    all->indent = all->reached.framer.indent;
    framing->block.offset = all->framed;
    all->framed += framing->block.text.size;
}

static enum pull claim_range(struct spliterator *source, struct lane *lane) {
    struct json_range *all = (struct json_range *)source;
    if (all->next == all->reader->size || all->numbering.broke_off)
        return PULL_END;
    lane->claim.begin = all->next;
    all->next = size_min(all->next + reading_stride_within(all->reading, all->reader->size),
                         all->reader->size);
    lane->claim.end = all->next < all->reader->size ? all->next : NOWHERE;
    lane->claim.owner = ARENA_NEW(&lane->batch->arena, struct booking);
    turns_book(&all->turns, turns_of_all(&all->turns), lane->claim.owner);
    return PULL_READY;
}

static void load_range(struct spliterator *source, struct lane *lane) {
    struct json_range *all = (struct json_range *)source;
    struct framing framing = {all, lane->batch, lane->claim.end, .at.offset = lane->claim.begin};
    struct position guess;
    bool has_guess = lane->claim.begin > 0 && frame_by_guess(&framing, &guess);
    for (size_t shard; turns_next(lane->claim.owner, &shard);)
        take_turn(&framing, has_guess ? &guess : NULL);
    lane->batch->bytes.size = 0;
    block_load(all->reading, &all->numbering, lane->batch->number, framing.block, lane);
}

static void release_range(struct spliterator *source) {
    struct json_range *all = (struct json_range *)source;
    all->reader->close(all->reader);
    numbering_release(&all->numbering);
    turns_release(&all->turns);
}

struct spliterator *json_range_source(struct reading *reading, struct reader *reader,
                                      size_t input) {
    static const struct spliterator_type type = {
        .claim = claim_range, .load = load_range, .release = release_range};
    struct json_range *all = spliterator_create(&type, sizeof *all, SOURCE_ORDERED);
    all->reading = reading;
    all->reader = reader;
    all->reached.framer = FRAMER_AT_START;
    numbering_init(&all->numbering, origin_of(input, 1));
    turns_init(&all->turns, 1);
    return &all->base;
}
