/* A range from `begin` to `end` owns the lines that start after `begin`, up to and including `end`;
 * the first range owns its first line too. So neighbours agree on their boundary with no word
 * between them, and each read starts on a page. */
#include <assert.h>

#include "core/base/memory.h"
#include "core/source/in_place.h"
#include "core/source/sources.h"

enum { PAGE = 4 << 10, OVERREAD = 1 << 10 };

struct range {
    struct spliterator base;
    struct range *whole; /* itself, or what it was split from */
    uint64_t begin, end;

    /* Of the whole only. */
    struct reading *reading;
    struct reader *reader;
    struct numbering numbering;
};

/* Removes a block's worth from the front, and returns where that ends. */
static uint64_t take_stride(struct range *range) {
    uint64_t stop = range->begin < range->reader->wanted ? range->reader->wanted : range->end;
    size_t stride = reading_stride_within(range->reading, range->reader->size);
    size_t wide = reading_search_stride(range->reading);
    if (range->reader->borrow && range->reading->is_sparse && range->begin >= wide &&
        range->begin > range->reader->wanted && range->begin + wide < stop)
        return range->begin = (range->begin + wide) / wide * wide;
    uint64_t end = stride < PAGE ? range->begin + stride : (range->begin + stride) / PAGE * PAGE;
    return range->begin = end < stop ? end : stop;
}

static bool is_spent(const struct range *range) {
    return range->begin == range->end || range->whole->numbering.broke_off;
}

static enum pull claim_range(struct spliterator *source, struct lane *lane) {
    struct range *range = (struct range *)source;
    /* A part has its turn already, and must take it. */
    if (range == range->whole ? is_spent(range) : range->begin == range->end)
        return PULL_END;
    lane->claim.begin = range->begin;
    lane->claim.end = range == range->whole ? take_stride(range) : (range->begin = range->end);
    return PULL_READY;
}

static struct spliterator *split_range(struct spliterator *source) {
    struct range *rest = (struct range *)source;
    if (rest != rest->whole || is_spent(rest))
        return NULL;
    struct range *part = spliterator_create(source->type, sizeof *part, SOURCE_ORDERED);
    part->whole = rest;
    part->begin = rest->begin;
    part->end = take_stride(rest);
    part->base.next_number = source->next_number++;
    return &part->base;
}

/* Some bytes of the file, in a batch's block. */
struct view {
    struct reader *reader;
    struct buffer *bytes;
    uint64_t offset; /* of the first, in the file */
    const char *failure;
};

static struct slice view_text(const struct view *view) {
    return buffer_slice(view->bytes);
}

/* False if there was no more. */
static bool view_extend(struct view *view, size_t count) {
    uint64_t end = view->offset + view_text(view).size;
    count = size_min(count, view->reader->size - end);
    if (count > 0)
        view->failure = view->reader->read_at(view->reader, view->bytes, end, count);
    return count > 0 && !view->failure;
}

/* Extends the view to the end of the line that holds byte `own`, the first of the next range. */
static struct block complete_lines(struct view *view, size_t own, bool is_first, char terminator) {
    struct slice owned = slice_first(view_text(view), own);
    const char *first_end = memchr(owned.bytes, terminator, owned.size);
    if (!is_first && !first_end)
        return (struct block){empty_slice};
    size_t begin = is_first ? 0 : (size_t)(first_end - owned.bytes) + 1;
    const char *last_end = memrchr(owned.bytes, terminator, owned.size);
    size_t last_line = last_end ? (size_t)(last_end - owned.bytes) + 1 : 0;
    for (size_t searched = own;;) {
        struct slice fresh = slice_after(view_text(view), searched);
        const char *found = memchr(fresh.bytes, terminator, fresh.size);
        searched += found ? (size_t)(found - fresh.bytes) : fresh.size;
        size_t length = searched - last_line;
        if (!found && length <= RECORD_LIMIT &&
            view_extend(view, size_min(length + OVERREAD, MAX_BLOCK_SIZE)))
            continue;
        size_t end = length > RECORD_LIMIT || view->failure ? last_line : searched + 1;
        return (struct block){slice_after(slice_first(view_text(view), end), begin),
                              .overflows = length > RECORD_LIMIT};
    }
}

static void load_range(struct spliterator *source, struct lane *lane) {
    struct range *whole = ((struct range *)source)->whole;
    const struct splitter *splitter = &whole->reading->splitter;
    struct searched searched = {0};
    if (whole->reader->borrow && lane->claim.end - lane->claim.begin > whole->reading->block_size)
        searched = search_in_place(whole->reader, splitter, lane->claim.begin, lane->claim.end,
                                   lane->batch);
    uint64_t begin = lane->claim.begin + searched.passed;
    size_t own = lane->claim.end - begin;
    struct view view = {whole->reader, &lane->batch->block, .offset = begin};
    view.bytes->size = 0;

    struct block block = {empty_slice};
    if (begin < whole->reader->wanted) {
        view_extend(&view, own);
        block.lines_before = splitter_count_lines(splitter, view_text(&view));
    } else if (view_extend(&view, own + OVERREAD)) {
        block = complete_lines(&view, own, begin == whole->reader->wanted, splitter->terminator);
        block.offset =
            block.text.size > 0 ? begin + (uint64_t)(block.text.bytes - view_text(&view).bytes) : 0;
    }
    block.starts_input = begin == 0;
    block.failure = view.failure;
    block.cut_size = searched.size;
    block.cut_lines = searched.lines;
    block_load(whole->reading, &whole->numbering, lane->batch->number, block, lane);
}

static void release_range(struct spliterator *source) {
    struct range *range = (struct range *)source;
    if (range != range->whole)
        return;
    range->reader->close(range->reader);
    numbering_release(&range->numbering);
}

struct spliterator *range_source(struct reading *reading, struct reader *reader, size_t input) {
    static const struct spliterator_type type = {
        .claim = claim_range, .load = load_range, .split = split_range, .release = release_range};
    assert(reader->wanted <= reader->size);
    struct range *range = spliterator_create(&type, sizeof *range, SOURCE_ORDERED);
    range->whole = range;
    range->begin = reading->counts_skipped ? 0 : reader->wanted;
    range->end = reader->size - reader->unwanted;
    range->reading = reading;
    range->reader = reader;
    numbering_init(&range->numbering, origin_of(input, range->begin > 0 ? UNCOUNTED_LINES : 1));
    return &range->base;
}
