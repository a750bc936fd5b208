#include "cli/explore/page.h"

#include "cli/output/colors.h"
#include "cli/values/utf8.h"

#include <stdlib.h>

static const char help[] =
    "j k, arrows   move a row        Space b, PgDn PgUp   move a screen\n"
    "g G           first, last       h l   scroll sideways      w   wrap\n"
    "/  n N        search with a regex; next, previous\n"
    "e E           next, previous error\n"
    "t             go to a time, such as 13:49 or 2026-10-10T13:49\n"
    "\n"
    "|             edit the pipeline. Tab completes, Up and Down recall,\n"
    "              Enter keeps it and Escape goes back\n"
    "Enter         open an entry, or show the entries of a summary's row\n"
    "  = !           on a field: keep, or leave out, the entries with its value\n"
    "  s r           count its values; show what is related by it\n"
    "c             the entry among its neighbours, and back\n"
    "p d y         patterns; describe; why these entries, against the rest\n"
    "u             undo the last change of view\n"
    "\n"
    "F             follow the input as it grows, or stop\n"
    "m             read the messages about trouble\n"
    "q             quit, and print the command that gives this view\n";

void page_close(struct page *page) {
    arena_release(&page->arena);
    free(page->entry);
    *page = (struct page){0};
}

/* In characters. A field has to stay one line. */
enum { LONGEST_LINE = 800, LONGEST_NAME = 100, LONGEST_VALUE = 200 };

/* The cursor moves by lines, so none may be taller than a screen. Colours do not get cut. */
static struct slice take_line(struct slice *text) {
    enum { LONGEST_COLOR = 12 };
    struct slice rest = *text;
    struct slice line = take_until(&rest, '\n');
    struct slice part = slice_between(line.bytes, utf8_after(line, LONGEST_LINE).bytes);
    const char *color = part.size < line.size
                            ? memchr(slice_end(part) - LONGEST_COLOR, '\x1b', LONGEST_COLOR)
                            : NULL;
    if (color)
        part = slice_between(line.bytes, color);
    *text = part.size < line.size ? slice_after(*text, part.size) : rest;
    return part;
}

void page_open_text(struct page *page, struct slice text) {
    page_close(page);
    for (text = arena_copy(&page->arena, text); text.size > 0;)
        ARENA_PUSH(&page->arena, page->lines, page->count, take_line(&text));
}

void page_open_help(struct page *page) {
    page_open_text(page, slice_of(help));
}

static void write_start(struct buffer *out, struct slice text, size_t columns) {
    struct buffer harmless = {0};
    utf8_write_harmless(&harmless, text);
    struct slice whole = buffer_slice(&harmless);
    buffer_append(out, slice_between(whole.bytes, utf8_after(whole, columns).bytes));
    buffer_release(&harmless);
}

/* A long value is whole in the entry above. */
static void write_field(struct buffer *out, struct field field, size_t width) {
    buffer_append(out, SLICE(COLOR_BAR));
    size_t begin = out->size;
    write_start(out, field.name, LONGEST_NAME);
    buffer_repeat(out, SLICE(" "),
                  2 + width - size_min(utf8_width(slice_after(buffer_slice(out), begin)), width));
    buffer_append(out, SLICE(COLOR_OFF));
    struct buffer literal = {0};
    row_write_literal(&literal, field);
    write_start(out, buffer_slice(&literal), LONGEST_VALUE);
    buffer_release(&literal);
    buffer_push(out, '\n');
}

void page_open_entry(struct page *page, struct row *entry, size_t height) {
    enum { WIDEST_NAME = 30 };
    struct buffer text = {0};
    if (entry->shown.size > 0)
        buffer_append(&text, entry->shown);
    else
        utf8_write_harmless(&text, entry->text);
    buffer_append(&text, SLICE("\n\n"));
    size_t width = 0;
    for (size_t i = 0; i < entry->field_count; i++)
        width = size_max(width, size_min(entry->fields[i].name.size, WIDEST_NAME));
    for (size_t i = 0; i < entry->field_count; i++)
        write_field(&text, entry->fields[i], width);
    page_open_text(page, buffer_slice(&text));
    buffer_release(&text);
    page->entry = entry;
    if (page->count - entry->field_count < height / 2)
        page_go_to_next_field(page);
}

void page_move(struct page *page, int64_t steps) {
    int64_t cursor = (int64_t)page->cursor + steps;
    page->cursor = cursor < 0 ? 0 : size_min((size_t)cursor, page->count - 1);
}

void page_go_to_next_field(struct page *page) {
    size_t first = page->count - (page->entry ? page->entry->field_count : 0);
    if (first < page->count)
        page->cursor =
            page->cursor < first || page->cursor + 1 == page->count ? first : page->cursor + 1;
}

const struct field *page_field(const struct page *page) {
    size_t first = page->count - (page->entry ? page->entry->field_count : 0);
    return page->entry && page->cursor >= first ? &page->entry->fields[page->cursor - first] : NULL;
}
