#include "cli/formats/csv.h"

#include "core/base/scan.h"

/* Passes a quoted cell's inside and its closing quote; false if the text ends first. */
static bool take_quoted_rest(struct slice *text) {
    for (;;) {
        size_t quote = scan.nth_byte(*text, '"', 0);
        bool found = quote < text->size;
        *text = slice_after(*text, quote + 1);
        if (!found || !slice_take(text, SLICE("\"")))
            return found;
    }
}

static bool take_opening_quote(struct slice *text, char separator) {
    size_t at = 0;
    while (at < text->size && text->bytes[at] == ' ' && separator != ' ')
        at++;
    bool opens = at < text->size && text->bytes[at] == '"';
    if (opens)
        *text = slice_after(*text, at + 1);
    return opens;
}

/* Takes the text before the next separator; `*last` says that there was none. */
static struct slice take_to_separator(struct slice *text, char separator, bool *last) {
    struct slice taken = slice_first(*text, scan.nth_byte(*text, separator, 0));
    *last = taken.size == text->size;
    *text = slice_after(*text, taken.size + 1);
    return taken;
}

bool csv_stays_open(struct slice line, char separator, bool open) {
    if (scan.nth_byte(line, '"', 0) == line.size)
        return open;
    for (bool last = false; !last; open = false) {
        if ((open || take_opening_quote(&line, separator)) && !take_quoted_rest(&line))
            return true;
        take_to_separator(&line, separator, &last);
    }
    return false;
}

bool csv_closes_well(struct slice line, char separator) {
    return !take_quoted_rest(&line) ||
           ascii_trim(take_to_separator(&line, separator, &(bool){0})).size == 0;
}

static struct slice undouble_quotes(struct slice inside, struct arena *arena) {
    if (!arena || scan.nth_byte(inside, '"', 0) == inside.size)
        return inside;
    char *bytes = arena_allocate(arena, inside.size);
    size_t size = 0;
    for (size_t at = 0; at < inside.size; at += inside.bytes[at] == '"' ? 2 : 1)
        bytes[size++] = inside.bytes[at];
    return (struct slice){bytes, size};
}

bool csv_next_cell(struct csv_cells *cells, struct arena *arena, struct slice *cell) {
    if (cells->done)
        return false;
    struct slice whole = cells->rest;
    if (!take_opening_quote(&cells->rest, cells->separator)) {
        *cell = take_to_separator(&cells->rest, cells->separator, &cells->done);
        return true;
    }
    const char *begin = cells->rest.bytes;
    bool closed = take_quoted_rest(&cells->rest);
    *cell = undouble_quotes(slice_between(begin, cells->rest.bytes - closed), arena);
    struct slice after = take_to_separator(&cells->rest, cells->separator, &cells->done);
    bool malformed = !closed || ascii_trim(after).size > 0;
    cells->malformed |= malformed && !cells->lenient;
    if (malformed && cells->lenient) {
        cells->rest = whole;
        *cell = take_to_separator(&cells->rest, cells->separator, &cells->done);
    }
    return true;
}

struct slice csv_unquote(struct slice cell, struct arena *arena) {
    return undouble_quotes((struct slice){cell.bytes + 1, cell.size - 2}, arena);
}

size_t csv_count_cells(struct slice text, char separator, size_t *filled) {
    struct csv_cells cells = {text, separator, separator == '\t'};
    size_t count = *filled = 0;
    for (struct slice cell; csv_next_cell(&cells, NULL, &cell); count++)
        *filled += ascii_trim(cell).size > 0;
    return count;
}

static bool would_run_as_formula(struct slice text) {
    if (text.size == 0 || ascii_is_word(text.bytes[0]))
        return false;
    struct number number;
    struct slice trimmed = ascii_trim(text);
    bool starts_one = trimmed.size > 0 && ascii_is_one_of(trimmed.bytes[0], "=+-@");
    bool hides_one = ascii_is_one_of(text.bytes[0], "\t\r");
    return (starts_one || hides_one) && !number_read(text, &number);
}

static bool needs_quotes(struct slice text, char separator) {
    if (scan.nth_byte(text, separator, 0) < text.size)
        return true;
    for (size_t at; (at = scan.first_mark(text)) < text.size; text = slice_after(text, at + 1))
        if (ascii_is_one_of(text.bytes[at], "\"\n\r"))
            return true;
    return false;
}

void csv_write_cell(struct buffer *out, struct slice text, char separator, bool guarded) {
    bool quoted = needs_quotes(text, separator);
    if (quoted)
        buffer_push(out, '"');
    if (guarded && would_run_as_formula(text))
        buffer_push(out, '\'');
    for (size_t at; quoted && (at = scan.nth_byte(text, '"', 0)) < text.size;
         text = slice_after(text, at + 1)) {
        buffer_append_padded(out, slice_first(text, at + 1));
        buffer_push(out, '"');
    }
    buffer_append_padded(out, text);
    if (quoted)
        buffer_push(out, '"');
}
