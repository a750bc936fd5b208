#include "cli/input/json_framer.h"

#include "core/base/ascii.h"
#include "core/base/scan.h"

static void end_value(struct json_framer *framer, enum json_place next) {
    *framer->out++ = VALUE_END;
    framer->place = next;
    framer->has_faulted |= next == IN_WRECK;
    framer->depth = 0;
    framer->previous = '"';
}

static void add_fault(struct json_framer *framer, char text) {
    framer->has_faulted = true;
    *framer->out++ = text;
    *framer->out++ = VALUE_END;
}

static bool opens(char byte) {
    return byte == '{' || byte == '[';
}

static char *closer_of(struct json_framer *framer) {
    return &framer->closers[size_min(framer->depth, JSON_MAX_DEPTH)];
}

static void open_container(struct json_framer *framer, char byte) {
    framer->depth++;
    *closer_of(framer) = byte == '{' ? '}' : ']';
    framer->place = IN_CONTAINER;
}

static void take_between(struct json_framer *framer, char byte) {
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
        if (opens(byte))
            *framer->out++ = MARK_UNSURE;
        *framer->out++ = byte;
        framer->value_indent = framer->indent;
        framer->place = byte == '"' ? IN_STRING : IN_SCALAR;
        if (opens(byte))
            open_container(framer, byte);
    }
}

/* What is left of a broken value must give no records, so the next is looked for by its layout. */
static void take_in_wreck(struct json_framer *framer, char byte) {
    if (!framer->line_is_blank || framer->indent > framer->value_indent)
        return;
    if (opens(byte) || (byte == ']' && framer->in_array && framer->indent == 0)) {
        framer->place = BETWEEN_VALUES;
        framer->previous = byte == ']' ? '"' : ',';
        take_between(framer, byte);
    }
}

static void take_in_container(struct json_framer *framer, char byte) {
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

static void take_blank(struct json_framer *framer, char byte) {
    if (framer->place == IN_SCALAR)
        end_value(framer, BETWEEN_VALUES);
    if (byte == '\n' || framer->place == IN_CONTAINER)
        *framer->out++ = byte;
    framer->line_is_blank |= byte == '\n';
    framer->indent = byte == '\n' ? 0 : framer->indent + framer->line_is_blank;
}

/* Also what a byte-order mark is made of, a hole, and the separator of RFC 7464. */
static bool is_blank(const struct json_framer *framer, char byte) {
    if (byte > ' ' && byte <= '~')
        return false;
    return byte == ' ' || byte == '\n' || byte == '\t' || byte == '\r' ||
           (framer->place == BETWEEN_VALUES &&
            (byte == '\0' || ascii_is_one_of(byte, "\x1e\xef\xbb\xbf")));
}

static void take_outside_string(struct json_framer *framer, char byte) {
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
static size_t take_in_string(struct json_framer *framer, struct slice text) {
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
static size_t take_whole_value(struct json_framer *framer, struct slice text) {
    struct json_extent extent = scan.json_extent(text);
    if (extent.size == 0)
        return 0;
    framer->out[-2] = extent.has_blanks ? MARK_UNSURE : MARK_COMPACT;
    framer->out = mempcpy(framer->out, text.bytes + 1, extent.size - 1);
    end_value(framer, BETWEEN_VALUES);
    framer->previous = text.bytes[extent.size - 1];
    const char *last_line = extent.has_blanks ? memrchr(text.bytes, '\n', extent.size) : NULL;
    if (last_line)
        framer->indent = strspn(last_line + 1, " \t\r");
    return extent.size - 1;
}

size_t json_frame(struct json_framer *framer, struct slice text, size_t enough) {
    size_t at = 0;
    for (bool has_ended = false; at < text.size && !(has_ended && at > enough);) {
        enum json_place place = framer->place;
        if (place == IN_STRING || place == IN_ESCAPE)
            at += take_in_string(framer, slice_after(text, at));
        else
            take_outside_string(framer, text.bytes[at++]);
        bool has_opened = place == BETWEEN_VALUES && framer->place == IN_CONTAINER;
        if (has_opened)
            at += take_whole_value(framer, slice_after(text, at - 1));
        has_ended = framer->place == BETWEEN_VALUES && (has_opened || place != BETWEEN_VALUES);
        if (framer->has_faulted && framer->stops_at_fault)
            break;
    }
    return at;
}

void json_frame_end(struct json_framer *framer) {
    if (!framer->in_array || framer->place > IN_SCALAR)
        return;
    add_fault(framer, '[');
    framer->place = IN_WRECK;
}
