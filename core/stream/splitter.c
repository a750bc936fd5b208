#include "core/stream/splitter.h"

#include "core/base/scan.h"

bool splitter_searches_exactly(const struct splitter *splitter, const struct needles *needles) {
    return !needles_have_byte(needles, splitter->terminator) && !needles_have_byte(needles, '\r');
}

bool splitter_skips_holes(const struct splitter *splitter) {
    return !splitter->raw && splitter->terminator != '\0';
}

struct slice splitter_skip_lead(const struct splitter *splitter, struct slice text) {
    size_t hole = slice_span_of(text, '\0');
    if (hole >= SHORTEST_HOLE && splitter_skips_holes(splitter))
        text = slice_after(text, hole);
    if (!splitter->raw)
        slice_take(&text, SLICE("\xef\xbb\xbf"));
    return text;
}

size_t splitter_whole(const struct splitter *splitter, struct slice text, size_t searched) {
    struct slice fresh = slice_after(text, searched);
    const char *last = memrchr(fresh.bytes, splitter->terminator, fresh.size);
    return last ? (size_t)(last + 1 - text.bytes) : 0;
}

uint64_t splitter_cut(const struct splitter *splitter, struct slice text, uint64_t first,
                      struct batch *batch) {
    if (splitter->cut)
        return splitter->cut(text, first, batch);
    if (splitter->only_counts) {
        bool is_unended = text.size > 0 && slice_end(text)[-1] != splitter->terminator;
        uint64_t lines = splitter_count_lines(splitter, text) + is_unended;
        batch->uncut += lines;
        return lines;
    }
    struct line_scan walk = {.block = text, .terminator = splitter->terminator};
    if (splitter->search)
        walk.needles = search_needles(splitter->search, text);
    bool strips_cr = !splitter->raw && splitter->terminator == '\n';
    bool had_only_hits = batch->count == 0 || batch->has_only_hits;
    struct line_span spans[SCAN_SPANS];
    for (size_t found; (found = scan.lines(&walk, spans)) > 0; batch->count += found) {
        struct record *records = batch_reserve(batch, found);
        for (size_t i = 0; i < found; i++) {
            struct slice line = {text.bytes + spans[i].begin, spans[i].end - spans[i].begin};
            line.size -= strips_cr && line.size > 0 && line.bytes[line.size - 1] == '\r';
            records[i] = record_of(line, first + spans[i].index);
        }
    }
    batch->has_only_hits = had_only_hits && walk.needles && !walk.is_in_doubt;
    struct slice unended = slice_after(text, walk.line_begin);
    if (unended.size > 0 && (!walk.needles || walk.wanted))
        batch_append(batch, record_of(unended, first + walk.lines));
    return (uint64_t)walk.lines + (unended.size > 0);
}

void splitter_thin(const struct splitter *splitter, struct slice text, struct buffer *out) {
    struct line_scan walk = {text, splitter->terminator, search_needles(splitter->search, text)};
    struct line_span spans[SCAN_SPANS];
    struct slice empty_line = {&splitter->terminator, 1};
    uint32_t written = 0;
    for (size_t found; (found = scan.lines(&walk, spans)) > 0;) {
        for (const struct line_span *span = spans; span < spans + found; span++) {
            buffer_repeat(out, empty_line, span->index - written);
            buffer_write(out, text.bytes + span->begin, span->end + 1 - span->begin);
            written = span->index + 1;
        }
    }
    buffer_repeat(out, empty_line, walk.lines - written);
    buffer_append(out, slice_after(text, walk.line_begin));
}

uint64_t splitter_count_lines(const struct splitter *splitter, struct slice text) {
    return scan.count_byte(text, (char)(splitter->cut ? '\n' : splitter->terminator));
}

void splitter_place(const struct splitter *splitter, struct slice text, uint64_t offset,
                    struct batch *batch, size_t first) {
    for (size_t i = first; splitter->notes_offsets && i < batch->count; i++) {
        struct record *record = &batch->records[i];
        record->origin = origin_of(origin_input(record->origin),
                                   OFFSET_MARK + offset + (uint64_t)(record->extra - text.bytes));
    }
}
