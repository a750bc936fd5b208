/* The codec keeps every LF, so that lines can still be counted. It never fails: where the text is
 * broken it ends the value early or makes up one that is not valid, for the splitter to report. */
#include "cli/input/json_values.h"

#include <jansson.h>
#include <stdlib.h>

#include "cli/formats/json.h"
#include "cli/values/cursor.h"
#include "core/base/memory.h"
#include "core/base/scan.h"

/* It is valid nowhere in JSON, and RFC 7464 has it between values already. */
enum { TERMINATOR = 0x1e };

enum place { BETWEEN_VALUES, IN_SCALAR, IN_CONTAINER, IN_STRING, IN_ESCAPE, IN_WRECK };

struct framer {
    enum place place;
    bool in_array; /* at the top level */
    char previous; /* the last byte that was not blank, or within a string */
    size_t depth;  /* within the value */
    char closers[JSON_MAX_DEPTH + 1];
    bool line_is_blank; /* so far */
    size_t indent, value_indent;
    char *out;
};

static void *start_framer(const struct decoding *options) {
    (void)options;
    struct framer *framer = memory_zeroed(1, sizeof *framer);
    framer->line_is_blank = true;
    return framer;
}

static void end_value(struct framer *framer, enum place next) {
    *framer->out++ = TERMINATOR;
    framer->place = next;
    framer->depth = 0;
    framer->previous = '"';
}

static void add_fault(struct framer *framer, char text) {
    *framer->out++ = text;
    *framer->out++ = TERMINATOR;
}

static bool opens(char byte) {
    return byte == '{' || byte == '[';
}

static char *closer_of(struct framer *framer) {
    return &framer->closers[size_min(framer->depth, JSON_MAX_DEPTH)];
}

static void open_container(struct framer *framer, char byte) {
    framer->depth++;
    *closer_of(framer) = byte == '{' ? '}' : ']';
    framer->place = IN_CONTAINER;
}

static void take_between(struct framer *framer, char byte) {
    bool value_is_due = framer->previous == '[' || framer->previous == ',';
    if (byte == '[' && !framer->in_array) {
        framer->in_array = true;
    } else if (byte == ',' || byte == ']' || byte == '}') {
        if (!framer->in_array || byte == '}' ||
            (byte == ',' ? value_is_due : framer->previous == ','))
            add_fault(framer, '?');
        framer->in_array &= byte != ']';
    } else {
        if (framer->in_array && !value_is_due)
            add_fault(framer, '?');
        *framer->out++ = byte;
        framer->value_indent = framer->indent;
        framer->place = byte == '"' ? IN_STRING : IN_SCALAR;
        if (opens(byte))
            open_container(framer, byte);
    }
}

/* What is left of a broken value must give no records, so the next is looked for by its layout. */
static void take_in_wreck(struct framer *framer, char byte) {
    if (!framer->line_is_blank || framer->indent > framer->value_indent)
        return;
    if (opens(byte) || (byte == ']' && framer->in_array && framer->indent == 0)) {
        framer->place = BETWEEN_VALUES;
        framer->previous = byte == ']' ? '"' : ',';
        take_between(framer, byte);
    }
}

static void take_in_container(struct framer *framer, char byte) {
    bool closes = byte == '}' || byte == ']';
    bool value_is_due = *closer_of(framer) == '}'
                            ? framer->previous == ':'
                            : framer->previous == '[' || framer->previous == ',';
    bool too_deep_to_tell = framer->depth >= JSON_MAX_DEPTH;
    if (!too_deep_to_tell && (closes ? byte != *closer_of(framer) : opens(byte) && !value_is_due)) {
        if (!framer->line_is_blank || closes)
            *framer->out++ = byte;
        end_value(framer, IN_WRECK);
        take_in_wreck(framer, byte);
        return;
    }
    *framer->out++ = byte;
    if (byte == '"')
        framer->place = IN_STRING;
    else if (opens(byte))
        open_container(framer, byte);
    else if (closes && --framer->depth == 0)
        end_value(framer, BETWEEN_VALUES);
}

static void take_blank(struct framer *framer, char byte) {
    if (framer->place == IN_SCALAR)
        end_value(framer, BETWEEN_VALUES);
    if (byte == '\n' || framer->place == IN_CONTAINER)
        *framer->out++ = byte;
    framer->line_is_blank |= byte == '\n';
    framer->indent = byte == '\n' ? 0 : framer->indent + framer->line_is_blank;
}

/* Also what a byte-order mark is made of, a hole, and the separator of RFC 7464. */
static bool is_blank(const struct framer *framer, char byte) {
    if (byte > ' ' && byte <= '~')
        return false;
    return byte == ' ' || byte == '\n' || byte == '\t' || byte == '\r' ||
           (framer->place == BETWEEN_VALUES &&
            (byte == '\0' || ascii_is_one_of(byte, "\x1e\xef\xbb\xbf")));
}

static void take_outside_string(struct framer *framer, char byte) {
    if (is_blank(framer, byte)) {
        take_blank(framer, byte);
        return;
    }
    if (framer->place == IN_SCALAR && framer->in_array && (byte == ',' || byte == ']'))
        end_value(framer, BETWEEN_VALUES);
    if (framer->place == IN_CONTAINER)
        take_in_container(framer, byte);
    else if (framer->place == BETWEEN_VALUES)
        take_between(framer, byte);
    else if (framer->place == IN_WRECK)
        take_in_wreck(framer, byte);
    else
        *framer->out++ = byte;
    framer->previous = byte;
    framer->line_is_blank = false;
}

/* Returns how much it took. */
static size_t take_in_string(struct framer *framer, struct slice text) {
    size_t plain = framer->place == IN_ESCAPE ? 0 : scan.first_mark(text);
    copy_padded(framer->out, slice_first(text, plain));
    framer->out += plain;
    if (plain == text.size)
        return plain;
    char byte = text.bytes[plain];
    if (byte == '\n') {
        end_value(framer, IN_WRECK);
        return plain;
    }
    *framer->out++ = byte;
    if (framer->place == IN_ESCAPE || byte != '"')
        framer->place = framer->place == IN_STRING && byte == '\\' ? IN_ESCAPE : IN_STRING;
    else if (framer->depth > 0)
        framer->place = IN_CONTAINER;
    else
        end_value(framer, BETWEEN_VALUES);
    return plain + 1;
}

/* A short cut past the rest of a value whose first bracket has just been taken. Returns how much it
 * took. */
static size_t take_whole_value(struct framer *framer, struct slice text) {
    size_t size = scan.json_extent(text).size;
    if (size == 0)
        return 0;
    framer->out = mempcpy(framer->out, text.bytes + 1, size - 1);
    end_value(framer, BETWEEN_VALUES);
    framer->previous = text.bytes[size - 1];
    const char *last_line = memrchr(text.bytes, '\n', size);
    if (last_line)
        framer->indent = strspn(last_line + 1, " \t\r");
    return size - 1;
}

static bool frame_values(void *state, struct codec_step *step) {
    enum { MOST_OUT_FOR_EACH = 4 };
    struct framer *framer = state;
    struct slice text = slice_first(step->in, step->room / MOST_OUT_FOR_EACH - 1);
    framer->out = step->out;
    for (size_t at = 0; at < text.size;) {
        enum place place = framer->place;
        if (place == IN_STRING || place == IN_ESCAPE)
            at += take_in_string(framer, slice_after(text, at));
        else
            take_outside_string(framer, text.bytes[at++]);
        if (place == BETWEEN_VALUES && framer->place == IN_CONTAINER)
            at += take_whole_value(framer, slice_after(text, at - 1));
    }
    if (step->at_end && step->in.size == 0 && framer->in_array && framer->place <= IN_SCALAR) {
        add_fault(framer, '[');
        framer->place = IN_WRECK;
    }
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

static uint64_t cut_values(struct slice text, uint64_t first, struct batch *batch) {
    struct json_scanner scanner = {.unwanted = UINT64_MAX};
    struct buffer compact = {arena_allocate(&batch->arena, text.size + 1), 0, text.size + 1};
    uint64_t line = first;

    while (text.size > 0) {
        struct slice piece = slice_first(text, scan.nth_byte(text, TERMINATOR, 0));
        text = slice_after(text, piece.size + 1);
        size_t blank_lines = slice_span_of(piece, '\n');
        struct slice value = slice_after(piece, blank_lines);
        size_t begin = compact.size;
        bool is_object = byte_at(value, 0) == '{';
        if ((is_object ? json_scan_object : json_scan)(&scanner, value)) {
            struct json_extent extent =
                is_object ? scan.json_extent(value) : (struct json_extent){0};
            if (extent.size == value.size && !extent.has_blanks) {
                batch_append(batch, record_of(value, line += blank_lines));
                continue;
            }
            json_write_compact(&compact, value);
            batch_append(batch,
                         record_of(slice_after(buffer_slice(&compact), begin), line + blank_lines));
            batch->records[batch->count - 1].extra = value.bytes;
        } else if (value.size > 0) {
            report_broken(value, line + blank_lines, batch);
        }
        line += scan.count_byte(piece, '\n');
    }
    json_scanner_release(&scanner);
    return line - first;
}

const struct splitter json_values_splitter = {.terminator = TERMINATOR, .cut = cut_values};
