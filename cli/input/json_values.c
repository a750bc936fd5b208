#include "cli/input/json_values.h"

#include <jansson.h>
#include <stdlib.h>

#include "cli/formats/json.h"
#include "cli/input/json_framer.h"
#include "cli/values/cursor.h"
#include "core/base/ascii.h"
#include "core/base/memory.h"
#include "core/base/scan.h"

static void *start_framer(const struct decoding *options) {
    (void)options;
    struct json_framer *framer = memory_allocate(sizeof *framer);
    *framer = FRAMER_AT_START;
    return framer;
}

static bool frame_values(void *state, struct codec_step *step) {
    struct json_framer *framer = state;
    struct slice text = slice_first(step->in, step->room / MOST_FRAMED_FOR_EACH - 1);
    framer->out = step->out;
    json_frame(framer, text, SIZE_MAX);
    if (step->at_end && step->in.size == 0)
        json_frame_end(framer);
    step->in = slice_after(step->in, text.size);
    step->room -= (size_t)(framer->out - step->out);
    step->at_rest = true;
    return true;
}

const struct codec json_values_codec = {start_framer, frame_values, free};

/* jansson says where it went wrong, which the fast check does not. */
static void report_broken(struct slice value, uint64_t origin, struct batch *batch) {
    enum { WORTH_A_TREE = 4 << 20 };
    json_error_t error = {.line = 1};
    if (value.size <= WORTH_A_TREE)
        json_decref(json_loadb(value.bytes, value.size,
                               JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &error));
    bool unended = json_error_code(&error) == json_error_premature_end_of_input;
    batch_complain(batch, origin + (unended || error.line < 1 ? 0 : (uint64_t)error.line - 1),
                   unended ? "the JSON here is cut short" : "the JSON here is broken");
}

/* A line that is cut where a value is due takes in the next line, which may be a whole object. */
static struct slice swallowed_by(struct slice broken) {
    broken = ascii_trim(broken);
    const char *gap = memrchr(broken.bytes, '\n', broken.size);
    return gap && gap[1] == '{' ? slice_between(gap + 1, slice_end(broken)) : empty_slice;
}

static void append_compacted(struct slice value, uint64_t origin, struct buffer *compact,
                             struct batch *batch) {
    size_t begin = compact->size;
    json_write_compact(compact, value);
    batch_append(batch, record_of(slice_after(buffer_slice(compact), begin), origin));
    batch->records[batch->count - 1].extra = value.bytes;
}

static uint64_t cut_values(struct slice text, uint64_t first, struct batch *batch) {
    struct json_scanner scanner = {.unwanted = UINT64_MAX};
    struct buffer compact = {arena_allocate(&batch->arena, text.size + 1), 0, text.size + 1};
    uint64_t line = first;
    while (text.size > 0) {
        struct slice piece = take_until(&text, VALUE_END);
        size_t blank_lines = slice_span_of(piece, '\n');
        struct slice value = slice_after(piece, blank_lines);
        bool is_compact = take_char(&value, MARK_COMPACT);
        take_char(&value, MARK_UNSURE);
        if ((byte_at(value, 0) == '{' ? json_scan_object : json_scan)(&scanner, value)) {
            if (is_compact) {
                batch_append(batch, record_of(value, line += blank_lines));
                continue;
            }
            append_compacted(value, line + blank_lines, &compact, batch);
        } else if (value.size > 0) {
            report_broken(value, line + blank_lines, batch);
            struct slice next = swallowed_by(value);
            if (next.size > 0 && json_scan_object(&scanner, next))
                append_compacted(
                    next, line + scan.count_byte(slice_between(piece.bytes, next.bytes), '\n'),
                    &compact, batch);
        }
        line += scan.count_byte(piece, '\n');
    }
    json_scanner_release(&scanner);
    return line - first;
}

const struct splitter json_values_splitter = {.terminator = VALUE_END, .cut = cut_values};
